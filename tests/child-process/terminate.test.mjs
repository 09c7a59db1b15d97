// A worker has its own variables. Ending it at any instant closes its pipes and leaves no zombie.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';

const start = (source, options) =>
  new Worker(`const cp = require('node:child_process'), { parentPort } = require('node:worker_threads'); ${source}`, {
    eval: true,
    ...options,
  });

const echo = start('parentPort.postMessage(`${cp.execSync("echo $WHO")}`)', { env: { WHO: 'worker' } });
assert.deepEqual(await once(echo, 'message'), ['worker\n']);

function children() {
  const isOurs = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/status`, 'utf8').includes(`\nPPid:\t${process.pid}\n`);
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').filter((name) => /^\d+$/.test(name) && isOurs(name));
}

const descriptors = () => readdirSync('/proc/self/fd').length;

async function round(delay) {
  // `cat` ends only when its input is closed.
  const workers = [
    'for (let i = 0; i < 8; i++) cp.spawn("cat"); for (;;) cp.spawn("cat"), cp.spawnSync("true");',
    'cp.spawnSync("sleep", ["100"]);',
    'for (;;) cp.spawnSync("cat", { input: Buffer.alloc(1e6) });',
  ].map((source) => start(`parentPort.postMessage(0); ${source}`));
  await Promise.all(
    workers.map((worker) =>
      once(worker, 'message')
        .then(() => sleep(delay))
        .then(() => worker.terminate()),
    ),
  );
  while (children().length > 0) await sleep(20);
}

await round(60);
const before = descriptors();
for (const delay of [0, 1, 2, 5, 10, 15, 20, 40]) await round(delay);
// The thread that reaps has one descriptor, and may have started late.
while (descriptors() > before + 1) await sleep(20);
