import assert from 'node:assert/strict';
import { once } from 'node:events';
import vm from 'node:vm';
import { Worker } from 'node:worker_threads';

const timedOut = { code: 'ERR_SCRIPT_EXECUTION_TIMEOUT' };
for (const text of [
  'for (;;) try { for (;;); } catch {}',
  'for (;;) Promise.reject().catch(() => {})',
  'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)',
  'Promise.resolve().then(() => { for (;;); })',
]) {
  process.on('unhandledRejection', () => {});
  assert.throws(() => vm.runInNewContext(text, {}, { timeout: 20, microtaskMode: 'afterEvaluate' }), timedOut);
}

// An inner limit takes back only its own termination.
const inner = () => vm.runInThisContext('for (;;);', { timeout: 1 });
assert.throws(() => vm.runInNewContext('for (;;) try { inner() } catch {}', { inner }, { timeout: 30 }), timedOut);

const interrupt = () => process.kill(process.pid, 'SIGINT');
assert.throws(() => vm.runInNewContext('interrupt(); for (;;);', { interrupt }, { breakOnSigint: true }), {
  code: 'ERR_SCRIPT_EXECUTION_INTERRUPTED',
});

for (const timeout of [1, 1, 1, 1, 1, 60_000]) {
  const source = `require('worker_threads').parentPort.postMessage(0);
    for (;;) try { require('vm').runInNewContext('for (;;);', {}, { timeout: ${timeout} }) } catch {}`;
  const worker = new Worker(source, { eval: true });
  await once(worker, 'message');
  await new Promise((resolve) => setTimeout(resolve, 10));
  assert.equal(await worker.terminate(), 1);
}
