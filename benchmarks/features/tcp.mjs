import { once } from 'node:events';
import net from 'node:net';
import { measure, check } from '../workloads/harness.mjs';

async function listen(listener) {
  const server = net.createServer({ noDelay: true }, listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return server;
}

const connect = (server) => net.connect({ host: '127.0.0.1', port: server.address().port, noDelay: true });

const echo = await listen((socket) => socket.pipe(socket));

/** Sends each message when the one before has come back. */
function bounce(socket, message, count) {
  return new Promise((resolve) => {
    let received = 0;
    socket.on('data', (chunk) => {
      received += chunk.length;
      if (received === count * message.length) socket.end();
      else if (received % message.length === 0) socket.write(message);
    });
    socket.on('close', () => resolve(check(received, count * message.length)));
    socket.write(message);
  });
}

for (const [name, operations, message, connections] of [
  ['echo 64 B', 20_000, 'x'.repeat(64), 1],
  ['echo 64 B, 50 connections', 40_000, 'x'.repeat(64), 50],
  ['echo 1 MB', 200, Buffer.alloc(1 << 20, 1), 1],
]) {
  await measure(name, operations, (count) =>
    Promise.all(
      Array.from({ length: connections }, () => bounce(connect(echo), message, Math.ceil(count / connections))),
    ),
  );
}

await measure('connect, echo and close', 2000, async (count) => {
  for (let i = 0; i < count; i++) await bounce(connect(echo), 'x', 1);
});
echo.close();

const sink = await listen((socket) => {
  let received = 0;
  socket.on('data', (chunk) => (received += chunk.length)).on('end', () => socket.end(String(received)));
});

for (const [name, operations, piece] of [
  ['bulk in 256 B writes', 100_000, Buffer.alloc(256, 1)],
  ['bulk in 1 MB writes', 500, Buffer.alloc(1 << 20, 1)],
]) {
  await measure(name, operations, async (count) => {
    const socket = connect(sink);
    for (let i = 0; i < count; i++) if (!socket.write(piece)) await once(socket, 'drain');
    const [total] = await once(socket.end(), 'data');
    check(Number(total), count * piece.length);
  });
}
sink.close();
