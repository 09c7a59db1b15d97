import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

process.env[7] = 8;
assert.equal(process.env['7'], '8');
assert.deepEqual(
  Object.entries(process.env).filter(([name]) => name === '7'),
  [['7', '8']],
);
const worker = new Worker("require('worker_threads').parentPort.postMessage(process.env[7])", { eval: true });
assert.deepEqual(await once(worker, 'message'), ['8']);
delete process.env[7];
assert.equal(7 in process.env, false);
