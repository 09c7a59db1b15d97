// SIGTERM refuses new connections, finishes what has begun, and exits with 0.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { curl, fixture, rawRequest, request, serve } from './fixtures/support.mjs';

const { origin, port, waitFor, stop } = await serve(fixture('app.mjs'), '--workers 2');
const idle = rawRequest(port, 'GET /later HTTP/1.1\r\nhost: h\r\n\r\n');
await once(idle.socket, 'data');
const slow = [
  request(`${origin}/slow?ms=800`).then(({ text }) => text),
  curl('--http2-prior-knowledge', `${origin}/slow?ms=800`),
];
await waitFor(/(slow began[^]*){2}/);
const ended = stop();
await waitFor(/Draining/);
await assert.rejects(request(origin), { code: 'ECONNREFUSED' });
assert.deepEqual(await Promise.all(slow), ['slow done', 'slow done']);
const { status, stdout, stderr } = await ended;
assert.deepEqual([status, stderr], [0, '']);
assert.match(stdout, /later done/);

const stuck = await serve(fixture('app.mjs'), '--workers 1 --drain-timeout 0.2');
const waiting = request(`${stuck.origin}/wait`);
await stuck.waitFor(/waiting/);
assert.equal((await stuck.stop()).status, 0);
assert.equal((await waiting).status, 503);
