// What a script may say about its requests, and learn of its responses.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { freePort, tempFolder } from '../support/driver.mjs';
import { load, serve } from './fixtures/support.mjs';

const { url, server } = await serve(({ url: path, headers }, response) => {
  response.writeHead(+path.slice(1) || 200, { 'x-seen': JSON.stringify(headers), 'set-cookie': 'theirs=1' });
  response.end('body');
});
const { port } = server.address();
const run = await load(`
  import assert from 'node:assert/strict';
  import { get } from 'node:http';
  import { cookieJar, expectedStatuses, setResponseCallback } from 'heddle/load';
  setResponseCallback(expectedStatuses(404, { min: 200, max: 299 }));
  export const options = {
    userAgent: 'shopper', discardResponseBodies: true,
    hosts: { '*.shop.localhost': '127.0.0.1:${port}', 'plain.localhost': '127.0.0.1' },
    thresholds: {
      'http_req_failed{kept:yes}': 'rate==1', 'http_req_failed{status:404}': 'rate==0',
      'http_req_failed{status:0}': 'rate<=1', 'http_req_failed{error_code:1212}': 'rate>0',
      'http_reqs{error_code:1404,proto:HTTP/1.1}': 'count==1',
    },
  };
  const seen = async (url) => JSON.parse((await fetch(url)).headers.get('x-seen'));
  export default async function () {
    const missing = await fetch('${url}/404');
    assert.deepEqual([await missing.text(), missing.proto, missing.timings.waiting > 0], ['', 'HTTP/1.1', true]);
    assert.equal(await (await fetch('${url}', { responseType: 'text' })).text(), 'body');
    await fetch(new Request('${url}', { tags: { kept: 'yes' }, responseCallback: expectedStatuses(201) }).clone());
    await fetch('${url}/500', { responseCallback: null });
    await fetch('http://127.0.0.1:${await freePort()}/').catch(() => {});
    const jar = cookieJar();
    jar.set('${url}', 'ours', '2');
    assert.deepEqual(jar.cookiesForURL('${url}'), { ours: ['2'], theirs: ['1'] });
    jar.delete('${url}/a/b', 'theirs');
    assert.equal((await seen('${url}')).cookie, 'ours=2');
    const mapped = await seen('http://www.shop.localhost:${port}/');
    assert.deepEqual([mapped.host, mapped['user-agent']], ['www.shop.localhost:${port}', 'shopper']);
    await new Promise((resolve) => get('http://plain.localhost:${port}/', (it) => it.resume().on('end', resolve)));
  }`);
const { http_reqs: requests, http_req_failed: failed, script_errors: errors } = run.metrics;
assert.deepEqual([errors?.count ?? 0, requests.count, failed.rate], [0, 8, 2 / 7], run.stderr);
assert.ok(run.summary.thresholds.length === 5 && !run.stdout.includes('broken'), run.stdout);
assert.match(run.stdout, /to which the option userAgent does not apply: 1\./);

// A worker that the script starts follows `hosts` too.
const inWorker = `require('node:http').get('http://localhost:${port}/', (it) => console.log(it.resume().statusCode))
  .on('error', (error) => console.log(error.code))`;
const started = await load(`
  import { once } from 'node:events';
  import { Worker } from 'node:worker_threads';
  export const options = { hosts: { localhost: '127.0.0.1:1' } };
  export default () => once(new Worker(${JSON.stringify(inWorker)}, { eval: true }), 'exit');`);
assert.match(started.stdout, /^ERR_HOSTS_PORT$/m, started.stderr);

const cwd = tempFolder();
const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=buyer -keyout key -out cert';
if (spawnSync('openssl', request.split(' '), { cwd }).status !== 0) {
  console.log('openssl is needed to make a client certificate');
  process.exit(77);
}
const [cert, key] = ['cert', 'key'].map((name) => readFileSync(join(cwd, name), 'utf8'));
const secure = createServer({ cert, key, requestCert: true, rejectUnauthorized: false }, ({ socket }, response) =>
  response.end(socket.getPeerCertificate().subject?.CN ?? 'nobody'),
);
await once(secure.listen(0, '127.0.0.1').unref(), 'listening');
const identified = await load(`
  export const options = { insecureSkipTLSVerify: true, hosts: { '*.localhost': '127.0.0.1' },
    tlsAuth: [${JSON.stringify({ domains: ['a.localhost'], cert, key })}] };
  const ask = async (name) => (await fetch('https://' + name + '.localhost:${secure.address().port}')).text();
  export default async () => console.log(await ask('a'), await ask('b'));`);
assert.match(identified.stdout, /^buyer nobody\n/, identified.stderr);
assert.doesNotMatch(identified.stdout, /does not apply/);
const unidentified = await load(`
  import { get } from 'node:https';
  export const options = { tlsAuth: [${JSON.stringify({ cert, key })}] };
  export default () => get('https://127.0.0.1:${secure.address().port}', { rejectUnauthorized: false }, (it) => it.resume());`);
assert.match(unidentified.stdout, /to which the option tlsAuth does not apply: 1\./, unidentified.stderr);

const strict = createServer({ cert, key, requestCert: true });
await once(strict.listen(0, '127.0.0.1').unref(), 'listening');
const turnedAway = await load(`
  export const options = { insecureSkipTLSVerify: true,
    thresholds: { http_req_failed: 'rate==1', 'http_reqs{error_code:1010}': 'count>0' } };
  export default () => fetch('https://127.0.0.1:${strict.address().port}').catch(() => {});`);
assert.equal(turnedAway.status, 0, turnedAway.stdout);
