// Small objects that keep much memory alive outside the heap are collected before it piles up.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { createGzip } from 'node:zlib';
import { Pool, share } from 'heddle';

/** Each case makes over 700 MiB in all. */
async function assertFlat(count, step) {
  const before = process.memoryUsage.rss();
  for (let i = 0; i < count; i++) {
    await step(i);
    const growth = (process.memoryUsage.rss() - before) >> 20;
    assert.ok(growth < 400, `${growth} MiB more after ${i} of ${step}`);
  }
}

await assertFlat(24, () =>
  once(new Worker('new Uint8Array(new SharedArrayBuffer(32 << 20)).fill(1)', { eval: true }), 'exit'),
);
await assertFlat(24, () => {
  const workerData = new Uint8Array(new SharedArrayBuffer(32 << 20)).fill(1);
  return once(new Worker('', { eval: true, workerData }), 'exit');
});
await assertFlat(48, () => new Uint8Array(new SharedArrayBuffer(16 << 20, { maxByteLength: 1 << 25 })).fill(1).length);
await assertFlat(3000, () => new Promise((resolve) => createGzip().write('hello', resolve)));

await using pool = new Pool('data:text/javascript,export const versionOf = (table) => table.version', { size: 2 });
const text = 'x'.repeat(8 << 20);
await assertFlat(96, async (version) => assert.equal(await pool.run('versionOf', [share({ version, text })]), version));
