// A stream gives what a loop over the generator would.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool, task } from 'heddle';
import { collectUntil } from '../support/workers.mjs';
import { PARALLEL_TASKS, newCells, range, until } from './fixtures/setup.mjs';

const pool = new Pool(PARALLEL_TASKS, { size: 1 });

for (const count of [0, 1, 128, 256, 5000])
  assert.deepEqual(await Array.fromAsync(pool.stream('countUp', [newCells(), count])), range(count));
assert.deepEqual(await pool.stream('countUp', [newCells(), 0]).next(), { done: true, value: 'done' });
assert.deepEqual(await Array.fromAsync(pool.stream(async () => new Set([1, Promise.resolve(2)]))), [1, 2]);
await assert.rejects(pool.stream('add', [1, 2]).next(), { code: 'ERR_INVALID_RETURN_VALUE' });

async function* reusing() {
  for (const item = { n: 0 }; item.n < 3; item.n++) {
    const { buffer } = (item.bytes = Uint8Array.of(item.n));
    task.transfer(buffer);
    yield item;
    if (!buffer.detached) throw new Error('It was copied');
  }
}
assert.deepEqual(
  await Array.fromAsync(pool.stream(reusing)),
  range(3).map((n) => ({ n, bytes: Uint8Array.of(n) })),
);

// A failure comes after the values before it.
for (const [fault, expected, options] of [
  ['throw', { message: 'at 700' }],
  ['bad value', { name: 'DataCloneError' }],
  ['exit', { code: 'ERR_WORKER_EXITED' }],
  ['spin', { name: 'TimeoutError' }, { timeout: 500 }],
]) {
  const [cells, seen] = [newCells(), []];
  await assert.rejects(async () => {
    for await (const n of pool.stream('countUp', [cells, 700, fault], options)) seen.push(n);
  }, expected);
  assert.deepEqual(seen, range(700));
  assert.equal(cells[1], +['throw', 'bad value'].includes(fault));
}

// It pauses while the loop is behind, and other tasks run meanwhile. It is closed by the time that the loop is left.
const [worker, cells] = [await pool.run('who'), newCells()];
for await (const n of pool.stream('countUp', [cells])) {
  assert.equal(await pool.run('same', [n]), n);
  assert.ok(cells[0] <= n + 256);
  if (n === 600) break;
}
assert.deepEqual([cells[1], await pool.run('who'), pool.pending], [1, worker, 0]);

const made = newCells();
const large = pool.stream(
  function* (cells) {
    for (;;) yield new Uint8Array(1 << 20).fill(Atomics.add(cells, 0, 1));
  },
  [made],
);
await large.next();
await sleep(30);
assert.ok(made[0] <= 2);
await large.return();

function* failsToClose() {
  try {
    for (;;) yield 1;
  } finally {
    JSON.parse('{');
  }
}
await assert.rejects(async () => {
  for await (const one of pool.stream(failsToClose)) if (one) break;
}, SyntaxError);

// One that is waiting hears through its signal. One that does not listen loses its worker.
async function* waits(listens) {
  yield 1;
  await new Promise((resolve) => listens && task.signal.addEventListener('abort', resolve));
}
for await (const one of pool.stream(waits, [true])) if (one) break;
assert.equal(await pool.run('who'), worker);
for await (const one of pool.stream(waits, [false])) if (one) break;
assert.notEqual(await pool.run('who'), worker);

const [aborted, controller] = [newCells(), new AbortController()];
await assert.rejects(
  async () => {
    for await (const n of pool.stream('countUp', [aborted], { signal: controller.signal }))
      controller.abort(assert.equal(n, 0));
  },
  { name: 'AbortError' },
);
await until(() => aborted[1] === 1);

// One whose iterator is dropped is closed.
const forgotten = newCells();
await (() => pool.stream('countUp', [forgotten]).next())();
await collectUntil(() => forgotten[1] === 1 && pool.pending === 0);

// A stream that nobody reads holds up neither its pool's closing nor the end of the process.
const dropped = pool.stream('countUp', [newCells()]);
await dropped.next();
await pool.close();
await assert.rejects(Array.fromAsync(dropped), { code: 'ERR_POOL_CLOSED' });
await new Pool(PARALLEL_TASKS, { size: 1 }).stream('countUp', [newCells()]).next();
