// However a pool is misused, each task settles.
import assert from 'node:assert/strict';
import { Pool } from 'heddle';

const tasks = 'data:text/javascript,export const same = (x) => x, odd = (x) => (x === 500 ? () => {} : x);';
await using pool = new Pool(tasks, { size: 2 });
assert.equal(await pool.run('same', [1], null), 1);

// Getters run while the arguments are cloned.
const controller = new AbortController();
await assert.rejects(
  pool.run(
    'same',
    [
      {
        get a() {
          return controller.abort();
        },
      },
    ],
    { signal: controller.signal },
  ),
  { name: 'AbortError' },
);
const doomed = new Pool(tasks, { size: 1 });
await assert.rejects(
  doomed.run('same', [
    {
      get a() {
        return void doomed.terminate();
      },
    },
  ]),
  { code: 'ERR_POOL_CLOSED' },
);

// A result that cannot be cloned fails its own item, and not those batched before it.
const before = [];
await assert.rejects(
  async () => {
    for await (const result of pool.map('odd', Array(1000).keys())) before.push(result);
  },
  { name: 'DataCloneError' },
);
assert.equal(before.length, 500);

// Maps that share a pool all finish, also when they must wait for room.
for (const [maxQueue, count] of [
  [Infinity, 5000],
  [0, 20],
]) {
  await using shared = new Pool(tasks, { size: 2, maxQueue });
  const results = await Promise.all(
    Array.from({ length: count }, (_, i) => Array.fromAsync(shared.map('same', [i, i]))),
  );
  assert.ok(results.every((pair, i) => `${pair}` === `${i},${i}`));
}

// A module that exports `then` is not taken for a promise.
await using thenable = new Pool('data:text/javascript,export const then = (x) => x + 1', { size: 1 });
assert.equal(await thenable.run('then', [1]), 2);
