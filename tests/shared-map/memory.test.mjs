// A map's memory goes back when its entries expire or are evicted, and when its last handle goes.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { Pool, SharedMap } from 'heddle';
import { sleep } from '../support/workers.mjs';

const megabytes = () => process.memoryUsage.rss() / 2 ** 20;
const bytes = new Uint8Array(16 << 10).fill(1);
function fill(map, size) {
  for (let i = 0; i < size * 64; i++) map.set(i, bytes);
  return map;
}

// Nobody touches this map again, and then nothing wakes for it.
const atStart = megabytes();
const expiring = fill(new SharedMap({ ttl: 500 }), 150);
while (megabytes() > atStart + 40) await sleep(20);
assert.equal(expiring.size, 0);
const read = (task, file) => readFileSync(`/proc/self/task/${task}/${file}`, 'utf8');
const reaper = readdirSync('/proc/self/task').find((task) => read(task, 'comm') === 'heddle-expiry\n');
const wakings = () => read(reaper, 'status').match(/^voluntary_ctxt_switches:.*/m)[0];
for (let last; last !== (last = wakings());) await sleep(600);

/** Each case makes over 700 MiB in all. */
async function assertFlat(count, step) {
  const before = megabytes();
  for (let i = 0; i < count; i++) {
    await step(i);
    assert.ok(megabytes() - before < 400, `${megabytes() - before} MiB more after ${i} of ${step}`);
  }
}

const cache = new SharedMap({ maxBytes: 8 << 20 });
await assertFlat(48, (round) => Array.from({ length: 1000 }, (_, i) => cache.set(`${round} ${i}`, bytes)));
await assertFlat(48, () => fill(new SharedMap(), 16).size);
await assertFlat(3000, () => fill(new SharedMap(), 0.25).size);
await assertFlat(48, () => cache.set('inner', fill(new SharedMap({ ttl: 1e6 }), 16)));
await assertFlat(24, () => once(new Worker('', { eval: true, workerData: fill(new SharedMap(), 32) }), 'exit'));

const TASKS = 'export function fill(map, bytes) { for (let i = 0; i < 1024; i++) map.set(i, bytes); }';
await using pool = new Pool(`data:text/javascript,${TASKS}`, { size: 2 });
await assertFlat(48, () => pool.run('fill', [new SharedMap(), bytes]));

// A worker that ends inside a built-in never returns to the calls that held the map.
const ABANDONED = "require('worker_threads').workerData.update(0, () => 'x'.repeat(2 ** 28).split(''))";
await assertFlat(12, async () => {
  const [error] = await once(new Worker(ABANDONED, { eval: true, workerData: fill(new SharedMap(), 64) }), 'error');
  assert.equal(error.code, 'ERR_WORKER_OUT_OF_MEMORY');
});
