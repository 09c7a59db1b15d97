// Nothing that a worker did or left pending shows in the next one on its thread.
import assert from 'node:assert/strict';
import { stats } from 'heddle';
import { nextEvent, nextMessage, sleep, startWorker } from '../support/workers.mjs';

const cells = new Int32Array(new SharedArrayBuffer(8));
// An isolate waits only a second for the next worker, so a busy machine may need more rounds.
for (let round = 0; round < 24 || (round < 200 && stats().isolates.reused < 4); round++) {
  const worker = startWorker(() => {
    onmessage = ({ data: { cells, round } }) => {
      postMessage([globalThis.left, [].left, process.env.LEFT, RegExp.$1, Error.stackTraceLimit]);
      globalThis.left = Object.prototype.left = process.env.LEFT = 'behind';
      /(secret)/.exec('secret');
      Error.stackTraceLimit = 1;
      const mark = () => Atomics.add(cells, 0, 1);
      setTimeout(mark, 1);
      setImmediate(mark);
      if (round % 4 === 1) Atomics.waitAsync(cells, 1, 0).value.then(mark);
      if (round % 4 === 2) queueMicrotask(mark);
      if (round % 4 === 3) process.nextTick(mark);
      process.exit();
    };
  });
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ cells, round }, [port2]);
  const [seen] = await Promise.all([nextMessage(worker), nextEvent(port1, 'close')]);
  assert.deepEqual(seen, [undefined, undefined, undefined, '', 10]);
}
assert.ok(stats().isolates.reused >= 4, 'no isolate was reused, so nothing was tested');
await sleep(20);
Atomics.notify(cells, 1);
await sleep(20);
assert.equal(cells[0], 0);
