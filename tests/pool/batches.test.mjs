// A map's batches are bounded, hold up nothing, and wait their turn for room.
import assert from 'node:assert/strict';
import { Pool } from 'heddle';
import { TASKS, newCells, range } from './fixtures/setup.mjs';

{
  await using pool = new Pool(TASKS, { size: 1, resourceLimits: { maxArrayBufferSizeMb: 64 } });
  let [pulled, taken] = [0, 0];
  function* chunks() {
    for (; pulled < 600; pulled++) {
      assert.ok(pulled - taken < 100, `${pulled - taken} large items are under way`);
      yield new Uint8Array(256 << 10).fill(1);
    }
  }
  for await (const byte of pool.map('firstByte', chunks())) taken += byte;
  assert.equal(taken, 600);

  // Large results keep batches small too, even when they take no time to make or to send.
  const onProgress = ({ started, completed }) => assert.ok(started - completed < 20);
  for await (const buffer of pool.map('allocate', range(200).fill(1 << 20), { onProgress }))
    assert.equal(buffer.byteLength, 1 << 20);
}

// Another worker takes the rest of a batch whose item is stuck.
{
  await using pool = new Pool(TASKS, { size: 2 });
  const cells = newCells();
  const items = range(3000).fill({}).with(2500, { cells, role: 'waits' }).with(2501, { cells, role: 'comes' });
  assert.ok((await Array.fromAsync(pool.map('meet', items))).every(Boolean));
}

await using pool = new Pool(TASKS, { size: 2, maxQueue: 2 });

// A map that waits for room is woken in its turn, and not by every task that ends. Each waking reads its signal.
let looks = 0;
const { signal } = new AbortController();
Object.defineProperty(signal, 'aborted', { get: () => ++looks < 0 });
const all = await Promise.all(range(1000).map((n) => Array.fromAsync(pool.map('same', [n, n, n], { signal }))));
assert.deepEqual(
  all,
  range(1000).map((n) => [n, n, n]),
);
assert.ok(looks > 0 && looks < 200_000, `${looks} looks`);

// One that leaves the line passes its turn on.
const controllers = range(60).map(() => new AbortController());
const maps = controllers.map((controller) =>
  Array.fromAsync(pool.map('echoLater', [1], { signal: controller.signal })),
);
controllers.forEach((controller, i) => i % 2 && controller.abort());
assert.deepEqual(
  (await Promise.allSettled(maps)).map(({ value, reason }) => value ?? reason.name),
  range(60).map((i) => (i % 2 ? 'AbortError' : [1])),
);

// Those still in line hear that the pool has closed.
const late = range(20).map(() => Array.fromAsync(pool.map('echoLater', [1])).catch((error) => error.code));
await pool.close();
assert.equal((await Promise.all(late)).at(-1), 'ERR_POOL_CLOSED');

const unknown = { code: 'ERR_INVALID_ARG_VALUE', message: /is unknown/ };
assert.throws(() => new Pool(TASKS, { maxThreads: 2 }), unknown);
assert.throws(() => new Pool(TASKS, { resourceLimits: { maxHeapMb: 2 } }), unknown);
assert.throws(() => pool.map('same', [], { order: false }), unknown);
await assert.rejects(new Pool(TASKS, { size: 1 }).run('same', [], { transferList: [] }), unknown);
