// However a worker outgrows its limits, it fails alone and says why.
import assert from 'node:assert/strict';
import { Worker as Thread } from 'node:worker_threads';
import { nextEvent, nextMessage, scriptOf, startWorker } from '../support/workers.mjs';

const resourceLimits = {
  maxOldGenerationSizeMb: 16,
  maxYoungGenerationSizeMb: 4,
  maxArrayBufferSizeMb: 32,
  stackSizeMb: 0.5,
};
const GREEDY = [
  () => {
    for (const kept = []; ;) kept.push({ n: kept.length });
  },
  () => {
    globalThis.kept = new Array(30e6).fill(0.5);
    for (const kept = []; ;) kept.push([kept.length]);
  },
  () => {
    for (const kept = new Map(); ;) kept.set(kept.size, `${kept.size}`);
  },
  () => {
    for (const kept = []; ;) kept.push(JSON.parse(`[${'{},'.repeat(100_000)}0]`));
  },
  () => {
    for (const kept = []; ;) kept.push(structuredClone(Array.from({ length: 50_000 }, (_, i) => ({ i }))));
  },
  () => {
    for (const kept = []; ;) kept.push('x'.repeat(50e6).toUpperCase());
  },
  async () => {
    for (const kept = []; ; await null) kept.push(new Array(1000).fill(0));
  },
];
for (const body of GREEDY) {
  const thread = new Thread(`(${body})()`, { eval: true, resourceLimits });
  assert.equal(
    (await new Promise((resolve) => thread.on('error', resolve))).code,
    'ERR_WORKER_OUT_OF_MEMORY',
    `${body}`,
  );
}

for (const Kind of [Worker, SharedWorker]) {
  const worker = new Kind(scriptOf(GREEDY[0]), { type: 'module', resourceLimits });
  worker.onerror = (event) => event.preventDefault();
  assert.equal((await nextEvent(worker, 'error')).error.code, 'ERR_WORKER_OUT_OF_MEMORY');
}

// Buffers and the stack run out with a RangeError, after which the worker carries on.
const careful = startWorker(
  () => {
    const attempt = (action) => {
      try {
        return action();
      } catch (error) {
        return error.name;
      }
    };
    const hoard = (make) => attempt(() => Array.from({ length: 200 }, make).length);
    const megabyte = new Uint8Array(1 << 20);
    const recurse = () => recurse() + 1;
    postMessage([
      attempt(() => new ArrayBuffer(33 << 20)),
      hoard(() => megabyte.slice()),
      hoard(() => structuredClone(megabyte)),
      hoard(() => new TextEncoder().encode('x'.repeat(1 << 20))),
      attempt(recurse),
      attempt(() => new ArrayBuffer(16 << 20).byteLength),
    ]);
  },
  { resourceLimits },
);
assert.deepEqual(await nextMessage(careful), [
  'RangeError',
  'RangeError',
  'RangeError',
  'RangeError',
  'RangeError',
  16 << 20,
]);

// Limits too small for V8 to start are raised, not fatal.
const tiny = { maxOldGenerationSizeMb: 0, maxYoungGenerationSizeMb: 0, maxArrayBufferSizeMb: 0, stackSizeMb: 0 };
assert.equal(await nextMessage(startWorker(() => postMessage('started'), { resourceLimits: tiny })), 'started');
assert.throws(() => startWorker(() => {}, { resourceLimits: { stackSizeMb: -1 } }), { code: 'ERR_OUT_OF_RANGE' });

// The depth of recursion follows the stack's size.
const depthWith = (stackSizeMb) =>
  nextMessage(
    startWorker(
      () => {
        let depth = 0;
        const recurse = () => recurse(depth++) + 1;
        try {
          recurse();
        } catch {
          postMessage(depth);
        }
      },
      { resourceLimits: { stackSizeMb } },
    ),
  );
assert.ok((await depthWith(16)) > 8 * (await depthWith(0.5)));
