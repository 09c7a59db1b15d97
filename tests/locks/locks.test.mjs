import assert from 'node:assert/strict';
import { nextMessage, startWorker } from '../support/workers.mjs';

const { locks } = navigator;

// Workers that take turns never overlap.
const counter = new Int32Array(new SharedArrayBuffer(4));
await Promise.all(
  [0, 1, 2].map(() => {
    const worker = startWorker(() => {
      onmessage = async ({ data }) => {
        for (let i = 0; i < 200; i++) {
          await navigator.locks.request('counter', async () => {
            const value = data[0];
            await new Promise(setImmediate);
            data[0] = value + 1;
          });
        }
        postMessage('done');
      };
    });
    worker.postMessage(counter);
    return nextMessage(worker);
  }),
);
assert.equal(counter[0], 600);

const forever = () => new Promise(() => {});
const readers = [0, 1].map(() => locks.request('doc', { mode: 'shared' }, forever).catch((error) => error.name));
const controller = new AbortController();
const writer = locks.request('doc', { signal: controller.signal }, assert.fail);
const { held, pending } = await locks.query();
assert.deepEqual(
  [held, pending].map((list) => list.map(({ mode }) => mode)),
  [['shared', 'shared'], ['exclusive']],
);
controller.abort('gave up');
await assert.rejects(writer, (reason) => reason === 'gave up');
assert.equal(await locks.request('doc', { steal: true }, (lock) => lock.mode), 'exclusive');
assert.deepEqual(await Promise.all(readers), ['AbortError', 'AbortError']);
