// V8 resolves a woken waiter in a task that it posts. That task must run before the program, or a thread, may end.
import { once } from 'node:events';
import { Worker, isMainThread } from 'node:worker_threads';

const wakers = {
  timer: (notify) => setTimeout(notify, 5),
  immediate: setImmediate,
  script: (notify) => notify(),
  beforeExit: (notify) => process.once('beforeExit', notify),
};
for (const [name, later] of Object.entries(wakers)) {
  const cell = new Int32Array(new SharedArrayBuffer(4));
  const { value } = Atomics.waitAsync(cell, 0, 0);
  later(() => Atomics.notify(cell, 0));
  console.log(name, await value);
}
if (isMainThread) console.log('thread', ...(await once(new Worker(new URL(import.meta.url)), 'exit')));
