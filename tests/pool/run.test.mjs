import assert from 'node:assert/strict';
import { Pool, task } from 'heddle';
import { TASKS, newCells, range, until } from './fixtures/setup.mjs';

// It is never closed, and the process must end all the same.
const pool = new Pool(TASKS, { size: 2 });
assert.deepEqual(await Promise.all([pool.run('add', [1, 2]), pool.run('echoLater', [new Set([1])])]), [
  3,
  new Set([1]),
]);

await assert.rejects(pool.run('failOn', [700]), (error) => {
  assert.deepEqual([error instanceof TypeError, error.code, error.cause.message], [true, 'E_BAD', 'why']);
  return /at failOn .*tasks\.mjs/.test(error.stack);
});
await assert.rejects(pool.run('absent'), { code: 'ERR_POOL_UNKNOWN_TASK' });
await assert.rejects(pool.run('add', [() => {}]), { name: 'DataCloneError' });
await assert.rejects(pool.run('unclonable'), { name: 'DataCloneError' });
assert.throws(() => task.signal, { code: 'ERR_NOT_IN_TASK' });

// A long task holds up no others, and dispatch goes on while the owner is blocked.
const [gate, counter] = [newCells(), newCells()];
const long = pool.run('spinUntilReleased', [gate]);
const short = range(200).map(() => pool.run('count', [counter]));
while (Atomics.load(counter, 0) < 200);
Atomics.store(gate, 1, 1);
await Promise.all([long, ...short]);

{
  await using single = new Pool(TASKS, { size: 1, maxQueue: 2 });
  const bytes = Uint8Array.of(1, 2);
  assert.deepEqual(
    [await single.run('invert', [bytes], { transfer: [bytes.buffer] }), bytes.length],
    [Uint8Array.of(254, 253), 0],
  );
  assert.equal(await single.run('lastResultLength'), 0);

  const accepted = range(3).map((n) => single.run('echoLater', [n]));
  await assert.rejects(single.run('add'), { code: 'ERR_POOL_QUEUE_FULL' });
  const closing = single.close();
  await assert.rejects(single.run('add'), { code: 'ERR_POOL_CLOSED' });
  await closing;
  assert.deepEqual(await Promise.all(accepted), [0, 1, 2]);
}

const doomed = new Pool(TASKS, { size: 1 });
const begun = newCells();
const stuck = assert.rejects(doomed.run('spin', [begun]), { code: 'ERR_POOL_CLOSED' });
await until(() => begun[0] === 1);
await Promise.all([doomed.terminate(), stuck]);

const broken = new Pool('data:text/javascript,throw new RangeError("at load")');
for (let i = 0; i < 2; i++) await assert.rejects(broken.run('any'), { name: 'RangeError', message: 'at load' });
await assert.rejects(new Pool('./absent.mjs').run('any'), /absent\.mjs/);
