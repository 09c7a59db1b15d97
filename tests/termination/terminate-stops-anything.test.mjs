// terminate() stops each of these once V8 has had time to optimise it, and never lets a catch or finally run.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { nextMessage, sleep, startWorker } from '../support/workers.mjs';

const BUSY = [
  () => {
    for (const kept = []; ; kept.length %= 100) kept.push(new Array(1000).fill(0));
  },
  () => /^(a+)+$/.test(`${'a'.repeat(60)}!`),
  () => 3n ** 600_000_000n,
  () =>
    new WebAssembly.Instance(
      new WebAssembly.Module(
        Uint8Array.of(
          0,
          97,
          115,
          109,
          1,
          0,
          0,
          0,
          1,
          4,
          1,
          96,
          0,
          0,
          3,
          2,
          1,
          0,
          8,
          1,
          0,
          10,
          9,
          1,
          7,
          0,
          3,
          64,
          12,
          0,
          11,
          11,
        ),
      ),
    ),
  () => {
    for (;;)
      JSON.stringify({
        toJSON() {
          for (;;);
        },
      });
  },
  function ticks() {
    process.nextTick(ticks);
  },
  () => {
    for (;;) Promise.reject().catch(() => {});
  },
  async () => {
    for (;;)
      try {
        await Promise.reject();
      } catch {}
  },
  () =>
    process
      .on('exit', () => {
        for (;;);
      })
      .exit(),
  () => {
    for (;;) require('node:crypto').pbkdf2Sync('password', 'salt', 2 ** 31 - 1, 64, 'sha256');
  },
  () => {
    for (;;) require('node:crypto').scryptSync('password', 'salt', 64, { p: 4096 });
  },
];
for (const body of BUSY) {
  const escapes = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(
    `
    const { parentPort, workerData } = require('node:worker_threads');
    parentPort.postMessage('begun');
    try { (${body})(); } catch { workerData[0] = 1; }`,
    { eval: true, workerData: escapes },
  );
  await once(worker, 'message');
  await sleep(150);
  assert.deepEqual([await worker.terminate(), escapes[0]], [1, 0], `${body}`);
}

// The task that calls close() runs to its end, unless the worker is terminated too. Otherwise this would never exit.
const closing = startWorker(() =>
  setTimeout(() => {
    postMessage('begun');
    close();
    process.nextTick(function again() {
      process.nextTick(() =>
        queueMicrotask(() => {
          for (process.nextTick(again); ;);
        }),
      );
    });
  }),
);
await nextMessage(closing);
await sleep(20);
closing.terminate();
