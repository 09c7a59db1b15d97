// What a request's headers say is true of its bytes, and only what follows a request is its answer.
import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { inHeddle, listen, serveRoutes } from './fixtures/support.mjs';

const completed = [];
const origin = await serveRoutes({
  '/cookies': (request, response) => response.end(request.rawHeaders.filter((text) => /^\w=/.test(text)).join('|')),
  '/upload'(request, response) {
    let text = '';
    request.on('error', () => {}).on('data', (chunk) => (text += chunk));
    request.on('end', () => response.end(`${request.headers['content-length']} ${completed.push(text) && text}`));
  },
});

await inHeddle(async (origin) => {
  const headers = [
    ['cookie', 'a=1'],
    ['cookie', 'b=2'],
  ];
  assert.equal(await (await fetch(`${origin}/cookies`, { headers })).text(), 'a=1; b=2');

  async function* slowly(texts) {
    for (const text of texts) yield await sleep(10, text);
  }
  const upload = (length, ...texts) =>
    fetch(`${origin}/upload`, { method: 'PUT', body: slowly(texts), headers: { 'content-length': length } }).then(
      (response) => response.text(),
      ({ cause }) => cause.code,
    );
  for (const length of [0, 3, 5, 8, 12, 'many']) {
    assert.equal(await upload(length, 'hello', ' world'), 'ERR_HTTP_CONTENT_LENGTH_MISMATCH', `${length}`);
  }
  assert.equal(await upload(11, 'hello', ' world', ''), '11 hello world');
  assert.equal(await upload(0, ''), '0 ');
}, origin);
assert.deepEqual(completed, ['hello world', '']);

// The 408 arrives while the script is busy, so that its loop has not seen it.
const impatient = createServer((socket) =>
  socket.once('data', () => {
    socket.write('HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok');
    setTimeout(() => socket.end('HTTP/1.1 408 Request Timeout\r\ncontent-length: 0\r\n\r\n'), 50);
  }),
);
await inHeddle(
  async (origin) => {
    for (const method of ['GET', 'GET', 'POST']) {
      assert.equal(await (await fetch(origin, { method })).text(), 'ok');
      await sleep(1);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
    }
  },
  `http://127.0.0.1:${await listen(impatient)}`,
);
