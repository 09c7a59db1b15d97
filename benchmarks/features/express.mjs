// An Express app, asked by 50 bare sockets. The package comes from tests/services: run `npm ci` there.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import net from 'node:net';
import { check, measure } from '../workloads/harness.mjs';

const express = createRequire(new URL('../../tests/services/', import.meta.url))('express');
const CONNECTIONS = 50;

const server = express()
  .get('/items/:id', (request, response) => response.json({ id: request.params.id, page: request.query.page }))
  .post('/items', express.json(), (request, response) => response.json({ name: request.body.name }))
  .listen(0, '127.0.0.1');
await once(server, 'listening');

/** Sends each request when the one before has been answered. */
function ask(request, ending, count) {
  const socket = net.connect({ host: '127.0.0.1', port: server.address().port, noDelay: true });
  let text = '';
  socket.setEncoding('latin1').on('data', (chunk) => {
    if (!(text += chunk).endsWith('}')) return;
    check(text.endsWith(ending), true);
    text = '';
    if (--count > 0) socket.write(request);
    else socket.end();
  });
  socket.write(request);
  return once(socket, 'close');
}

const fields = 'Host: localhost\r\nAccept: */*\r\nUser-Agent: benchmark\r\n';
const item = JSON.stringify({ name: 'loom', notes: 'x'.repeat(500) });
const framing = `Content-Type: application/json\r\nContent-Length: ${item.length}\r\n`;

for (const [name, request, ending] of [
  ['GET', `GET /items/7?page=2 HTTP/1.1\r\n${fields}\r\n`, '{"id":"7","page":"2"}'],
  ['POST JSON', `POST /items HTTP/1.1\r\n${fields}${framing}\r\n${item}`, '{"name":"loom"}'],
]) {
  await measure(name, 20_000, (count) =>
    Promise.all(Array.from({ length: CONNECTIONS }, () => ask(request, ending, count / CONNECTIONS))),
  );
}
server.close();
