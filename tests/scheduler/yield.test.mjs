import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function raceWithTask() {
  const log = [];
  await Promise.all([scheduler.postTask(() => log.push('task')), scheduler.yield().then(() => log.push('yield'))]);
  return log.join(' ');
}

assert.equal(await raceWithTask(), 'yield task');

// Priority follows promises but not timers. AsyncLocalStorage follows both.
const storage = new AsyncLocalStorage();
await storage.run('outer', () =>
  scheduler.postTask(
    async () => {
      assert.equal(storage.getStore(), 'outer');
      await sleep(1);
      assert.equal(await storage.run('inner', raceWithTask), 'task yield');
      for (const later of [setTimeout, setImmediate]) {
        const seen = await new Promise((resolve) =>
          later(async () => resolve([storage.getStore(), await raceWithTask()])),
        );
        assert.deepEqual(seen, ['outer', 'yield task']);
      }
    },
    { priority: 'background' },
  ),
);

const controller = new TaskController();
await scheduler.postTask(
  async () => {
    await scheduler.yield();
    const continuation = scheduler.yield();
    controller.abort();
    await assert.rejects(continuation, { name: 'AbortError' });
  },
  { signal: controller.signal },
);

// A loop that yields for ever starves neither timers, immediates nor messages.
let served = false;
const spinning = scheduler.postTask(
  async () => {
    while (!served) await scheduler.yield();
  },
  { priority: 'user-blocking' },
);
const { port1, port2 } = new MessageChannel();
port2.postMessage(0);
await Promise.all([
  sleep(5),
  new Promise(setImmediate),
  new Promise((resolve) => {
    port1.onmessage = resolve;
  }),
]);
served = true;
await spinning;
