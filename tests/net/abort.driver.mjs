// Aborting a fetch, or ending its agent, closes its connection at any stage.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { inHeddle, serveRoutes } from './fixtures/support.mjs';

const closings = [];
const track = (response) => closings.push(new Promise((resolve) => response.on('close', resolve)));
const origin = await serveRoutes({
  '/silent': (_, response) => track(response),
  '/unfinished': (_, response) => track(response) && response.write('start'),
  '/all-closed': (_, response) => Promise.all(closings).then(() => response.end(`${closings.length}`)),
});

await inHeddle(async (origin) => {
  await assert.rejects(fetch(`${origin}/silent`, { signal: AbortSignal.timeout(50) }), { name: 'TimeoutError' });

  for (const read of [(response) => response.text(), (response) => Array.fromAsync(response.body)]) {
    for (const readsFirst of [true, false]) {
      const controller = new AbortController();
      const response = await fetch(`${origin}/unfinished`, { signal: controller.signal });
      const reading = readsFirst && read(response);
      await sleep(5);
      controller.abort();
      await assert.rejects(reading || read(response), { name: 'AbortError' });
    }
  }

  const source = `const response = await fetch('${origin}/unfinished'); postMessage(0); await response.text();`;
  const worker = new Worker(`data:text/javascript,${encodeURIComponent(source)}`, { type: 'module' });
  await new Promise((resolve) => worker.addEventListener('message', resolve));
  worker.terminate();

  assert.ok((await (await fetch(`${origin}/all-closed`)).json()) >= 5);
}, origin);

// An upload can outlast its response.
const hasty = await serveRoutes({ '/': (_, response) => response.end('early') });
await inHeddle(async (origin) => {
  const controller = new AbortController();
  const { promise: cancelled, resolve: cancel } = Promise.withResolvers();
  const body = new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(1)), cancel });
  const response = await fetch(origin, { method: 'POST', duplex: 'half', body, signal: controller.signal });
  assert.equal(await response.text(), 'early');
  controller.abort('enough');
  assert.equal(await cancelled, 'enough');
}, hasty);

// A signal that lives on does not keep the connection of a response that was dropped.
await inHeddle(
  async (origin) => {
    const { signal } = (globalThis.lasting = new AbortController());
    await fetch(`${origin}/unfinished`, { signal }).then(({ status }) => status);
    await fetch(`${origin}/unfinished`, { signal }).then(({ body }) => body.locked);
    const collecting = setInterval(globalThis.gc, 20);
    await (await fetch(`${origin}/all-closed`)).text();
    clearInterval(collecting);
  },
  origin,
  {},
  ['--v8-flags=--expose-gc'],
);
