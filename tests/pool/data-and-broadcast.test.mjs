import assert from 'node:assert/strict';
import { Pool, task } from 'heddle';
import { PARALLEL_TASKS, newCells, until } from './fixtures/setup.mjs';

assert.throws(() => task.data, { code: 'ERR_NOT_IN_TASK' });
assert.throws(() => new Pool(PARALLEL_TASKS, { data: () => {} }), { name: 'DataCloneError' });

// The data is what it was when the pool was made, also for a replacement.
const data = { table: new Map([[1, 'a']]), bytes: new Uint8Array(100_000).fill(7), blob: new Blob(['b']) };
const expected = Array(3).fill([structuredClone(data), true]);
await using pool = new Pool(PARALLEL_TASKS, { size: 3, data });
data.table.clear();
assert.deepEqual(await pool.broadcast('data'), expected);
const before = await pool.broadcast('who');
assert.equal(new Set(before).size, 3);
await assert.rejects(pool.broadcast('quit'), { code: 'ERR_WORKER_EXITED' });
assert.deepEqual(await pool.broadcast('data'), expected);
assert.equal(new Set([...before, ...(await pool.broadcast('who'))]).size, 6);

// It waits for a worker that is busy, and no other takes that one's turn.
const gate = newCells();
const busy = pool.run((cells) => void (Atomics.store(cells, 1, 1), Atomics.wait(cells, 0, 0)), [gate]);
await until(() => gate[1] === 1);
const runs = newCells();
const everywhere = pool.broadcast((cells) => Atomics.add(cells, 0, 1), [runs]);
await until(() => runs[0] === 2);
assert.equal(await pool.run('same', [1]), 1);
assert.equal(runs[0], 2);
Atomics.store(gate, 0, 1);
Atomics.notify(gate, 0);
await busy;
assert.deepEqual((await everywhere).sort(), [0, 1, 2]);

await assert.rejects(pool.broadcast('misbehave', ['throw', 1]), { name: 'RangeError', message: 'at 1' });
await assert.rejects(pool.broadcast('spin', [], { timeout: 10 }), { name: 'TimeoutError' });
await assert.rejects(pool.broadcast('absent'), { code: 'ERR_POOL_UNKNOWN_TASK' });
await assert.rejects(pool.broadcast('same', [], { transfer: [] }), /options.transfer is unknown/);

const [cells, controller] = [newCells(), new AbortController()];
const aborted = pool.broadcast('waitUntilAborted', [cells], { signal: controller.signal });
await until(() => cells[0] === 3);
controller.abort();
await assert.rejects(aborted, { name: 'AbortError' });
await until(() => cells[1] === 3);
assert.equal(pool.pending, 0);
