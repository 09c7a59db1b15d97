import assert from 'node:assert/strict';
import { Pool } from 'heddle';
import { PARALLEL_TASKS, newCells, range } from './fixtures/setup.mjs';

assert.throws(() => new Pool(PARALLEL_TASKS, { concurrency: 0 }), { code: 'ERR_OUT_OF_RANGE' });

for (const concurrency of [1, 5]) {
  await using pool = new Pool(PARALLEL_TASKS, { size: 1, concurrency });
  assert.equal(Math.max(...(await Promise.all(range(20).map(() => pool.run('overlap', [2]))))), concurrency);
  assert.equal(Math.max(...(await Array.fromAsync(pool.map('overlap', Array(20).fill(1))))), concurrency);
}

{
  // Every place can be filled, by `run` and by `map`.
  await using pool = new Pool(PARALLEL_TASKS, { size: 2, concurrency: 8, maxQueue: 0 });
  const meeting = (count) => Array(count).fill({ cells: newCells(), count });
  await Promise.all(meeting(16).map((item) => pool.run('gather', [item])));
  await Array.fromAsync(pool.map('gather', meeting(16)));
}

await using pool = new Pool(PARALLEL_TASKS, { size: 1, concurrency: 4 });
const worker = await pool.run('who');

// Each task has its own `task`, and a task that overruns costs the others nothing.
const others = [250, 10, 130].map((ms) => pool.run('ownSignal', [ms]));
await assert.rejects(pool.run('hang', [], { timeout: 5 }), { name: 'TimeoutError' });
assert.deepEqual(
  await Promise.all(others),
  [250, 10, 130].map((ms) => [true, Uint8Array.of(ms)]),
);
// Its worker is replaced once it has nothing else.
while ((await pool.run('who')) === worker) await new Promise((resolve) => setTimeout(resolve, 20));

// A worker that is lost takes all its tasks with it, and no others.
const codes = (calls) => Promise.all(calls.map((call) => call.catch((error) => `${error.name} ${error.code}`)));
const exited = 'Error ERR_WORKER_EXITED';
assert.deepEqual(await codes([pool.run('hang'), pool.run('quit'), pool.run('same', [1])]), [exited, exited, 1]);
assert.deepEqual(await codes([pool.run('hang'), pool.run('spin', [], { timeout: 5 }), pool.run('same', [1])]), [
  exited,
  'TimeoutError 23',
  1,
]);
