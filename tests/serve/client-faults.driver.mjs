// Clients that send too much, too slowly, or vanish cost bounded memory and time.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:http2';
import { fixture, rawRequest, request, serve } from './fixtures/support.mjs';

const { origin, port, waitFor, stop } = await serve(fixture('app.mjs'), '--workers 1 --timeout 0.5 --max-body 1');
const send = (line, rest = '\r\n') => rawRequest(port, `${line} HTTP/1.1\r\nhost: h\r\n${rest}`);
function trickle({ socket, ended }) {
  const timer = setInterval(() => socket.write('x'), 50);
  return ended.finally(() => clearInterval(timer));
}
const twoMegabytes = 'x'.repeat(0x200000);

await Promise.all(
  Object.entries({
    async 'oversized headers'() {
      assert.match(await send('GET /', `x: ${'x'.repeat(100_000)}\r\n\r\n`).ended, /^HTTP\/1.1 431/);
      assert.match(await send('GET /', `${'x: y\r\n'.repeat(200)}\r\n`).ended, /^HTTP\/1.1 431/);
    },
    async 'oversized bodies'() {
      assert.match(
        await send('POST /size', `content-length: ${0x200000}\r\n\r\n${twoMegabytes}`).ended,
        /^HTTP\/1.1 413/,
      );
      assert.match(
        await send('POST /size', `transfer-encoding: chunked\r\n\r\n200000\r\n${twoMegabytes}`).ended,
        /^HTTP\/1.1 413/,
      );
    },
    'a silent connection': async () => assert.equal(await rawRequest(port, '').ended, ''),
    'a silent HTTP/2 connection': () => once(connect(origin), 'close'),
    'trickled headers': async () => assert.equal(await trickle(send('GET /', 'x: ')), ''),
    'a trickled body': async () =>
      assert.match(await trickle(send('POST /size', 'content-length: 99999\r\n\r\n')), /^HTTP\/1.1 408/),
    async 'too many connections'() {
      const full = await serve(fixture('app.mjs'), '--workers 1 --max-connections 1');
      const first = request(`${full.origin}/slow?ms=300`);
      await full.waitFor(/slow began/);
      const second = request(`${full.origin}/worker`);
      assert.equal((await Promise.race([first, second])).text, 'slow done');
      assert.equal((await second).status, 200);
      await full.stop();
    },
    'a slow handler is no fault': async () => assert.equal((await request(`${origin}/slow?ms=1000`)).text, 'slow done'),
    async 'a client that does not read'() {
      const { socket } = send('GET /endless');
      socket.pause();
      const [, produced] = await waitFor(/endless cancelled after (\d+)\./);
      assert.ok(produced < 32e6, produced);
      socket.destroy();
    },
    async 'a client that leaves before the answer'() {
      const { socket } = send('GET /wait');
      await waitFor(/waiting/);
      socket.destroy();
      await waitFor(/wait aborted/);
    },
    async 'a client that leaves during the answer'() {
      const { socket } = send('GET /events');
      await once(socket, 'data');
      socket.destroy();
      await waitFor(/events cancelled/);
    },
  }).map(([name, check]) => check().catch((cause) => Promise.reject(new Error(name, { cause })))),
);

assert.equal((await stop()).stderr, '');
