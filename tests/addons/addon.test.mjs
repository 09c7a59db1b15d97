import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { seeded } from '../support/random.mjs';
import { collectUntil, sleep } from '../support/workers.mjs';
import { buildAddon } from './fixtures/build.mjs';

const require = createRequire(import.meta.url);
const path = buildAddon();
const addon = require(path);
const atRest = addon.held();

// Calls and exceptions, both ways.
assert.equal(addon.add(1, 2.5), 3.5);
assert.throws(() => addon.add(1), { name: 'TypeError', code: 'ERR_NOT_A_NUMBER' });
assert.throws(() => addon.call(() => addon.call(() => assert.fail('inner'))), /inner/);
assert.equal(await addon.doubleLater(21), 42);

// A thread's calls come in order, in the async context that started it.
const storage = new AsyncLocalStorage();
const heard = [];
await new Promise((resolve) => {
  storage.run('mine', addon.countTo, 1000, (n) => heard.push(`${storage.getStore()} ${n}`) === 1000 && resolve());
});
assert.deepEqual(
  heard,
  Array.from({ length: 1000 }, (_, n) => `mine ${n}`),
);

// A callback with no async context runs in its receiver's domain.
const domain = require('node:domain').create();
assert.equal(
  addon.callBack({ domain }, () => process.domain),
  domain,
);
assert.ok(!addon.callBack({}, () => process.domain));

// Finalizers follow collection.
(() => {
  addon.wrap({});
  const buffer = addon.buffer();
  assert.equal(buffer.toString(), 'x'.repeat(64));
  assert.throws(() => structuredClone(buffer, { transfer: [buffer.buffer] }), { name: 'DataCloneError' });
})();
assert.ok(addon.held() >= atRest + 2);
await collectUntil(() => addon.held() === atRest);

// A worker gives everything back, whenever it is terminated.
const { below } = seeded(1);
for (let round = 0; round < 20; round++) {
  const worker = new Worker(new URL('./fixtures/busy-worker.mjs', import.meta.url), { workerData: path });
  await once(worker, 'message');
  await sleep(below(30));
  await worker.terminate();
  assert.equal(addon.held(), atRest);
}

// What cannot work is refused when it is loaded.
for (const [symbol, message] of [
  ['uv_run', /libuv/],
  ['_ZN2v87Isolate10GetCurrentEv', /V8's own API/],
]) {
  assert.throws(() => require(buildAddon(`-DFOREIGN=${symbol}`)), { code: 'ERR_DLOPEN_FAILED', message });
}
