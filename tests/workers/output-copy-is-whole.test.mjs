// `worker.stdout` gets all of a thread's uncaptured output, however long its parent is blocked.
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';

// Empty writes count towards what is copied unasked, and keep this test quiet.
const source = `const { workerData } = require('node:worker_threads');
  Atomics.wait(workerData, 1, 0);
  for (let i = 0; i < 140_000; i++) process.stdout.write('');
  process.stdout.write('last\\n');
  Atomics.store(workerData, 0, 1); Atomics.notify(workerData, 0);`;
const cells = new Int32Array(new SharedArrayBuffer(8));
const copy = text(new Worker(source, { eval: true, workerData: cells }).stdout);
Atomics.store(cells, 1, 1);
Atomics.notify(cells, 1);
Atomics.wait(cells, 0, 0);
assert.equal(await copy, 'last\n');
