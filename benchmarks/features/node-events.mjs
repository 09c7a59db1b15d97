// EventEmitter and AsyncLocalStorage.
import { AsyncLocalStorage } from 'node:async_hooks';
import { EventEmitter, once } from 'node:events';
import { measure, check } from '../workloads/harness.mjs';

for (const [name, listeners, operations] of [
  ['emit-small', 1, 5_000_000],
  ['emit-large', 10, 1_000_000],
]) {
  await measure(name, operations, (count) => {
    const emitter = new EventEmitter();
    let sum = 0;
    for (let i = 0; i < listeners; i++)
      emitter.on('add', (amount) => {
        sum += amount;
      });
    for (let i = 0; i < count; i++) emitter.emit('add', 1);
    check(sum, count * listeners);
  });
}

await measure('emitter-life', 500_000, (count) => {
  let calls = 0;
  const listener = () => {
    calls++;
  };
  for (let i = 0; i < count; i++) new EventEmitter().on('error', listener).once('done', listener).emit('done');
  check(calls, count);
});

await measure('await-once', 100_000, async (count) => {
  const emitter = new EventEmitter();
  for (let i = 0; i < count; i++) {
    const event = once(emitter, 'value');
    emitter.emit('value', i);
    check((await event)[0], i);
  }
});

const storage = new AsyncLocalStorage();
for (const [name, awaits, operations] of [
  ['storage-small', 1, 200_000],
  ['storage-large', 100, 10_000],
]) {
  const request = async () => {
    for (let i = 0; i < awaits; i++) await null;
    return storage.getStore();
  };
  await measure(name, operations, async (count) => {
    for (let i = 0; i < count; i++) check(await storage.run(i, request), i);
  });
}
