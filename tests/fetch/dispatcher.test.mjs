// `fetch` obeys undici's dispatchers, in both versions of their protocol, and publishes on its diagnostics channels.
import assert from 'node:assert/strict';
import { subscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';

let arrivals = 0;
const server = http.createServer((request, response) => {
  arrivals++;
  if (request.url === '/cut') request.socket.destroy();
  else response.end(request.headers.traceparent ?? 'real');
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${server.address().port}`;

const current = {
  async dispatch({ path, body, headers }, handler) {
    const controller = { abort() {}, pause() {}, resume() {} };
    handler.onRequestStart(controller);
    if (path === '/moved') handler.onResponseStart(controller, 307, { location: '/echo?a' }, '');
    else handler.onResponseStart(controller, 201, { 'set-cookie': ['a=1', 'b=2'], 'content-encoding': 'gzip' }, 'Made');
    handler.onResponseData(
      controller,
      gzipSync(`${path} ${headers.k} ${typeof body === 'string' ? body : await text(body)}`),
    );
    handler.onResponseEnd(controller, {});
  },
};
globalThis[Symbol.for('undici.globalDispatcher.2')] = current;
const made = await fetch(`${url}/moved`, { method: 'POST', body: 'whole', headers: { K: 'v' } });
assert.deepEqual(
  [made.status, made.headers.getSetCookie(), await made.text()],
  [201, ['a=1', 'b=2'], '/echo?a v whole'],
);
const streamed = await fetch(url, { method: 'POST', body: new Blob(['streamed']).stream(), duplex: 'half' });
assert.equal(await streamed.text(), '/ undefined streamed');

// The option outranks the global, and survives a copy of the request. A body that is not read pauses the dispatcher.
let handler;
let abortReason;
let resumes = 0;
const legacy = {
  dispatch(_options, given) {
    handler = given;
    handler.onConnect((reason) => (abortReason = reason));
    handler.onHeaders(200, [Buffer.from('X-A'), Buffer.from('b')], () => resumes++, 'OK');
  },
};
const slow = await fetch(new Request(url, { dispatcher: legacy }));
assert.equal(slow.headers.get('x-a'), 'b');
assert.equal(handler.onData(Buffer.alloc(1 << 20)), false);
const reader = slow.body.getReader();
assert.equal((await reader.read()).value.length, 1 << 20);
const next = reader.read();
while (resumes === 0) await new Promise(setImmediate);
handler.onError(new Error('cut'));
await assert.rejects(next, (error) => error instanceof TypeError && error.cause.message === 'cut');

const aborter = new AbortController();
const aborted = await fetch(url, { dispatcher: legacy, signal: aborter.signal });
aborter.abort('enough');
await assert.rejects(aborted.text(), (reason) => reason === 'enough');
assert.equal(abortReason, 'enough');
await assert.rejects(fetch(url, { dispatcher: {} }), TypeError);
assert.equal(arrivals, 0);

globalThis[Symbol.for('undici.globalDispatcher.2')] = undefined;
const events = [];
for (const name of ['create', 'headers', 'trailers', 'error']) {
  subscribe(`undici:request:${name}`, ({ request, response }) => {
    events.push(`${name} ${response?.statusCode ?? request.path}`);
    if (name !== 'create') return;
    request.addHeader('Traceparent', 'traced');
    assert.throws(() => request.addHeader('a', 'b\nc:d'), TypeError);
  });
}
assert.equal(await (await fetch(`${url}/a?b`)).text(), 'traced');
await assert.rejects(fetch(`${url}/cut`), TypeError);
assert.deepEqual(events, ['create /a?b', 'headers 200', 'trailers /a?b', 'create /cut', 'error /cut']);
server.close();
