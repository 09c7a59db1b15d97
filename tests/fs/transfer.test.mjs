// A transferred FileHandle outlives the worker that opened it, and is closed with a message that is lost.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { open, readFile } from 'node:fs/promises';
import { Worker, isMainThread, parentPort } from 'node:worker_threads';
import { collectUntil } from '../support/workers.mjs';

if (isMainThread) {
  const worker = new Worker(import.meta.filename);
  const [[handle], [code]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
  assert.equal(code, 0);
  assert.deepEqual(await handle.readFile(), await readFile(import.meta.filename));
  await handle.close();

  const countDescriptors = () => readdirSync('/proc/self/fd').length;
  const before = countDescriptors();
  for (let i = 0; i < 50; i++) {
    const lost = await open(import.meta.filename);
    const { port1, port2 } = new MessageChannel();
    port1.postMessage(lost, [lost]);
    port2.close();
  }
  await collectUntil(() => countDescriptors() <= before);
} else {
  const handle = await open(import.meta.filename);
  assert.throws(() => parentPort.postMessage(handle), { name: 'DataCloneError' });
  parentPort.postMessage(handle, [handle]);
  assert.equal(handle.fd, -1);
}
