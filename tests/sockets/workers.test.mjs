import assert from 'node:assert/strict';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import net from 'node:net';
import { fileURLToPath } from 'node:url';
import { MessageChannel, Worker } from 'node:worker_threads';
import { seeded } from '../support/random.mjs';
import { sleep } from '../support/workers.mjs';
import { HOST, countDescriptors, listen, numbered, pair, readAll, until } from './fixtures/connections.mjs';

const before = countDescriptors();
const start = (body, options) =>
  new Worker(`(${body})(require('node:worker_threads'), require('node:net'))`, { eval: true, ...options });

// A socket takes along what it had read, and what it had yet to write.
{
  const [client, socket] = await pair();
  const [question, greeting] = [numbered(1 << 20), numbered(16 << 20)];
  client.write(question);
  await until(() => socket.readableLength > 0);
  socket.unshift(socket.read(10));
  const outcomes = [];
  socket.write(greeting, (error) => outcomes.push(error));
  socket.write('é', 'latin1', (error) => outcomes.push(error));
  assert.ok(socket.writableLength > 1);
  const worker = start(({ parentPort }) => parentPort.once('message', (moved) => moved.pipe(moved)));
  worker.postMessage(socket, [socket]);
  assert.equal(socket.destroyed, true);
  const received = await readAll(client.end());
  assert.ok(received.equals(Buffer.concat([greeting, Buffer.of(0xe9), question])));
  assert.deepEqual(outcomes, [null, null]);
}

// So does one that has decoded half a character, and one that has ended.
{
  const [client, socket] = await pair({}, { allowHalfOpen: true });
  const text = Buffer.from('a한글');
  socket.setEncoding('utf8');
  client.write(text.subarray(0, 3));
  await until(() => socket.readableLength > 0);
  socket.cork();
  socket.end('bye');
  const moved = structuredClone(socket, { transfer: [socket] });
  client.end(text.subarray(3));
  assert.deepEqual((await Promise.all([readAll(moved), readAll(client)])).map(String), ['a한글', 'bye']);
}

// The first bytes can be looked at and put back, but a socket that a listener is reading stays.
{
  const [client, socket] = await pair();
  client.write('first');
  const [bytes] = await once(socket, 'data');
  const listener = () => {};
  socket.on('data', listener);
  assert.throws(() => structuredClone(socket, { transfer: [socket] }), { code: 'ERR_WORKER_HANDLE_NOT_TRANSFERABLE' });
  socket.off('data', listener).pause().unshift(bytes);
  const moved = structuredClone(socket, { transfer: [socket] });
  client.resume().end(' and last');
  assert.equal(String(await readAll(moved)), 'first and last');
}

// A server refuses nobody while it moves, and is closed with its worker.
{
  const server = await listen();
  const { port } = server.address();
  const serve = ({ workerData }) => setTimeout(() => workerData.on('connection', (socket) => socket.end('worker')), 20);
  const worker = start(serve, { workerData: server, transferList: [server] });
  assert.equal(server.listening, false);
  assert.equal(String(await readAll(net.connect(port, HOST))), 'worker');
  await worker.terminate();
  assert.equal((await once(net.connect(port, HOST), 'error'))[0].code, 'ECONNREFUSED');
}

// A message that nobody receives closes what it carries.
{
  const [client, socket] = await pair();
  const path = fileURLToPath(import.meta.url);
  const file = await open(path);
  const { port1, port2 } = new MessageChannel();
  port1.postMessage([socket, file], [socket, file]);
  assert.equal(countDescriptors(path), 1);
  port2.close();
  assert.equal((await readAll(client)).length, 0);
  await until(() => countDescriptors(path) === 0);
}

// Whenever a worker is terminated, its sockets are closed.
{
  const random = seeded(1);
  const server = await listen((socket) => socket.on('error', () => {}).pipe(socket));
  function churn({ parentPort, workerData }, { connect, createServer }) {
    createServer().listen(0, '127.0.0.1');
    require('node:dgram').createSocket('udp4').bind(0, '127.0.0.1');
    let left = 200;
    const visit = () => {
      const socket = connect(workerData, '127.0.0.1').end(Buffer.alloc(100_000));
      socket.resume().on('close', () => left-- > 0 && visit());
    };
    for (let i = 0; i < 4; i++) visit();
    parentPort.on('message', (moved) => moved.resume());
    parentPort.postMessage('started');
  }
  for (let round = 0; round < 25; round++) {
    const worker = start(churn, { workerData: server.address().port });
    const [client, socket] = await pair();
    worker.postMessage(socket, [socket]);
    const closed = once(client.resume(), 'close');
    if (random.chance(0.7)) await once(worker, 'message');
    await sleep(random.below(8));
    await worker.terminate();
    await closed;
  }
  await new Promise((resolve) => server.close(resolve));
}

await until(() => countDescriptors() === before);
