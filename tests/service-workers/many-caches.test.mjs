// Opening, filling and deleting a cache take no longer for there being many, which keep their order of creation.
import assert from 'node:assert/strict';

const names = Array.from({ length: 20_000 }, (_, index) => `cache ${20_000 - index}`);
for (const name of names) await caches.open(name);
for (const name of names.slice(-3)) await (await caches.open(name)).put('https://app.example/', new Response(name));
assert.equal(await (await caches.match('https://app.example/')).text(), 'cache 3');

assert.equal(await caches.delete(names[0]), true);
assert.equal(await caches.has(names[0]), false);
await caches.open(names[0]);
assert.deepEqual(await caches.keys(), [...names.slice(1), names[0]]);
for (const name of names) assert.ok(await caches.delete(name));
assert.deepEqual(await caches.keys(), []);
