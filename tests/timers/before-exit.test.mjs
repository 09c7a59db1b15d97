// beforeExit comes again after each piece of work that it starts, in this agent or another.
import assert from 'node:assert/strict';
import { startWorker } from '../support/workers.mjs';

const log = [];
const worker = startWorker(() => {
  onmessage = () => setTimeout(() => postMessage('reply'), 5);
});
worker.onmessage = ({ data }) => log.push(data);
const cell = new Int32Array(new SharedArrayBuffer(4));
const steps = [
  () => setImmediate(() => log.push('immediate')),
  () => worker.postMessage(0),
  () => Atomics.waitAsync(cell, 0, 0, 5).value.then((result) => log.push(result)),
  () => [setTimeout(() => log.push('unreferenced'), 1000).unref(), Atomics.waitAsync(cell, 0, 0)],
];
process.on('beforeExit', () => [log.push('beforeExit'), steps.shift()()]);
process.on('exit', () =>
  assert.deepEqual(log, ['beforeExit', 'immediate', 'beforeExit', 'reply', 'beforeExit', 'timed-out', 'beforeExit']),
);
