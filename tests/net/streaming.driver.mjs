// Bodies flow while they are produced, and no faster than they are consumed.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { inHeddle, serveRoutes } from './fixtures/support.mjs';

let written = 0;
let endless;
const origin = await serveRoutes({
  '/echo': (request, response) => request.pipe(response),
  '/deaf': () => {},
  '/endless'(_, response) {
    const chunk = Buffer.alloc(65536);
    const fill = () => {
      do written += chunk.length;
      while (response.write(chunk));
    };
    response.on('drain', fill);
    endless = new Promise((resolve) => response.on('close', resolve));
    fill();
  },
  '/written': (_, response) => response.end(`${written}`),
  '/closed': (_, response) => endless.then(() => response.end()),
});

await inHeddle(async (origin) => {
  const upload = new TransformStream();
  const writer = upload.writable.getWriter();
  writer.write(new TextEncoder().encode('one'));
  const echo = await fetch(`${origin}/echo`, { method: 'POST', body: upload.readable, duplex: 'half' });
  const reader = echo.body.pipeThrough(new TextDecoderStream()).getReader();
  assert.equal((await reader.read()).value, 'one');
  writer.write(new TextEncoder().encode('two'));
  assert.equal((await reader.read()).value, 'two');
  writer.close();
  assert.equal((await reader.read()).done, true);

  const download = await fetch(`${origin}/endless`);
  let produced = 0;
  const cancelled = Promise.withResolvers();
  const body = new ReadableStream({
    pull(controller) {
      produced += 65536;
      controller.enqueue(new Uint8Array(65536));
    },
    cancel: cancelled.resolve,
  });
  const controller = new AbortController();
  const unheard = fetch(`${origin}/deaf`, { method: 'POST', body, duplex: 'half', signal: controller.signal });
  await sleep(400);
  assert.ok(produced < 32e6, `${produced} bytes were taken for a server that reads none`);
  assert.ok((await (await fetch(`${origin}/written`)).json()) < 64e6, 'an unread body was downloaded');

  controller.abort('enough');
  await assert.rejects(unheard, (reason) => reason === 'enough');
  assert.equal(await cancelled.promise, 'enough');
  await download.body.cancel();
  await fetch(`${origin}/closed`);

  const failure = new Error('no more');
  const failing = new ReadableStream({ pull: (stream) => stream.error(failure) });
  await assert.rejects(fetch(`${origin}/deaf`, { method: 'POST', body: failing, duplex: 'half' }), {
    name: 'TypeError',
    cause: failure,
  });

  // Neither this unread body nor the idle connections keep the process running.
  await fetch(`${origin}/endless`);
}, origin);
