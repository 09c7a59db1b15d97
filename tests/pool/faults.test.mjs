// A task that is cancelled, hangs or dies costs at most its own worker. The others each run exactly once.
import assert from 'node:assert/strict';
import { Pool } from 'heddle';
import { seeded } from '../support/random.mjs';
import { TASKS, newCells, range, until } from './fixtures/setup.mjs';

await using pool = new Pool(TASKS, { size: 1, resourceLimits: { maxOldGenerationSizeMb: 16 } });

async function amongOthers(start, expected) {
  const runs = newCells(20);
  await Promise.all([assert.rejects(start(), expected), ...range(20).map((i) => pool.run('count', [runs, i]))]);
  assert.deepEqual([...runs], range(20).fill(1));
}

async function abortOnceBegun(name, cells) {
  const controller = new AbortController();
  until(() => cells[0] === 1).then(() => controller.abort('enough'));
  return pool.run(name, [cells], { signal: controller.signal });
}

await amongOthers(() => pool.run('spin', [newCells()], { timeout: 10 }), { name: 'TimeoutError' });
await amongOthers(() => abortOnceBegun('spin', newCells()), { name: 'AbortError', cause: 'enough' });
await amongOthers(() => pool.run('hoard'), { code: 'ERR_WORKER_OUT_OF_MEMORY' });
await amongOthers(() => pool.run('quit'), { code: 'ERR_WORKER_EXITED' });
await amongOthers(() => pool.run('crashLater'), { name: 'RangeError', message: 'stray' });
for (const name of ['spinUntilAborted', 'waitUntilAborted']) {
  const cells = newCells();
  await amongOthers(() => abortOnceBegun(name, cells), { name: 'AbortError' });
  assert.equal(cells[1], 1, `${name} did not see its signal`);
}

// A task that is aborted in the queue never runs.
const [gate, runs] = [newCells(), newCells()];
const controller = new AbortController();
const [first, second] = [
  pool.run('spinUntilReleased', [gate]),
  pool.run('count', [runs], { signal: controller.signal }),
];
controller.abort();
await assert.rejects(second, { name: 'AbortError' });
Atomics.store(gate, 1, 1);
await first;
assert.equal(await pool.run('count', [runs]), 0);

// Aborts that race with workers taking the same tasks.
await using busy = new Pool(TASKS, { size: 3 });
const { chance } = seeded(4);
const counts = newCells(3000);
const outcomes = [];
for (const i of range(3000)) {
  const racer = new AbortController();
  outcomes.push(
    busy.run('count', [counts, i], { signal: racer.signal }).then(
      () => 'ran',
      (error) => error.name,
    ),
  );
  if (chance(0.3)) racer.abort();
}
(await Promise.all(outcomes)).forEach((outcome, i) =>
  assert.ok(outcome === 'ran' ? counts[i] === 1 : outcome === 'AbortError' && counts[i] <= 1),
);
