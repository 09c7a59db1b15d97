// What a run counts is what the server saw.
import assert from 'node:assert/strict';
import { freePort } from '../support/driver.mjs';
import { load, serve } from './fixtures/support.mjs';

const seen = [];
const sockets = new Set();
const { url } = await serve((request, response) => {
  seen.push(request.url);
  sockets.add(request.socket);
  const status = { '/moved': 302, '/broken': 500 }[request.url] ?? 200;
  response.writeHead(status, { location: '/landed' }).end('x'.repeat(100));
});
const total = (key) => [...sockets].reduce((sum, socket) => sum + socket[key], 0);

const mixed = await load(
  `
  export const options = { thresholds: { 'http_reqs{status:500}': [], 'http_reqs{group:::setup}': ['count==1'] } };
  export const setup = async () => ({ text: await (await fetch('${url}/setup')).text(), map: new Map([[1, 2]]) });
  export default async function (user) {
    check(await fetch('${url}/moved'), { landed: (it) => it.redirected, 'has data': user.data.map.get(1) === 2 });
    check(await fetch('${url}/broken'), { 'is ok': (it) => it.ok });
  }
  export const teardown = (data) => fetch('${url}/teardown/' + data.text.length);
`,
  '--vus',
  '7',
  '--iterations',
  '101',
  '--workers',
  '3',
);
assert.equal(mixed.status, 0, mixed.stderr);
assert.deepEqual([seen.length, seen[0], seen.at(-1)], [305, '/setup', '/teardown/100']);
assert.equal(mixed.metrics.http_reqs.count, seen.length);
assert.equal(mixed.metrics.http_req_duration.count, seen.length);
assert.equal(mixed.metrics.iterations.count, 101);
assert.deepEqual(
  [mixed.metrics.http_req_failed.passes, mixed.metrics.checks.passes, mixed.metrics.checks.fails],
  [101, 202, 101],
);
assert.deepEqual(
  [mixed.metrics.data_sent.count, mixed.metrics.data_received.count],
  [total('bytesRead'), total('bytesWritten')],
);
assert.equal(sockets.size, 7 + 2, 'each user has one connection, as have setup and teardown');
assert.match(mixed.stdout, /^ +http_reqs\.+: 305 [\d.]+\/s$/m);
assert.match(mixed.stdout, /101 × status 500/);
assert.equal(
  mixed.result.timeline.slots.reduce((sum, slot) => sum + slot.failedRequests, 0),
  101,
);

const loop = `export default () => fetch('${url}/');`;
for (const flags of [
  ['--vus', '9', '--duration', '300ms'],
  ['--stage', '200ms:6,100ms:0'],
  ['--rate', '200', '--duration', '300ms'],
]) {
  seen.length = 0;
  const { metrics } = await load(loop, ...flags);
  assert.ok(seen.length > 0);
  assert.deepEqual([metrics.http_reqs.count, metrics.iterations.count], [seen.length, seen.length]);
}

const refused = await load(`export default () => fetch('http://127.0.0.1:${await freePort()}/');`, '--iterations', '5');
assert.deepEqual(
  [refused.status, refused.metrics.http_req_failed.passes, refused.metrics.script_errors.count],
  [99, 5, 5],
);
assert.match(refused.stdout, /5 × request failed: ECONNREFUSED/);
assert.equal(refused.stderr.match(/Uncaught/g).length, 1, 'an error is shown once');
