import assert from 'node:assert/strict';

const frame = () => new Promise(requestAnimationFrame);

// Callbacks of one frame share a time. One cancelled in the frame is dropped; one requested in it waits.
const log = [];
const times = new Set();
await new Promise((done) => {
  requestAnimationFrame((time) => {
    times.add(time);
    cancelAnimationFrame(cancelled);
    queueMicrotask(() => log.push('microtask'));
    requestAnimationFrame((later) => done(log.push(later > time ? 'next frame' : 'same frame')));
  });
  const cancelled = requestAnimationFrame(() => log.push('cancelled'));
  requestAnimationFrame((time) => {
    times.add(time);
    log.push('last');
  });
});
assert.deepEqual([log, times.size], [['microtask', 'last', 'next frame'], 1]);

// Never faster than 60 Hz.
const first = await frame();
for (let i = 0; i < 5; i++) await frame();
assert.ok((await frame()) - first >= 99.9);
assert.ok(performance.now() - first >= 99.9);

const deadline = await new Promise(requestIdleCallback);
assert.ok(deadline instanceof IdleDeadline && !deadline.didTimeout && deadline.timeRemaining() <= 50);

// An idle period ends at the next timer.
const timer = setInterval(() => {}, 20);
assert.ok((await new Promise(requestIdleCallback)).timeRemaining() <= 21);
clearInterval(timer);

// A busy loop is never idle, so only a timeout gets through.
let busy = true;
const spin = () => busy && setImmediate(spin);
spin();
const patient = new Promise(requestIdleCallback).then(() => busy);
const late = await new Promise((resolve) => requestIdleCallback(resolve, { timeout: 20 }));
assert.deepEqual([late.didTimeout, late.timeRemaining()], [true, 0]);
busy = false;
assert.equal(await patient, false);

assert.throws(() => requestAnimationFrame(), TypeError);
assert.throws(() => requestIdleCallback('code'), TypeError);

// Cancelled callbacks hold nothing open.
cancelAnimationFrame(requestAnimationFrame(assert.fail));
cancelIdleCallback(requestIdleCallback(assert.fail, { timeout: 2 ** 32 - 1 }));
