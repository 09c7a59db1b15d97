// A WebSocket whose user is blocked stops reading, so that the server waits, and loses nothing.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { linesOf } from './fixtures/run-script.mjs';

const MESSAGES = 2000;
const SIZE = 60_000;
let sent = 0;

const server = createServer((_, response) => response.end(`${sent}`));
server.on('upgrade', async ({ headers }, socket) => {
  const key = `${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
  const accept = createHash('sha1').update(key).digest('base64');
  socket.on('error', () => {}).on('data', () => socket.end(Buffer.from([0x88, 2, 3, 0xe8])));
  socket.write(
    `HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
  );
  for (sent = 0; sent < MESSAGES; sent++) {
    const frame = Buffer.concat([Buffer.from([0x81, 126, SIZE >> 8, SIZE & 255]), Buffer.alloc(SIZE, `${sent} `)]);
    if (!socket.write(frame)) await once(socket, 'drain');
  }
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const host = `127.0.0.1:${server.address().port}`;

const CLIENTS = [
  `import ws from 'k6/ws';
  export default () => ws.connect('ws://${host}', (socket) => socket.on('message', (text) => take(text, socket)));`,
  `import { WebSocket } from 'k6/experimental/websockets';
  export default () => { const socket = new WebSocket('ws://${host}'); socket.onmessage = ({ data }) => take(data, socket); };`,
];

for (const client of CLIENTS) {
  const [ahead, taken] = await linesOf({
    'test.js': `import http from 'k6/http'; import { sleep } from 'k6';
      let next = 0;
      function take(text, socket) {
        if (parseInt(text) !== next++) throw new Error('out of order');
        if (next === 1) sleep(1), console.log(http.get('http://${host}').body);
        if (next === ${MESSAGES}) console.log(next), socket.close();
      }
      ${client}`,
  });
  // The kernel's buffers hold some.
  assert.ok(ahead < MESSAGES / 2, `${ahead} messages were sent to a blocked user`);
  assert.equal(+taken, MESSAGES);
}
server.close();
