import assert from 'node:assert/strict';

const cache = await caches.open('pages');
const inLanguage = (language) => new Request('https://a.test/page?x#y', { headers: { language } });
for (const language of ['en', 'ko']) {
  await cache.put(inLanguage(language), new Response(language, { headers: { vary: 'Language' } }));
}
assert.equal(await (await caches.match(inLanguage('ko'))).text(), 'ko');
assert.equal(await cache.match(inLanguage('fr')), undefined);
assert.equal((await cache.matchAll('https://a.test/page', { ignoreSearch: true, ignoreVary: true })).length, 2);
(await (await cache.match(inLanguage('en'))).bytes()).fill(0);
assert.equal(await (await cache.match(inLanguage('en'))).text(), 'en');

// addAll stores all or nothing.
await assert.rejects(cache.addAll(['./caches.test.mjs', './missing']), TypeError);
assert.equal((await cache.keys()).length, 2);

const worker = new Worker(
  URL.createObjectURL(
    new Blob([
      `
  caches.open('pages')
    .then((cache) => cache.put('https://a.test/worker', new Response('shared')))
    .then(() => postMessage(0));
`,
    ]),
  ),
);
await new Promise((resolve) => {
  worker.onmessage = resolve;
});
worker.terminate();
assert.equal(await (await cache.match('https://a.test/worker')).text(), 'shared');

// Entries made from one blob share its memory, so this fills the quota cheaply.
const block = new Blob([new Uint8Array(16 << 20)]);
const full = await caches.open('full');
await assert.rejects(
  async () => {
    for (let count = 0; count < 33; count++) await full.put(`https://a.test/${count}`, new Response(block));
  },
  { name: 'QuotaExceededError', message: /512 MiB/ },
);
assert.equal((await full.keys()).length, 31);
await full.put('https://a.test/0', new Response(block));
await caches.delete('full');
await cache.put('https://a.test/room', new Response(block));
assert.deepEqual(await caches.keys(), ['pages']);
