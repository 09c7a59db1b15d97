// A malformed peer ends only its own session, and terminate() closes a worker's sessions.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';
import { seeded } from '../support/random.mjs';
import { withPair } from './fixtures/pair.mjs';

const START = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0');
const frame = (type, flags, id, payload) => Buffer.from([0, 0, payload.length, type, flags, 0, 0, 0, id, ...payload]);
/** POST / */
const REQUEST = frame(1, 4, 1, [0x83, 0x84, 0x86, 1, 1, 0x61]);
const closed = (emitter) => new Promise((resolve) => emitter.on('error', () => {}).on('close', resolve));

await withPair(
  (stream, headers) =>
    stream
      .on('error', () => {})
      .resume()
      [headers[':path'] === '/open' ? 'write' : 'end']('fine'),
  async (client, server) => {
    const { port } = server.address();
    for (const bytes of ['GET / HTTP/1.1\r\nHost: a\r\n\r\n', Buffer.concat([START, Buffer.alloc(9, 255)])]) {
      const socket = connect(port, '127.0.0.1').resume();
      socket.write(bytes);
      const [[error]] = await Promise.all([once(server, 'sessionError'), closed(socket)]);
      assert.equal(error.code, 'ERR_HTTP2_ERROR');
    }

    const { below } = seeded(1);
    const anyFrame = () =>
      frame(
        below(13),
        below(6),
        below(3),
        Array.from({ length: below(10) }, () => below(256)),
      );
    for (let round = 0; round < 150; round++) {
      await closed(
        connect(port, '127.0.0.1')
          .resume()
          .end(Buffer.concat([START, REQUEST, anyFrame(), anyFrame()])),
      );
    }

    const script = `require('node:http2').connect('http://127.0.0.1:${port}').request({ ':path': '/open' }).resume()`;
    const worker = new Worker(script, { eval: true });
    const [stream] = await once(server, 'stream');
    await Promise.all([closed(stream), worker.terminate()]);
    assert.equal(await text(client.request()), 'fine');
  },
);
