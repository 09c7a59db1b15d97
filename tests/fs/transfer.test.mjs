// A transferred FileHandle outlives the worker that opened it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { open, readFile } from 'node:fs/promises';
import { Worker, isMainThread, parentPort } from 'node:worker_threads';

if (isMainThread) {
  const worker = new Worker(import.meta.filename);
  const [[handle], [code]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
  assert.equal(code, 0);
  assert.deepEqual(await handle.readFile(), await readFile(import.meta.filename));
  await handle.close();
} else {
  const handle = await open(import.meta.filename);
  assert.throws(() => parentPort.postMessage(handle), { name: 'DataCloneError' });
  parentPort.postMessage(handle, [handle]);
  assert.equal(handle.fd, -1);
}
