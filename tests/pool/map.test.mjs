import assert from 'node:assert/strict';
import { Pool } from 'heddle';
import { sleep } from '../support/workers.mjs';
import { TASKS, newCells, range } from './fixtures/setup.mjs';

await using pool = new Pool(TASKS, { size: 2, maxQueue: 1 });
const collect = (...args) => Array.fromAsync(pool.map(...args));

let progress;
assert.deepEqual(
  await collect('double', range(20_000), {
    onProgress: (latest) => {
      progress = latest;
    },
  }),
  range(20_000).map((n) => n * 2),
);
assert.deepEqual(progress, { completed: 20_000, started: 20_000, total: 20_000 });
assert.deepEqual(await collect('double', []), []);
assert.deepEqual(await collect('slowFirst', range(50)), range(50));
assert.deepEqual(
  (await collect('slowFirst', range(50), { ordered: false })).sort((a, b) => a - b),
  range(50),
);
assert.deepEqual(
  await Promise.all([collect('double', [1, 2]), collect('double', new Set([3, 4])), collect('echoLater', 'ab')]),
  [
    [2, 4],
    [6, 8],
    ['a', 'b'],
  ],
);

// An endless source is pulled no further than needed, and is closed.
let [pulled, isClosed] = [0, false];
function* naturals() {
  try {
    for (;;) yield pulled++;
  } finally {
    isClosed = true;
  }
}
for await (const n of pool.map('double', naturals())) {
  await sleep(1);
  if (n === 10) break;
}
assert.ok(isClosed && pulled < 40_000, `${pulled} were pulled`);

// Each result of a source that waits for it comes without the next item.
let acknowledge;
async function* conversation() {
  for (const n of range(30)) {
    const heard = new Promise((resolve) => {
      acknowledge = resolve;
    });
    yield n;
    await heard;
  }
}
let last;
for await (last of pool.map('double', conversation())) acknowledge();
assert.equal(last, 58);

// A failure comes after every result before it, whether it is a task's or the source's.
async function* breaking() {
  yield* range(700);
  throw new TypeError('bad source');
}
for (const source of [range(5000), breaking()]) {
  const got = [];
  await assert.rejects(async () => {
    for await (const n of pool.map('failOn', source)) got.push(n);
  }, TypeError);
  assert.deepEqual(got, range(700));
}

const controller = new AbortController();
await assert.rejects(
  async () => {
    for await (const n of pool.map('double', naturals(), { signal: controller.signal })) if (n) controller.abort();
  },
  { name: 'AbortError' },
);
await assert.rejects(collect('spin', [newCells()], { timeout: 10 }), { name: 'TimeoutError' });

const buffers = range(5).map((n) => Uint8Array.of(n));
assert.deepEqual(
  await collect('invert', buffers, { transfer: (bytes) => [bytes.buffer] }),
  range(5).map((n) => Uint8Array.of(255 - n)),
);
assert.deepEqual(
  buffers.map(({ length }) => length),
  [0, 0, 0, 0, 0],
);
