// The messages that a thread leaves behind are delivered within the loop's budget, and `exit` follows them.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

const COUNT = 12_000;

/** Returns once the thread has sent everything, with none of it delivered. */
function flood(last = '') {
  const done = new Int32Array(new SharedArrayBuffer(4));
  const source = `const { parentPort, workerData } = require('node:worker_threads');
    for (let i = 0; i < ${COUNT}; i++) parentPort.postMessage(i);
    Atomics.store(workerData, 0, 1); Atomics.notify(workerData, 0); ${last}`;
  const thread = new Worker(source, { eval: true, workerData: done });
  Atomics.wait(done, 0, 0);
  Atomics.wait(done, 0, 1, 100);
  return thread;
}

{
  let count = 0;
  let atLastTurn = 0;
  let most = 0;
  let immediate;
  (function turn() {
    most = Math.max(most, count - atLastTurn);
    atLastTurn = count;
    immediate = setImmediate(turn);
  })();
  const thread = flood().on('message', (index) => assert.equal(index, count++));
  await once(thread, 'exit');
  clearImmediate(immediate);
  assert.equal(count, COUNT);
  assert.ok(Math.max(most, count - atLastTurn) < COUNT / 2, `${most} messages in one turn`);
}

// An error comes after the messages too.
{
  let count = 0;
  const thread = flood('throw new Error("late")').on('message', () => count++);
  assert.equal((await once(thread, 'error'))[0].message, 'late');
  assert.equal(count, COUNT);
}

// One listener after another gets each message, and `exit` comes when the script stops listening.
{
  const thread = flood();
  const exited = once(thread, 'exit');
  for (let i = 0; i < COUNT - 10; i++) assert.equal(await new Promise((resolve) => thread.once('message', resolve)), i);
  assert.deepEqual(await exited, [0]);
}
