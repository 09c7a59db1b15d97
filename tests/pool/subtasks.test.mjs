// A task can await subtasks on its own pool.
import assert from 'node:assert/strict';
import { Pool, task } from 'heddle';
import { PARALLEL_TASKS, newCells, range, until } from './fixtures/setup.mjs';

for (const shape of [{ size: 1 }, { size: 3 }, { size: 2, concurrency: 3 }]) {
  await using pool = new Pool(PARALLEL_TASKS, shape);
  assert.equal(await pool.run('descend', [3000]), 3000);
  assert.deepEqual(await Array.fromAsync(pool.map('fibonacci', [15, 1, 12, 13, 14])), [610, 1, 144, 233, 377]);

  assert.deepEqual(await pool.run('relayAll', ['map', 'descend', range(40)]), range(40));
  assert.deepEqual(await pool.run('relayAll', ['map', 'same', range(5000)]), range(5000));
  assert.deepEqual(await pool.run('relayAll', ['stream', 'countUp', [newCells(), 900]]), range(900));
  assert.equal(await pool.run('relay', ['reduce', 'add', range(3000), { initial: 0, merge: 'add' }]), 4_498_500);
  assert.deepEqual(
    await pool.broadcast('relay', ['broadcast', 'who']),
    Array(shape.size).fill(await pool.broadcast('who')),
  );
  const visits = newCells(500);
  await pool.run('relay', ['forRange', 'visit', 0, 500, { args: [visits] }]);
  assert.deepEqual([...visits], Array(500).fill(1));
  const megabytes = async () =>
    (await Array.fromAsync(task.pool.map((n) => new Uint8Array(n < 200 ? 1 : 1 << 20), Array(240).keys()))).length;
  assert.equal(await pool.run(megabytes), 240);

  await assert.rejects(pool.run('relay', ['run', 'misbehave', ['throw', 4]]), { name: 'RangeError', message: 'at 4' });
  await assert.rejects(pool.run('relay', ['run', 'quit']), { code: 'ERR_WORKER_EXITED' });

  // A task that is aborted takes its subtasks with it, at every depth.
  const [cells, controller] = [newCells(), new AbortController()];
  const aborted = pool.run('relay', ['run', 'relay', ['run', 'waitUntilAborted', [cells]]], {
    signal: controller.signal,
  });
  await until(() => cells[0] === 1);
  controller.abort();
  await assert.rejects(aborted, { name: 'AbortError' });
  await until(() => cells[1] === 1);
}

await using pool = new Pool(PARALLEL_TASKS, { size: 1 });
const worker = await pool.run('who');

// A task that waits lends its place to subtasks only.
const order = newCells();
const stamping = async (cells) => [
  Atomics.add(cells, 0, 1),
  await task.pool.run('overlap', [2]),
  Atomics.add(cells, 0, 1),
];
assert.deepEqual(await Promise.all(range(3).map(() => pool.run(stamping, [order]))), [
  [0, 1, 1],
  [2, 1, 3],
  [4, 1, 5],
]);

// A tree is worked through depth first, so that few of its tasks are half done at any time.
async function branch(depth, cells) {
  cells[1] = Math.max(cells[1], ++cells[0]);
  if (depth > 0) await Promise.all([0, 1].map(() => task.pool.run(branch, [depth - 1, cells])));
  cells[0]--;
}
const halfDone = newCells();
await pool.run(branch, [11, halfDone]);
assert.equal(halfDone[1], 12);

// One that returns waits for what it has left behind, and one that fails cancels that.
const left = newCells();
await pool.run((cells) => void task.pool.run('visit', [0, 1, cells]), [left]);
assert.equal(left[0], 1);
function failEarly(cells) {
  task.pool.run('visit', [0, 1, cells]);
  globalThis.stale = task.pool;
  throw new Error('early');
}
await assert.rejects(pool.run(failEarly, [left]), { message: 'early' });
await assert.rejects(
  pool.run(() => globalThis.stale.run('who')),
  { name: 'AbortError' },
);
assert.deepEqual([await pool.run('who'), left[0]], [worker, 1]);

// A subtask that overruns fails alone, and does not keep the next from running.
const recovering = async () => [
  await task.pool.run('outcomeOf', ['hang', [], { timeout: 5 }]),
  await task.pool.run('overlap', [250]),
];
assert.deepEqual(await pool.run(recovering), ['TimeoutError', 1]);

// The owner's loop has no part in it.
const signal = newCells();
pool.run(
  async (cells) => (Atomics.store(cells, 0, await task.pool.run('fibonacci', [10])), Atomics.notify(cells, 0)),
  [signal],
);
Atomics.wait(signal, 0, 0, 15_000);
assert.equal(signal[0], 55);

// The subtasks of a worker that is lost are cancelled, and a subtask that is lost rejects.
await using pair = new Pool(PARALLEL_TASKS, { size: 2 });
const orphan = newCells();
function abandon(cells) {
  task.pool.run('waitUntilAborted', [cells]);
  while (Atomics.load(cells, 0) === 0);
  process.exit(1);
}
await assert.rejects(pair.run(abandon, [orphan]), { code: 'ERR_WORKER_EXITED' });
await until(() => orphan[1] === 1);
function loseOne(cells) {
  const lost = task.pool.run((cells) => process.exit(Atomics.store(cells, 0, 1)), [cells]);
  while (Atomics.load(cells, 0) === 0);
  return lost.catch((error) => error.code);
}
assert.equal(await pair.run(loseOne, [newCells()]), 'ERR_WORKER_EXITED');
