import assert from 'node:assert/strict';

let log = [];
const post = (name, options) => scheduler.postTask(() => log.push(name), options);
async function order(start) {
  log = [];
  await Promise.allSettled(start());
  return log.join(' ');
}

assert.equal(
  await order(() => [
    post('b1', { priority: 'background' }),
    post('v1'),
    post('u1', { priority: 'user-blocking' }),
    post('b2', { priority: 'background' }),
    post('v2'),
    post('u2', { priority: 'user-blocking' }),
  ]),
  'u1 u2 v1 v2 b1 b2',
);

// Every task is followed by a checkpoint.
assert.equal(
  await order(() => [
    scheduler.postTask(() => {
      queueMicrotask(() => log.push('microtask'));
      process.nextTick(() => log.push('tick'));
    }),
    post('next'),
  ]),
  'tick microtask next',
);

// A task that changes priority keeps its age. An explicit priority outranks the signal's.
assert.equal(
  await order(() => {
    const controller = new TaskController({ priority: 'background' });
    const { signal } = controller;
    const follower = TaskSignal.any([], { priority: signal });
    const tasks = [
      post(1),
      post('fixed', { signal, priority: 'background' }),
      post(2, { signal }),
      post(3),
      post(4, { signal: follower }),
    ];
    controller.setPriority('user-visible');
    return tasks;
  }),
  '1 2 3 4 fixed',
);

// Many tasks, moved and aborted in a seeded order, against a plain sort.
const PRIORITIES = ['user-blocking', 'user-visible', 'background'];
let seed = 7;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
const controllers = Array.from({ length: 300 }, () => new TaskController({ priority: PRIORITIES[random(3)] }));
const signals = Array.from({ length: 3000 }, () => controllers[random(300)].signal);
const actual = await order(() => {
  const tasks = signals.map((signal, id) => post(id, { signal }));
  for (let i = 0; i < 600; i++) {
    if (i % 10 === 0) controllers[random(300)].abort();
    else controllers[random(300)].setPriority(PRIORITIES[random(3)]);
  }
  return tasks;
});
const rank = (id) => PRIORITIES.indexOf(signals[id].priority);
const survivors = [...signals.keys()].filter((id) => !signals[id].aborted);
assert.equal(actual, survivors.sort((a, b) => rank(a) - rank(b)).join(' '));

// Aborting a delayed task lets the process end, however long the delay.
const controller = new AbortController();
const distant = scheduler.postTask(assert.fail, { delay: 2 ** 40, signal: controller.signal });
const started = performance.now();
await scheduler.postTask(() => assert.ok(performance.now() - started >= 15), { delay: 15 });
controller.abort('enough');
await assert.rejects(distant, (reason) => reason === 'enough');

for (const args of [[], [1], [() => {}, { priority: 'high' }], [() => {}, { delay: -1 }], [() => {}, { signal: {} }]]) {
  await assert.rejects(scheduler.postTask(...args), TypeError);
}
assert.throws(() => new TaskSignal(), TypeError);
assert.throws(() => new TaskPriorityChangeEvent('prioritychange', {}), TypeError);
