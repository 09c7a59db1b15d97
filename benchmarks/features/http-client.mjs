// Requests through node:http. The server is a bare socket with ready answers, so that the client does most of the work.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { check, measure } from '../workloads/harness.mjs';

for (const [name, operations, callers, { sent = 0, received = 64, keepAlive = true }] of [
  ['GET 64 B', 20_000, 1, {}],
  ['GET 64 B, 50 at a time', 40_000, 50, {}],
  ['POST 1 KB, 50 at a time', 40_000, 50, { sent: 1024 }],
  ['GET 1 MB', 500, 1, { received: 1 << 20 }],
  ['GET on a new connection', 2000, 1, { keepAlive: false }],
]) {
  const head = `HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: ${received}\r\n\r\n`;
  const answer = Buffer.from(head + 'x'.repeat(received));
  const body = sent > 0 ? `${'x'.repeat(sent - 1)}\n` : undefined;
  // A request ends with the line feed of its head, or of its body.
  const isLast = (chunk) => chunk.at(-1) === 10 && (body === undefined || chunk.at(-2) !== 13);
  const server = net.createServer({ noDelay: true }, (socket) => {
    socket.on('data', (chunk) => isLast(chunk) && socket.write(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const url = `http://127.0.0.1:${server.address().port}/items?id=7`;
  const agent = new http.Agent({ keepAlive });
  const request = (resolve) => {
    const options = { agent, method: body ? 'POST' : 'GET', headers: { accept: 'text/plain' } };
    const onResponse = (response) => {
      check(response.headers['content-type'], 'text/plain');
      let length = 0;
      response.on('data', (chunk) => (length += chunk.length)).on('end', () => resolve(length));
    };
    http.request(url, options, onResponse).end(body);
  };
  async function caller(count) {
    for (let i = 0; i < count; i++) check(await new Promise(request), received);
  }
  await measure(name, operations, (count) =>
    Promise.all(Array.from({ length: callers }, () => caller(count / callers))),
  );
  agent.destroy();
  server.close();
}
