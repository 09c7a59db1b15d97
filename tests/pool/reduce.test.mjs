// However items are batched and shared out, the outcome is that of one loop.
import assert from 'node:assert/strict';
import { Pool } from 'heddle';
import { PARALLEL_TASKS, newCells, range, until } from './fixtures/setup.mjs';

const itemsOf = (count, faults = {}) => range(count).map((n) => ({ key: (n * n) % 37, fault: faults[n] }));
const plain = (items) => new Map([...Map.groupBy(items, ({ key }) => key)].map(([key, all]) => [key, all.length]));
const options = { initial: new Map(), merge: 'mergeCounts' };

for (const shape of [{ size: 1 }, { size: 5, maxQueue: 3 }, { size: 2, concurrency: 6 }]) {
  await using pool = new Pool(PARALLEL_TASKS, shape);
  for (const count of [0, 1, 7, 30_000])
    assert.deepEqual(await pool.reduce('tally', itemsOf(count), options), plain(itemsOf(count)));
  assert.deepEqual(await pool.reduce('tallyLater', itemsOf(100), options), plain(itemsOf(100)));
  assert.equal(options.initial.size, 0);

  // A source may reuse its object, or come from the same pool.
  function* reusing() {
    for (const item = { key: 0 }; item.key < 5000; item.key++) yield item;
  }
  assert.equal((await pool.reduce('tally', reusing(), options)).size, 5000);
  assert.equal(await pool.reduce('add', pool.map('same', range(3000)), { initial: 0, merge: 'add' }), 4_498_500);

  // The error is that of the first item to fail, and the source is closed.
  let isClosed = false;
  function* faulty(faults) {
    try {
      yield* range(1e5)
        .values()
        .map((key) => ({ key, fault: faults[key] }));
    } finally {
      isClosed = true;
    }
  }
  await assert.rejects(pool.reduce('tally', faulty({ 2500: 'throw', 2501: 'throw', 2600: 'throw' }), options), {
    message: 'at 2500',
  });
  assert.ok(isClosed);
  await assert.rejects(pool.reduce('tally', faulty({ 2500: 'exit' }), options), { code: 'ERR_WORKER_EXITED' });
  await assert.rejects(pool.reduce('tally', faulty({ 2500: () => {} }), options), { name: 'DataCloneError' });
  await assert.rejects(pool.reduce('tally', faulty({ 9: 'spin' }), { ...options, timeout: 200 }), {
    name: 'TimeoutError',
  });
  await assert.rejects(pool.reduce('tally', faulty({ 9: 'spin' }), { ...options, signal: AbortSignal.timeout(20) }), {
    name: 'AbortError',
  });
  await assert.rejects(pool.reduce('tally', itemsOf(1), { ...options, merge: 'absent' }), {
    code: 'ERR_POOL_UNKNOWN_TASK',
  });
  await assert.rejects(pool.reduce('tally', itemsOf(1), { initial: 0 }), /options.merge/);
  await assert.rejects(pool.reduce('tally', 5, options), /items/);
  await until(() => pool.pending === 0);
}

await using pool = new Pool(PARALLEL_TASKS, { size: 2 });

// Calls that overlap keep their totals apart.
const sums = await Promise.all(
  range(20).map((n) => pool.reduce((sum, item) => sum + item, Array(2000).fill(n), { initial: 0, merge: 'add' })),
);
assert.deepEqual(
  sums,
  range(20).map((n) => n * 2000),
);

// A total that is lost between two items never gives a result that is too small.
const folded = newCells();
async function* interrupted() {
  yield folded;
  await until(() => folded[0] === 1);
  await pool.broadcast('quit').catch(() => {});
  yield folded;
}
const counting = (count, cells) => (Atomics.add(cells, 0, 1), count + 1);
await assert.rejects(pool.reduce(counting, interrupted(), { initial: 0, merge: 'add' }), /its total was lost/);

// A pool that is closed finishes it, and one that is terminated does not wait for its source.
const last = pool.reduce('tally', itemsOf(9000), options);
await pool.close();
assert.deepEqual(await last, plain(itemsOf(9000)));
const doomed = new Pool(PARALLEL_TASKS, { size: 1 });
const stuck = doomed.reduce('tally', new ReadableStream(), options);
await Promise.all([assert.rejects(stuck, { code: 'ERR_POOL_CLOSED' }), doomed.terminate()]);

// Slips that would otherwise give NaN or undefined, or fail only when several workers have a total.
{
  await using pool = new Pool({ size: 2 });
  const append = (list, item) => [...list, item];
  function forgetful(list, item) {
    list.push(item);
  }
  const unreturned = { code: 'ERR_INVALID_RETURN_VALUE', message: /forgetful\(\) returned undefined/ };
  await assert.rejects(pool.reduce(append, [1], { merge: append }), /options\.initial is required/);
  await assert.rejects(pool.reduce(forgetful, [1], { initial: [], merge: append }), unreturned);
  await assert.rejects(
    pool.reduce(async () => {}, [1], { initial: [], merge: append }),
    /returned undefined/,
  );
  function meet(list, cells) {
    Atomics.add(cells, 0, 1);
    while (Atomics.load(cells, 0) < 2);
    return list;
  }
  await assert.rejects(pool.reduce(meet, Array(2).fill(newCells()), { initial: [], merge: forgetful }), unreturned);
  assert.equal(await pool.reduce((found) => found, [1], { initial: undefined, merge: (a, b) => a ?? b }), undefined);
}
