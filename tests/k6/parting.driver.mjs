// The code with which a socket is closed when its user's time ends.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { runScript } from './fixtures/run-script.mjs';

const codes = [];
const server = createServer().on('upgrade', ({ url, headers }, socket) => {
  const key = createHash('sha1').update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`);
  const head = ['HTTP/1.1 101 Switching Protocols', 'Upgrade: websocket', 'Connection: Upgrade'];
  socket.write(`${head.join('\r\n')}\r\nSec-WebSocket-Accept: ${key.digest('base64')}\r\n\r\n`);
  socket.on('error', () => {});
  codes.push(
    once(socket, 'data').then(([frame]) => (socket.end(), `${url} ${frame.readUInt16BE(6) ^ frame.readUInt16BE(2)}`)),
  );
});
await once(server.listen(0, '127.0.0.1'), 'listening');

await runScript({
  'test.js': `
    import { WebSocket } from 'k6/experimental/websockets';
    import ws from 'k6/ws';
    const url = 'ws://127.0.0.1:${server.address().port}';
    export const options = { scenarios: { all: { executor: 'constant-vus', vus: 2, duration: '1s', gracefulStop: '0s' } } };
    export default () => void (__VU === 1 ? new WebSocket(url + '/websockets') : ws.connect(url + '/ws', () => {}));`,
});
assert.deepEqual((await Promise.all(codes)).sort(), ['/websockets 1000', '/ws 1001']);
server.close();
