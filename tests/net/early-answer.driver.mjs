// A server may answer an upload and close without reading it. The answer counts, if it is known to be whole.
import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { inHeddle, listen } from './fixtures/support.mjs';

const ANSWERS = {
  whole: 'HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno',
  cut: 'HTTP/1.1 413 Too Large\r\nContent-Length: 3\r\n\r\nno',
  unframed: 'HTTP/1.1 413 Too Large\r\n\r\nno',
  none: '',
};
const server = createServer((socket) =>
  socket.once('data', (head) => {
    socket.write(ANSWERS[/^POST \/(\w+)/.exec(head)[1]], () => socket.resetAndDestroy());
  }),
);
await inHeddle(
  async ({ origin }) => {
    const bytes = new Uint8Array(4_000_000);
    const endless = () => new ReadableStream({ pull: (controller) => controller.enqueue(bytes.subarray(0, 65_536)) });
    for (let round = 0; round < 20; round++) {
      for (const kind of ['whole', 'cut', 'unframed', 'none']) {
        const body = round % 2 === 0 ? bytes : endless();
        const outcome = await fetch(`${origin}/${kind}`, { method: 'POST', body, duplex: 'half' })
          .then((response) => response.text())
          .catch(({ cause }) => cause.code);
        assert.equal(outcome, kind === 'whole' ? 'no' : 'ECONNRESET', kind);
      }
    }
  },
  { origin: `http://127.0.0.1:${await listen(server)}` },
);
