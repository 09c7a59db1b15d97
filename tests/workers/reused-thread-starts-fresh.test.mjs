// Nothing that an earlier worker left on a thread or in its isolate shows in the next.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { getPriority } from 'node:os';
import { Worker } from 'node:worker_threads';

const PRELUDE = `const { parentPort } = require('node:worker_threads');`;
async function resultOf(body) {
  const worker = new Worker(`${PRELUDE} Promise.resolve((${body})()).then((r) => parentPort.postMessage(r))`, {
    eval: true,
  });
  const [[result]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
  return result;
}

function localNoon() {
  const date = new Date(Date.UTC(2020, 0, 1, 12));
  return [Intl.DateTimeFormat().resolvedOptions().timeZone, date.getHours(), date.toLocaleTimeString('en-GB')];
}
const running = new Worker(`${PRELUDE} parentPort.on('message', () => parentPort.postMessage((${localNoon})()))`, {
  eval: true,
});
for (const expected of [
  ['UTC', 12, '12:00:00'],
  ['Asia/Tokyo', 21, '21:00:00'],
  ['America/New_York', 7, '07:00:00'],
]) {
  process.env.TZ = expected[0];
  assert.deepEqual(await resultOf(localNoon), expected);
  running.postMessage(0);
  assert.deepEqual(await once(running, 'message'), [expected]);
}
await running.terminate();

// Each worker uses 100 ms of CPU time. Of six, some must share a thread.
const threads = new Set();
for (let i = 0; i < 6; i++) {
  const [thread, atStart] = await resultOf(() => {
    const used = () => process.threadCpuUsage().user + process.threadCpuUsage().system;
    const first = used();
    while (used() < first + 100_000);
    return [require('node:fs').readlinkSync('/proc/thread-self'), first];
  });
  threads.add(thread);
  assert.ok(atStart < 100_000, `${atStart} microseconds at the start`);
}
assert.ok(threads.size < 6);

for (let i = 0; i < 6; i++) {
  const lower = () => {
    const os = require('node:os');
    const before = os.getPriority();
    os.setPriority(19);
    return before;
  };
  assert.equal(await resultOf(lower), getPriority());
}

// A thread inherits its cores from the worker that starts it. Limits of its own give the inner worker a new thread.
const coresIn = (status) => /Cpus_allowed_list:\s*(.*)/.exec(status)[1];
for (let i = 0; i < 10; i++) {
  const status = await resultOf(`() => new Promise((resolve) => {
    const source = "require('node:worker_threads').parentPort.postMessage(require('node:fs').readFileSync('/proc/thread-self/status', 'latin1'))";
    const resourceLimits = { maxOldGenerationSizeMb: ${100 + i} };
    new (require('node:worker_threads').Worker)(source, { eval: true, resourceLimits }).on('message', resolve);
  })`);
  assert.equal(coresIn(status), coresIn(readFileSync('/proc/thread-self/status', 'latin1')));
}
