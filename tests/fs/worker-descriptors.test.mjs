// What a worker opened is closed when it ends, even if the result never reached it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { folder } from './fixtures/scratch.mjs';

function isOurFile(fd) {
  try {
    return fs.readlinkSync(`/proc/self/fd/${fd}`) === `${folder}/file`;
  } catch {
    return false;
  }
}
const openCount = () => fs.readdirSync('/proc/self/fd').filter(isOurFile).length;

fs.writeFileSync('file', 'text');
const own = fs.openSync('file');
const worker = new Worker(
  `
  const fs = require('node:fs');
  const fd = fs.openSync('file');
  for (let i = 0; i < 50; i++) fs.open('file', () => {});
  require('node:worker_threads').parentPort.postMessage(fd);
  for (;;);
`,
  { eval: true },
);
const [borrowed] = await once(worker, 'message');
assert.equal(fs.readFileSync(borrowed, 'utf8'), 'text');
await worker.terminate();
while (openCount() > 1) await sleep(5);
assert.equal(fs.readFileSync(own, 'utf8'), 'text');
