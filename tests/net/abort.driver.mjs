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
