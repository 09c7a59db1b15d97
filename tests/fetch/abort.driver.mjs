// An abort reaches every way of reading a body, wherever the body comes from, and cancels its source.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { NO_PROXY, serveRoutes } from '../net/fixtures/support.mjs';
import { run, tempFolder } from '../support/driver.mjs';

const origin = await serveRoutes({
  '/endless': (_, response) => response.write('start'),
  '/packed': (_, response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(5_000_000))),
});

function worker() {
  let open = 0;
  addEventListener('activate', (event) => event.waitUntil(clients.claim()));
  addEventListener('fetch', (event) => {
    if (event.request.url.endsWith('/count')) event.respondWith(new Response(`${open}`));
    if (!event.request.url.endsWith('/feed')) return;
    const start = (controller) => controller.enqueue(new Uint8Array(++open));
    event.respondWith(new Response(new ReadableStream({ start, cancel: () => open-- })));
  });
}

async function main(origin) {
  await navigator.serviceWorker.register('./worker.mjs');
  await navigator.serviceWorker.ready;
  const readers = [
    (response) => response.text(),
    (response) => response.blob(),
    (response) => Array.fromAsync(response.body),
    (response) => Array.fromAsync(response.textStream()),
    (response) => response.body.pipeTo(new WritableStream()),
    (response) => response.clone().bytes(),
    (response) => Array.fromAsync(response.clone().body),
    (response) => new Response(response.body).text(),
    async (response) => (await caches.open('test')).put('http://test/', response),
  ];
  for (const url of ['./feed', './large.txt', `${origin}/endless`, `${origin}/packed`]) {
    for (const read of readers) {
      const controller = new AbortController();
      const reading = read(await fetch(url, { signal: controller.signal }));
      if (/feed|endless/.test(url)) await sleep(2);
      controller.abort();
      await assert.rejects(reading, { name: 'AbortError' }, `${url} ${read}`);
    }
  }
  const late = new AbortController();
  setTimeout(() => late.abort(), 100);
  await assert.rejects(fetch('./feed', { integrity: 'sha256-x', signal: late.signal }), { name: 'AbortError' });
  const controller = new AbortController();
  const unread = await fetch('./feed', { signal: controller.signal });
  controller.abort();
  while ((await (await fetch('./count')).text()) !== '0') await sleep(10);
  await assert.rejects(unread.text(), { name: 'AbortError' });
}

const cwd = tempFolder({
  'large.txt': Buffer.alloc(1_000_000),
  'worker.mjs': `(${worker})();`,
  'main.mjs': `import assert from 'node:assert/strict';
    import { setTimeout as sleep } from 'node:timers/promises';
    await (${main})('${origin}');`,
});
const { status, stderr } = await run(['main.mjs'], { cwd, env: NO_PROXY });
assert.deepEqual([status, stderr], [0, '']);
