// Workers that are terminated while they use the network leave no descriptor open.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { inHeddle, serveRoutes } from './fixtures/support.mjs';

const origin = await serveRoutes({
  '/': (_, response) => response.end('ok'),
  '/unfinished': (_, response) => response.write('start'),
});

await inHeddle(async (origin) => {
  const { readdirSync } = await import('node:fs');
  const threads = await import('node:worker_threads');
  const countOpen = () => readdirSync('/proc/self/fd').length;
  const before = countOpen();
  // A collection puts each worker on the list of those whose memory is watched.
  const source = `await (await fetch('${origin}/')).text();
    const response = await fetch('${origin}/unfinished');
    for (let i = 0; i < 300; i++) globalThis.garbage = new Array(1000);
    (await import('node:worker_threads')).parentPort.postMessage(0);
    await response.text();`;
  for (let i = 0; i < 6; i++) {
    const worker = new threads.Worker(new URL(`data:text/javascript,${encodeURIComponent(source)}`));
    await new Promise((resolve) => worker.once('message', resolve));
    await worker.terminate();
  }
  // After a second their threads would end, and close what they had kept.
  for (let waits = 0; waits < 30 && countOpen() > before; waits++) await sleep(20);
  assert.equal(countOpen(), before);
}, origin);
