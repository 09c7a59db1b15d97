// Upgrades, with the `ws` package as the client.
import assert from 'node:assert/strict';
import { on, once } from 'node:events';
import WebSocket from 'ws';
import { fixture, rawRequest, request, serve } from './fixtures/support.mjs';

const { origin, port, waitFor, stop } = await serve(fixture('app.mjs'), '--workers 1 --max-body 1');
async function open(query = '', protocols = []) {
  const socket = new WebSocket(`${origin}/socket${query}`, protocols);
  const messages = on(socket, 'message');
  const next = async () => (await messages.next()).value[0];
  assert.equal(`${await next()}`, 'hello');
  return { socket, next, closed: once(socket, 'close').then(([code, reason]) => `${code} ${reason}`) };
}

const { socket, next, closed } = await open('?protocol=b', ['a', 'b']);
assert.equal(socket.protocol, 'b');
for (const message of ['한글', Buffer.alloc(500_000, 0xfe)]) {
  socket.send(message);
  assert.ok((await next()).equals(Buffer.from(message)));
}
socket.ping();
await once(socket, 'pong');
socket.send('close');
assert.equal(await closed, '4000 asked');

(await open()).socket.close(3000);
await waitFor(/socket closed 3000/);
(await open('?copy')).socket.close(1014);
await waitFor(/socket closed 1014/);
(await open()).socket.terminate();
await waitFor(/socket closed 1006/);
const greedy = await open();
greedy.socket.send(Buffer.alloc(2_000_000));
assert.match(await greedy.closed, /^1009/);

assert.equal((await request(`${origin}/socket`)).status, 500);
const keyless = rawRequest(
  port,
  'GET /socket HTTP/1.1\r\nhost: h\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n',
);
assert.match(await keyless.ended, /^HTTP\/1.1 400/);

const outdated = rawRequest(
  port,
  'GET /socket HTTP/1.1\r\nhost: h\r\nconnection: upgrade\r\nupgrade: websocket\r\n' +
    `sec-websocket-version: 8\r\nsec-websocket-key: ${btoa('0123456789abcdef')}\r\n\r\n`,
);
assert.match(await outdated.ended, /^HTTP\/1.1 400[^]*sec-websocket-version: 13\r/);

const last = await open();
assert.equal((await stop()).status, 0);
assert.match(await last.closed, /^1001/);
