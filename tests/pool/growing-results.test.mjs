// Results that grow after the batches have been sized do not pile up, and change nothing else.
import assert from 'node:assert/strict';
import { Pool } from 'heddle';
import { collectUntil, sleep } from '../support/workers.mjs';
import { newCells, range } from './fixtures/setup.mjs';

const TASKS = new URL('./fixtures/growing-tasks.mjs', import.meta.url);
const [COUNT, SMALL, LARGE] = [4150, 4000, 2 << 20];

function itemsOf(bytesOf, kinds = {}) {
  const cells = newCells(COUNT + 1);
  return [range(COUNT).map((n) => ({ n, bytes: bytesOf(n), cells, kind: kinds[n] })), cells];
}
const suddenly = (n) => (n < SMALL ? 0 : LARGE);
const inBursts = (n) => (n % 500 > 490 ? LARGE : 0);

await using pool = new Pool(TASKS, { size: 2 });
assert.throws(() => structuredClone(pool), { name: 'DataCloneError' });

for (const ordered of [true, false]) {
  for (const bytesOf of [suddenly, inBursts]) {
    const [items, cells] = itemsOf(bytesOf);
    const seen = [];
    let [large, progress] = [0];
    for await (const { n, payload } of pool.map('grow', items, { ordered, onProgress: (now) => (progress = now) })) {
      seen.push(n);
      assert.equal(payload.byteLength, bytesOf(n));
      if (payload.byteLength > 0 && large++ === 0) await sleep(200);
      assert.ok(cells[0] - large < 80, `${cells[0] - large} large results wait`);
    }
    assert.deepEqual(ordered ? seen : seen.sort((a, b) => a - b), range(COUNT));
    assert.ok(cells.subarray(1).every((runs) => runs === 1));
    assert.deepEqual(progress, { completed: COUNT, started: COUNT, total: COUNT });
  }
}

// A failure comes after all the results before it, also those of items that were handed back.
for (const [kind, error] of Object.entries({ throws: RangeError, exits: { code: 'ERR_WORKER_EXITED' } })) {
  let next = 0;
  await assert.rejects(async () => {
    for await (const { n } of pool.map('grow', itemsOf(suddenly, { [SMALL + 40]: kind })[0])) assert.equal(n, next++);
  }, error);
  assert.equal(next, SMALL + 40);
}

// A long-lived signal does not keep a map that was dropped half way.
const { signal } = new AbortController();
let isCollected = false;
globalThis.registry = new FinalizationRegistry(() => (isCollected = true));
async function dropMap() {
  const [items] = itemsOf(() => 0);
  await pool.map('grow', items, { signal }).next();
  globalThis.registry.register(items, 0);
}
await dropMap();
await collectUntil(() => isCollected);
assert.ok(!signal.aborted);

// What was handed back does not hold up closing, and leaves no gap in the results.
let next = 0;
await assert.rejects(
  async () => {
    for await (const { n } of pool.map('grow', itemsOf(suddenly)[0])) {
      assert.equal(n, next++);
      if (n === SMALL) await pool.close();
    }
  },
  { code: 'ERR_POOL_CLOSED' },
);
