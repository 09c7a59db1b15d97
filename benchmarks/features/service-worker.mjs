// No peer has service workers, so only the first figure can be compared.
import { measure, check } from '../workloads/harness.mjs';

const large = new Blob([new Uint8Array(4 << 20)]);
if (globalThis.ServiceWorkerGlobalScope) {
  self.onactivate = (event) => event.waitUntil(self.clients.claim());
  self.onfetch = (event) =>
    event.respondWith(new Response(event.request.url.endsWith('large') ? large.stream() : 'ok'));
} else {
  const cache = await caches.open('benchmark');
  await measure('cache put and match', 10_000, async (count) => {
    for (let i = 0; i < count; i++) {
      await cache.put(`https://app.test/${i}`, new Response('ok'));
      check(await (await cache.match(`https://app.test/${i}`)).text(), 'ok');
    }
  });
  await navigator.serviceWorker.register(import.meta.url);
  await navigator.serviceWorker.ready;
  await measure('intercepted fetch', 10_000, async (count) => {
    for (let i = 0; i < count; i++) check(await (await fetch('https://app.test/')).text(), 'ok');
  });
  await measure('4 MB stream', 20, async (count) => {
    for (let i = 0; i < count; i++) check((await (await fetch('https://app.test/large')).blob()).size, large.size);
  });
}
