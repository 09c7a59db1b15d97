// However a range is split, the outcome is that of one loop.
import assert from 'node:assert/strict';
import { Pool } from 'heddle';
import { seeded } from '../support/random.mjs';
import { PARALLEL_TASKS, newCells, range, until } from './fixtures/setup.mjs';

const { below } = seeded(19);

for (const size of [1, 3]) {
  await using pool = new Pool(PARALLEL_TASKS, { size });
  for (const length of [0, 1, 2, 5, 1000, 100_001]) {
    const visits = newCells(length);
    assert.deepEqual(await pool.forRange('visit', 0, length, { args: [visits] }), []);
    assert.ok(visits.every((count) => count === 1));
  }

  // Results come in order, and each is copied when it is returned.
  const pieces = await pool.forRange(async (start, end, reused) => Object.assign(reused, { start, end }), -500, 500, {
    args: [{}],
  });
  assert.deepEqual([...pieces.map(({ start }) => start), 500], [-500, ...pieces.map(({ end }) => end)]);
  const huge = await pool.forRange((start, end) => end - start, 0, Number.MAX_SAFE_INTEGER);
  assert.equal(
    huge.reduce((a, b) => a + b),
    Number.MAX_SAFE_INTEGER,
  );

  // The error is the first in the range. All before it has been done, and nothing is done after the call has ended.
  for (let round = 0; round < 30; round++) {
    const [visits, places] = [newCells(5000), range(3).map(() => below(5000))];
    const [first, faults] = [Math.min(...places), Object.fromEntries(places.map((place) => [place, 'throw']))];
    await assert.rejects(pool.forRange('visit', 0, 5000, { args: [visits, faults] }), { message: `at ${first}` });
    const seen = [...visits];
    await pool.broadcast('who');
    assert.deepEqual([...visits], seen);
    assert.ok(seen.every((count, i) => (i < first ? count === 1 : count <= 1)));
  }

  const failing = (kind, options) =>
    pool.forRange('visit', 0, 900, { args: [newCells(900), { 400: kind }], ...options });
  await assert.rejects(failing('exit'), { code: 'ERR_WORKER_EXITED' });
  await assert.rejects(failing('spin', { timeout: 50 }), { name: 'TimeoutError' });
  await assert.rejects(failing('spin', { signal: AbortSignal.timeout(20) }), { name: 'AbortError' });
  await assert.rejects(
    pool.forRange(() => () => {}, 0, 9),
    { name: 'DataCloneError' },
  );
  await assert.rejects(pool.forRange('absent', 0, 9), { code: 'ERR_POOL_UNKNOWN_TASK' });
  await assert.rejects(pool.forRange('visit', 0, 1.5), { code: 'ERR_OUT_OF_RANGE' });
  assert.deepEqual(await pool.forRange('spin', 5, 2), []);
}

await using pool = new Pool({ size: 2 });

// While one worker is held up, the other does nearly all the rest.
const done = newCells();
function holdUpAtZero(start, end, cells) {
  Atomics.add(cells, 0, end - start);
  if (start === 0) while (Atomics.load(cells, 0) < 10_000);
}
await pool.forRange(holdUpAtZero, 0, 10_000, { args: [done] });

// It does not wait for a worker that has another task.
const gate = newCells();
const busy = pool.run(
  (cells) => {
    for (Atomics.store(cells, 1, 1); Atomics.load(cells, 0) === 0;);
  },
  [gate],
);
await until(() => gate[1] === 1);
assert.equal(
  (await pool.forRange((start, end) => end - start, 0, 99)).reduce((a, b) => a + b),
  99,
);
Atomics.store(gate, 0, 1);
await busy;
