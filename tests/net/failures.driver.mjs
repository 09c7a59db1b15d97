// A failure is a TypeError whose cause says why, and a stale connection is retried only where that is safe.
import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { freePort } from '../support/driver.mjs';
import { inHeddle, listen } from './fixtures/support.mjs';

const OK = 'HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok';
const seen = [];
const port = await listen(
  createServer((socket) => {
    let isReused = false;
    socket.on('data', (data) => {
      const [method, path] = data.toString().split(' ');
      seen.push(`${method} ${path}`);
      if (path === '/garbage') socket.end('this is not HTTP\r\n\r\n');
      else if (path === '/huge-headers') socket.end(`HTTP/1.1 200 OK\r\nx: ${'x'.repeat(100_000)}\r\n\r\n`);
      else if (path === '/cut') socket.end('HTTP/1.1 200 OK\r\ncontent-length: 10\r\n\r\nhalf');
      else if (path === '/until-close') socket.end('HTTP/1.0 200 OK\r\n\r\nall of it');
      else if (path === '/then-close') socket.end(OK);
      else if (path === '/hang-up' || (path === '/stale' && isReused)) socket.destroy();
      else socket.write(OK);
      isReused = true;
    });
  }),
);

await inHeddle(
  async ([origin, unused]) => {
    const failsWith = (promise, code) =>
      assert.rejects(promise, (error) => {
        assert.deepEqual([error.name, error.cause.code], ['TypeError', code], error.cause.message);
        return true;
      });
    await failsWith(fetch(unused), 'ECONNREFUSED');
    await failsWith(fetch('http://127.0.0.1:25/'), 'ERR_BAD_PORT');
    await failsWith(fetch(`${origin}/hang-up`), 'ECONNRESET');
    await failsWith(fetch(`${origin}/garbage`), 'ERR_HTTP_PROTOCOL');
    await failsWith(fetch(`${origin}/huge-headers`), 'HPE_HEADER_OVERFLOW');
    await failsWith(fetch(origin, { headers: { x: 'a\x01b' } }), 'ERR_INVALID_CHAR');
    await failsWith((await fetch(`${origin}/cut`)).text(), 'ECONNRESET');
    assert.equal(await (await fetch(`${origin}/until-close`)).text(), 'all of it');

    await (await fetch(origin)).text();
    assert.equal(await (await fetch(`${origin}/stale`)).text(), 'ok');
    await failsWith(fetch(`${origin}/stale`, { method: 'POST' }), 'ECONNRESET');

    // The server closes while the loop is blocked, so only the kernel knows.
    await (await fetch(`${origin}/then-close`)).text();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
    assert.equal(await (await fetch(origin, { method: 'POST' })).text(), 'ok');
  },
  [`http://127.0.0.1:${port}`, `http://127.0.0.1:${await freePort()}`],
);

assert.deepEqual(
  seen.filter((line) => /stale|hang-up/.test(line)),
  ['GET /hang-up', 'GET /stale', 'GET /stale', 'POST /stale'],
);
