// Threads work on one map, and are terminated or run out of memory at random. What is left must be what a Map would have.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { SharedMap } from 'heddle';
import { seeded } from '../support/random.mjs';
import { sleep } from '../support/workers.mjs';
import { LOG, SUM, TICKETS, checkWhole, ownStep } from './fixtures/steps.mjs';

const ROUNDS = Number(process.env.ROUNDS ?? 12);
const { below, chance } = seeded(11);
const cells = (count) => new Int32Array(new SharedArrayBuffer(4 * count));

const map = new SharedMap();
map.set('log', { count: 0, by: {} }).set(
  'large',
  Array.from({ length: 50_000 }, (_, id) => ({ id })),
);
const cache = new SharedMap({ maxBytes: 200_000, ttl: 3 });
const tallies = cells(6);
let lastId = 0;

async function runWriter(runsOutOfMemory) {
  const [id, seed, ownSteps] = [++lastId, below(2 ** 30), cells(1)];
  const worker = new Worker(new URL('./fixtures/writer.mjs', import.meta.url), {
    workerData: { map, cache, tallies, id, seed, ownSteps, runsOutOfMemory },
    resourceLimits: runsOutOfMemory ? { maxOldGenerationSizeMb: 16, maxYoungGenerationSizeMb: 4 } : {},
  });
  if (runsOutOfMemory) {
    assert.equal((await once(worker, 'error'))[0].code, 'ERR_WORKER_OUT_OF_MEMORY');
  } else {
    await once(worker, 'message');
    await sleep(below(60));
    await worker.terminate();
  }

  // Its own keys are as its finished steps left them, in their order. The step that was under way is whole, or undone.
  const [model, random] = [new Map(), seeded(seed + 1)];
  for (let step = 0; step < ownSteps[0]; step++) ownStep(model, id, random, step);
  const actual = [...map.keys()].filter((key) => key.startsWith(`${id} `)).map((key) => [key, map.get(key)]);
  try {
    assert.deepEqual(actual, [...model]);
  } catch {
    ownStep(model, id, random, ownSteps[0]);
    assert.deepEqual(actual, [...model]);
  }
  for (const [key] of actual) assert.ok(map.delete(key));
}

await Promise.all(
  [0, 1, 2, 3].map(async (lane) => {
    for (let round = 0; round < ROUNDS; round++) await runWriter(lane === 0 && (round === 0 || chance(0.3)));
  }),
);

const { count, by } = map.get('log');
for (const [index, total] of [
  [TICKETS, map.get('tickets')],
  [SUM, map.get('sum')],
  [LOG, count],
]) {
  const [begun, returned] = tallies.subarray(index);
  assert.ok(returned > 100 && returned <= total && total <= begun, `${returned} <= ${total} <= ${begun}`);
}
assert.equal(
  Object.values(by).reduce((a, b) => a + b),
  count,
);
assert.equal(map.size, 4);
cache.forEach(checkWhole);

// These take every lock, and need all of the cache's room.
map.clear();
assert.ok(cache.set('all', new Uint8Array(199_600)).size <= 1);
