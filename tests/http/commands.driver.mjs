// node:http frames requests as `heddle serve` does, and `heddle load` measures its client.
import assert from 'node:assert/strict';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { run, start } from '../support/driver.mjs';

let seed = 7;
const random = (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;
let input = '';
const expected = [];
for (let count = 0; count < 50; count++) {
  const parts = Array.from({ length: random(4) }, () => '0\r\n\r\nGET '.repeat(1 + random(30)));
  const body = parts.join('');
  const chunks = parts.map((part) => `${part.length.toString(16)}\r\n${part}\r\n`).join('');
  input += 'POST / HTTP/1.1\r\nHost: h\r\n';
  input += random(2)
    ? `Content-Length: ${body.length}\r\n\r\n${body}`
    : `Transfer-Encoding: chunked\r\n\r\n${chunks}0\r\n\r\n`;
  expected.push(`<POST ${body}>`);
}

for (const command of [
  ['serve', 'fixtures/echo.mjs', '--port', '0', '--workers', '1'],
  ['run', 'fixtures/echo-node.mjs'],
]) {
  const server = start(command);
  const [TARGET] = await server.waitFor(/http:[^ ]*\d/);
  const socket = connect(new URL(TARGET).port, '127.0.0.1');
  socket.write(`${input}GET / HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n`);
  assert.deepEqual((await text(socket)).match(/<[^>]*>/g), [...expected, '<GET >']);
  const flags = ['--vus', '2', '--iterations', '6', '--json', '-'];
  const { status, stdout } = await run(['load', 'fixtures/scenario.mjs', ...flags], { env: { TARGET } });
  await server.stop();
  const { http_reqs: requests, data_sent: sent } = JSON.parse(stdout).summary.metrics;
  const head = `GET / HTTP/1.1\r\nHost: ${new URL(TARGET).host}\r\nConnection: keep-alive\r\n\r\n`;
  assert.deepEqual([status, requests.count, sent.count], [0, 6, 6 * head.length]);
}
