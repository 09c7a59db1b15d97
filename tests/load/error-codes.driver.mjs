// The numbers are those that k6 gives for the same peers.
import assert from 'node:assert/strict';
import { freePort } from '../support/driver.mjs';
import { load, serve } from './fixtures/support.mjs';

const { url } = await serve(({ url: path, socket }, response) => {
  if (path === '/reset') socket.resetAndDestroy();
  else if (path === '/close') socket.end();
  else if (path === '/short') socket.end('HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nx');
  else if (path === '/gzip') response.writeHead(200, { 'content-encoding': 'gzip' }).end('this is plain');
  else if (path !== '/hang') response.writeHead(+path.slice(1), { connection: 'close' }).end();
});
const cases = [
  [`http://127.0.0.1:${await freePort()}/`, 1212],
  [`${url}/reset`, 1220],
  [`${url}/close`, 1000],
  [`${url}/short`, 1000],
  [`${url}/hang`, 1050],
  [`${url}/404`, 1404],
  [`${url}/503`, 1503],
  [`${url}/gzip`, 1701],
  [url.replace('http', 'https'), 1301],
];
const thresholds = Object.fromEntries(
  cases.map(([, code], at) => [`http_reqs{at:${at},error_code:${code}}`, 'count>0']),
);
const { status, stdout, stderr } = await load(`
  export const options = { thresholds: { ...${JSON.stringify(thresholds)}, http_req_failed: 'rate==1' } };
  export default async function () {
    for (const [at, [url]] of ${JSON.stringify(cases)}.entries())
      await fetch(url, { tags: { at }, timeout: url.endsWith('hang') ? 100 : '20s' }).catch(() => {});
  }`);
assert.equal(status, 0, stdout + stderr);
