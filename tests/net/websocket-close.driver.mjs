// A peer's close code is reported as it is, and one that may not be sent fails the connection.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { inHeddle, listen } from './fixtures/support.mjs';

const server = createServer().on('upgrade', async (request, socket) => {
  const key = `${request.headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
  const accept = createHash('sha1').update(key).digest('base64');
  const [, code, pace] = request.url.split('/');
  socket.setNoDelay().once('data', () => socket.end());
  socket.write(
    `HTTP/1.1 101 OK\r\nupgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-accept: ${accept}\r\n\r\n`,
  );
  // First come an empty message, and one whose contents look like a Close frame.
  const frames = [0x82, 0, 0x82, 4, 0x88, 2, 3, 0xed, 0x88, 5, code >> 8, code & 255, ...Buffer.from('why')];
  for (const piece of pace === 'slow' ? frames.map((byte) => [byte]) : [frames]) {
    socket.write(Buffer.from(piece));
    await sleep(2);
  }
});

await inHeddle(
  async (origin) => {
    for (const pace of ['fast', 'slow']) {
      for (const sent of [1002, 1013, 1014, 4999, 999, 1005, 1006, 1016, 5000]) {
        const socket = new WebSocket(`${origin}/${sent}/${pace}`);
        const { code, reason, wasClean } = await new Promise((resolve) => (socket.onclose = resolve));
        const isValid = [1002, 1013, 1014, 4999].includes(sent);
        assert.deepEqual([code, reason, wasClean], isValid ? [sent, 'why', true] : [1006, '', false]);
      }
    }
  },
  `ws://127.0.0.1:${await listen(server)}`,
);
