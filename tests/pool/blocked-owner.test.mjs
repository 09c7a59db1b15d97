// Timeouts, aborts and the replacing of workers need nothing from the owner's loop.
import assert from 'node:assert/strict';
import { Pool } from 'heddle';
import { TASKS, newCells, until } from './fixtures/setup.mjs';

await using pool = new Pool(TASKS, { size: 1 });
const outcomeOf = (...args) =>
  pool.run(...args).catch((error) => (typeof error.code === 'string' ? error.code : error.name));

function blockUntilNextTaskRuns() {
  const cells = newCells();
  pool.run('notify', [cells]);
  assert.notEqual(Atomics.wait(cells, 0, 0, 15_000), 'timed-out');
}

const polled = newCells();
const outcomes = [
  outcomeOf('spin', [newCells()], { timeout: 20 }),
  outcomeOf('quit'),
  outcomeOf('spin', [newCells()], { timeout: 20 }),
  // It returns normally, but only because its time was up.
  outcomeOf('spinUntilAborted', [polled], { timeout: 20 }),
];
blockUntilNextTaskRuns();
assert.deepEqual(await Promise.all(outcomes), ['TimeoutError', 'ERR_WORKER_EXITED', 'TimeoutError', 'TimeoutError']);

const [begun, controller] = [newCells(), new AbortController()];
const aborted = outcomeOf('spin', [begun], { signal: controller.signal });
await until(() => begun[0] === 1);
controller.abort();
blockUntilNextTaskRuns();
assert.equal(await aborted, 'ABORT_ERR');

// A task that ended in time keeps its result, however late the owner reads it.
const started = newCells();
const quick = outcomeOf('finishLater', [started, 20], { timeout: 1000 });
await until(() => started[0] === 1);
Atomics.wait(newCells(), 0, 0, 1200);
assert.equal(await quick, 'done');
