// The WebSocket client, against the `ws` package.
import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { WebSocketServer } from 'ws';
import { inHeddle, listen, makeCertificate } from './fixtures/support.mjs';

function withSockets(server) {
  const verifyClient = ({ req }) => req.url !== '/refuse';
  new WebSocketServer({ server, verifyClient }).on('connection', (socket, request) => {
    socket.on('error', () => {}).on('message', (data, binary) => socket.send(data, { binary }));
    if (request.url === '/greet') socket.send(`${request.headers['x-name']}`);
    if (request.url === '/ping') socket.once('pong', (data) => socket.close(4000, data)).ping('pong came');
    if (request.url === '/drop') socket.terminate();
    if (request.url === '/bad-text') socket.send(Buffer.from([0xff]), { binary: false });
  });
  return listen(server);
}
const { cert, key, caPath } = makeCertificate();
const origins = [
  `ws://127.0.0.1:${await withSockets(createServer())}`,
  `wss://localhost:${await withSockets(createSecureServer({ cert, key }))}`,
];

await inHeddle(
  async (origins) => {
    const next = (socket, type) => new Promise((resolve) => socket.addEventListener(type, resolve, { once: true }));
    async function endOf(socket) {
      let error;
      socket.onerror = (event) => (error = event.error.code);
      const { code, reason, wasClean } = await next(socket, 'close');
      assert.deepEqual([socket.readyState, wasClean], [WebSocket.CLOSED, error === undefined]);
      return [code, error ?? reason];
    }

    for (const origin of origins) {
      const socket = new WebSocket(origin, ['chat', 'other']);
      assert.throws(() => socket.send('early'), { name: 'InvalidStateError' });
      await next(socket, 'open');
      assert.equal(socket.protocol, 'chat');
      socket.send('한글');
      assert.equal(socket.bufferedAmount, 6);
      assert.equal((await next(socket, 'message')).data, '한글');
      assert.equal(socket.bufferedAmount, 0);
      socket.send(new Blob(['blob']));
      assert.equal(await (await next(socket, 'message')).data.text(), 'blob');

      socket.binaryType = 'arraybuffer';
      const large = Uint8Array.from({ length: 3_000_000 }, (_, index) => index % 251);
      socket.send(large.subarray(1));
      assert.deepEqual(new Uint8Array((await next(socket, 'message')).data), large.slice(1));
      for (let index = 0; index < 1000; index++) socket.send(index);
      for (let index = 0; index < 1000; index++) assert.equal((await next(socket, 'message')).data, `${index}`);
      assert.throws(() => socket.close(1001), { name: 'InvalidAccessError' });
      assert.throws(() => socket.close(1000, 'é'.repeat(62)), { name: 'SyntaxError' });
      socket.close(3001, 'bye');
      assert.deepEqual(await endOf(socket), [3001, 'bye']);
    }

    const [origin] = origins;
    const greeted = new WebSocket(`${origin}/greet`, { headers: { 'X-Name': 'me' } });
    assert.equal((await next(greeted, 'message')).data, 'me');
    greeted.close();
    assert.deepEqual(await endOf(greeted), [1005, '']);
    assert.deepEqual(await endOf(new WebSocket(`${origin}/ping`)), [4000, 'pong came']);
    assert.deepEqual(await endOf(new WebSocket(`${origin}/refuse`)), [1006, 'ERR_WEBSOCKET_HANDSHAKE']);
    assert.deepEqual(await endOf(new WebSocket(`${origin}/bad-text`)), [1006, 'ERR_WEBSOCKET_PROTOCOL']);
    assert.equal((await endOf(new WebSocket(`${origin}/drop`)))[0], 1006);
    const abandoned = new WebSocket(origin);
    abandoned.close();
    assert.deepEqual(await endOf(abandoned), [1006, 'ERR_WEBSOCKET_ABANDONED']);
    for (const args of [['ftp://localhost'], [`${origin}/#x`], [origin, ['a', 'a']], [origin, 'a b']]) {
      assert.throws(() => new WebSocket(...args), { name: 'SyntaxError' });
    }
  },
  origins,
  { NODE_EXTRA_CA_CERTS: caPath },
);
