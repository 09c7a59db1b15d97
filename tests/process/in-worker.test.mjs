import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker, isMainThread, workerData } from 'node:worker_threads';

if (isMainThread) {
  process.env.COLOUR = 'red';
  const worker = new Worker(new URL(import.meta.url), { workerData: process.uptime() });
  assert.deepEqual(await once(worker, 'exit'), [7]);
  assert.equal(process.env.COLOUR, 'red');
} else {
  assert.equal(process.env.COLOUR, 'red');
  process.env.COLOUR = 'blue';
  assert.ok(process.uptime() >= workerData);
  for (const forbidden of [() => process.chdir('/'), () => process.umask(0), () => process.abort()]) {
    assert.throws(forbidden, { code: 'ERR_WORKER_UNSUPPORTED_OPERATION' });
  }
  process.exit(7);
}
