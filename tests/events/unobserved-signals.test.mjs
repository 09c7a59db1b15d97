// Nothing refers to a signal from `any` or `timeout` that has no listener. It behaves the same all the while.
import assert from 'node:assert/strict';
import { stat } from 'node:fs/promises';
import { collect, nextEvent, sleep } from '../support/workers.mjs';

const shutdown = new AbortController();
const listener = () => {};
const makers = [
  () => AbortSignal.any([shutdown.signal]),
  () => AbortSignal.timeout(2 ** 40),
  () => AbortSignal.any([shutdown.signal, AbortSignal.timeout(600_000)]),
];
function use(make) {
  const signal = make();
  signal.addEventListener('abort', listener);
  signal.removeEventListener('abort', listener);
  return new WeakRef(signal);
}
const finished = makers.map(use);
let heard = 0;
AbortSignal.any([shutdown.signal]).onabort = () => heard++;
await sleep(1);
await collect();
assert.ok(finished.every((signal) => signal.deref() === undefined));
shutdown.abort();
assert.equal(heard, 1);

// A timeout passes between tasks, in its place among the timers.
{
  const seen = [];
  const look = () => seen.push(signal.aborted);
  setTimeout(look, 2);
  const signal = AbortSignal.timeout(2);
  setTimeout(look, 2);
  for (const end = performance.now() + 10; performance.now() < end;);
  await null;
  look();
  await sleep(5);
  assert.deepEqual(seen, [false, false, true]);
  assert.equal(signal.reason.name, 'TimeoutError');
}

// So it does when it gets its listener late, or when no timer wakes the loop.
{
  const order = [];
  const signal = AbortSignal.timeout(5);
  const timer = sleep(5).then(() => order.push('timer'));
  AbortSignal.any([signal]).onabort = () => order.push('abort');
  await timer;
  assert.deepEqual(order, ['abort', 'timer']);
  const polled = AbortSignal.timeout(5);
  while (!polled.aborted) await stat('.');
  const held = sleep(50);
  await Promise.all([nextEvent(AbortSignal.timeout(1), 'abort'), held]);
}

// The reason is that of the source which aborted first.
{
  const [first, second, third] = [0, 1, 2].map(() => new AbortController());
  const manual = AbortSignal.any([AbortSignal.timeout(1), second.signal, first.signal]);
  const timed = AbortSignal.any([third.signal, AbortSignal.timeout(1)]);
  first.abort('first');
  second.abort('second');
  await sleep(5);
  third.abort('third');
  assert.equal(manual.reason, 'first');
  assert.equal(timed.reason.name, 'TimeoutError');
}

// Followers hear in order of creation, even one that gets its listener from an earlier one.
{
  const controller = new AbortController();
  const [a, b, c, d] = [0, 1, 2, 3].map(() => AbortSignal.any([controller.signal]));
  const order = [];
  d.onabort = () => order.push('d');
  b.onabort = () => {
    order.push('b');
    a.onabort = () => order.push('a');
    c.onabort = () => order.push('c');
  };
  controller.abort();
  assert.deepEqual(order, ['b', 'c', 'd']);
}
