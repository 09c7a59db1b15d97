// Sessions and streams: trailers, pushes, resets, settings, pings and flow control.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http2 from 'node:http2';
import { duplexPair } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { withPair } from './fixtures/pair.mjs';

const ping = (session) => new Promise((resolve) => session.ping(resolve));

await withPair(
  (stream) => {
    stream.pushStream({ ':path': '/pushed' }, (_error, pushed) => pushed.respondWithFile(import.meta.filename));
    stream.respond(
      { 'set-cookie': ['a=1', 'b=2'], split: 'a\nevil\nb', wide: 'a\u010aevil' },
      { waitForTrailers: true },
    );
    stream.on('wantTrailers', () => stream.sendTrailers({ digest: 'abc' })).end('body');
  },
  async (client) => {
    const request = client.request();
    const pushed = once(client, 'stream').then(([stream]) => text(stream));
    const [[headers], [trailers], body] = await Promise.all([
      once(request, 'response'),
      once(request, 'trailers'),
      text(request),
    ]);
    assert.deepEqual(Object.keys(headers), [':status', 'set-cookie', 'date']);
    assert.deepEqual([headers['set-cookie'], trailers.digest, body], [['a=1', 'b=2'], 'abc', 'body']);
    assert.equal(await pushed, readFileSync(import.meta.filename, 'utf8'));
  },
);

await withPair(
  (stream) => stream.on('error', () => {}).close(http2.constants.NGHTTP2_ENHANCE_YOUR_CALM),
  async (client) => {
    const request = client.request();
    await assert.rejects(text(request), { code: 'ERR_HTTP2_STREAM_ERROR' });
    assert.equal(request.rstCode, 11);
    const local = await new Promise((resolve) => client.settings({ initialWindowSize: 5 }, (_, now) => resolve(now)));
    assert.deepEqual([local.initialWindowSize, client.remoteSettings.maxConcurrentStreams], [5, 7]);
    assert.throws(() => client.settings({ maxFrameSize: 20_000 }), { code: 'ERR_NOT_IMPLEMENTED' });
  },
  { settings: { maxConcurrentStreams: 7 } },
);

// A stream that nobody reads holds its writer back, and no other stream.
let written = 0;
await withPair(
  async (stream, headers) => {
    if (headers[':path'] === '/other') return stream.end(Buffer.alloc(1 << 20));
    for (; written < 200; written++) if (!stream.write(Buffer.alloc(16_384, written))) await once(stream, 'drain');
    stream.end();
  },
  async (client) => {
    const unread = client.request();
    assert.equal((await buffer(client.request({ ':path': '/other' }))).length, 1 << 20);
    await ping(client);
    assert.ok(written < 20, `${written} writes`);
    const expected = Buffer.concat(Array.from({ length: 200 }, (_, index) => Buffer.alloc(16_384, index)));
    assert.ok(expected.equals(await buffer(unread)));
  },
);

// Any Duplex will do.
const [near, far] = duplexPair();
http2.createServer((request, response) => request.pipe(response)).emit('connection', far);
const client = http2.connect('http://localhost', { createConnection: () => near });
assert.equal(await text(client.request({ ':method': 'POST' }).end('through memory')), 'through memory');
client.close();

// A request that has arrived whole can be read after its client has gone.
let upload;
await withPair(
  (stream) => (upload = stream.pause()).end('thanks'),
  async (session) => assert.equal(await text(session.request({ ':method': 'POST' }).end('kept')), 'thanks'),
);
assert.equal(await text(upload), 'kept');
