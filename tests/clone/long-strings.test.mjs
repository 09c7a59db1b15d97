// Long strings are shared between agents. Lookalikes must not be confused, whatever is collected meanwhile.
import assert from 'node:assert/strict';
import { seeded } from '../support/random.mjs';
import { collect, nextMessage, startWorker } from '../support/workers.mjs';
import { watchPath } from './fixtures/path.mjs';

const { below, chance, pick } = seeded(7);
const make = () => `${pick(['a', '베']).repeat(10_000)}${String(below(1e6)).padStart(6)}`;
const texts = Array.from({ length: 24 }, make);
const workers = Array.from({ length: 2 }, () =>
  startWorker(() => {
    onmessage = ({ data }) => postMessage([data, data.slice(-6), data.slice(1)]);
  }),
);

const assertPath = watchPath();
for (let round = 0; round < 1500; round++) {
  if (chance(0.2)) texts[below(texts.length)] = make();
  if (chance(0.01)) await collect();
  const [worker, text] = [pick(workers), pick(texts)];
  worker.postMessage(text);
  assert.deepEqual(await nextMessage(worker), [text, text.slice(-6), text.slice(1)]);
}
assertPath(3000);

// More than a sender keeps copies of, each sent again after its receiver has dropped it.
const large = Array.from({ length: 40 }, (_, i) => `${'x'.repeat(1 << 19)}${i}`.padEnd(1 << 20, 'y'));
for (let round = 0; round < 4; round++) {
  for (const text of large) {
    workers[0].postMessage(text);
    assert.ok((await nextMessage(workers[0]))[0] === text);
  }
  await collect();
}
