// A worker that ends inside V8, where nothing can unwind, leaves no lock, stack or descriptor behind.
import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { Worker } from 'node:worker_threads';
import { sleep } from '../support/workers.mjs';

const failureOf = (...args) =>
  new Promise((resolve) => new Worker(...args).on('error', (error) => resolve(error.code)));
const count = (what) => readdirSync(`/proc/self/${what}`).length;

// The C library keeps small stacks for later threads, so these are large. They also stand out among the mappings.
const stackSizeMb = 300;
const countStacks = () =>
  [...readFileSync('/proc/self/maps', 'latin1').matchAll(/^(\w+)-(\w+) rw/gm)].filter(([, start, end]) => {
    const megabytes = (parseInt(end, 16) - parseInt(start, 16)) / 2 ** 20;
    return megabytes >= stackSizeMb && megabytes < stackSizeMb + 8;
  }).length;

// Watching a folder gives the worker's loop descriptors of its own.
const source = `require('node:fs').watch('.'); setTimeout(() => 'x'.repeat(2 ** 27 + 1).split(''), 1)`;
const [descriptors, threads] = [count('fd'), count('task')];
for (let i = 0; i < 4; i++) {
  assert.equal(await failureOf(source, { eval: true, resourceLimits: { stackSizeMb } }), 'ERR_WORKER_OUT_OF_MEMORY');
}
while (count('task') > threads || count('fd') > descriptors) await sleep(20);
// A thread cannot unmap the stack that it runs on, so the last ones wait for the next thread's end.
assert.ok(countStacks() <= 2, `${countStacks()} stacks`);

// The heap runs out inside the compiler, while other loaders of the module wait for its code.
const folder = mkdtempSync(`${tmpdir()}/heddle-test-`);
try {
  writeFileSync(`${folder}/library.cjs`, `module.exports = [${'class{},'.repeat(700_000)}];`);
  const load = () => failureOf(`${folder}/library.cjs`, { resourceLimits: { maxOldGenerationSizeMb: 8 } });
  assert.deepEqual(await Promise.all([load(), load()]), ['ERR_WORKER_OUT_OF_MEMORY', 'ERR_WORKER_OUT_OF_MEMORY']);
} finally {
  rmSync(folder, { recursive: true });
}
