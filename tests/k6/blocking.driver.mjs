// A call blocks its own user wherever it is made, and each user has an event loop of its own.
import assert from 'node:assert/strict';
import { isRealK6, linesOf, runScript } from './fixtures/run-script.mjs';

const everywhere = await runScript({
  'test.js': `
    import { check, sleep } from 'k6';
    export const options = { scenarios: { all: { executor: 'per-vu-iterations', vus: 40, iterations: 3 } } };
    let waits = 0;
    // The garbage makes collections run while other users are blocked.
    const wait = (value) => (Array.from({ length: ${isRealK6 ? 1 : 2000} }, (_, i) => [i]), sleep(0.001), waits++, value);
    class Slow { field = wait(__VU); constructor() { this.made = wait({ id: __VU }); } get id() { return wait(this.made.id); } }
    function* counted() { yield wait(1); yield wait(2); }
    export default async function () {
      waits = 0;
      const queue = Array.from({ length: 300 }, (_, i) => ({ i }));
      let shifted = 0;
      queue.forEach((_, index) => { shifted += queue.shift().i; if (index % 50 === 0) wait(); });
      check(null, {
        shift: shifted === 149 * 75,
        constructor: new Slow().id === __VU,
        replace: 'aXbX'.replace(/X/g, () => wait(__VU)) === 'a' + __VU + 'b' + __VU,
        sort: [2, 1].sort((a, b) => wait(a - b)).join() === '1,2',
        join: [{ toString: () => wait('x' + __VU) }, 1].join() === 'x' + __VU + ',1',
        proxy: new Proxy({}, { get: (_, key) => wait(key) }).abc === 'abc',
        parse: JSON.parse('[7]', (_, value) => wait(value))[0] === 7,
        stringify: JSON.stringify({ a: { toJSON: () => wait(__VU) }, b: 1 }) === '{"a":' + __VU + ',"b":1}',
        generator: [...counted()].join() === '1,2',
        afterAwait: (await Promise.all([1, 2].map(async (n) => (await null, wait(n))))).join() === '1,2',
        inTimer: (await new Promise((resolve) => setTimeout(() => resolve(wait(__VU)), 1))) === __VU,
        afterCrypto: wait((await crypto.subtle.digest('SHA-256', new Uint8Array(1))).byteLength) === 32,
        inFinally: (() => { try { try { throw new Error('e' + __VU); } finally { wait(); } } catch (e) { return e.message; } })() === 'e' + __VU,
        count: () => waits === 21,
      });
    }`,
});
assert.equal(everywhere.status, 0, everywhere.stderr);
assert.deepEqual(
  [everywhere.metrics.checks.passes, everywhere.metrics.checks.fails],
  [40 * 3 * 14, 0],
  everywhere.stdout,
);

const order = await linesOf({
  'test.js': `
    import { sleep } from 'k6';
    import * as timers from 'k6/timers';
    export const options = { scenarios: { all: { executor: 'per-vu-iterations', vus: 3, iterations: 2 } } };
    let seen = [];
    export default function () {
      if (__ITER === 1) return console.log(seen.join(' '));
      const note = (word) => () => seen.push(word);
      timers.setTimeout(note('late'), 150);
      setTimeout(() => { seen.push('timer'); Promise.resolve().then(note('its-job')); }, 1);
      setTimeout(note('second'), 2);
      clearTimeout(setTimeout(note('cleared'), 1));
      let ticks = 0;
      const id = setInterval(() => { if (++ticks === 3) clearInterval(id); }, 1);
      const rejected = Promise.reject(new Error('handled after a wait'));
      Promise.resolve().then(() => { seen.push('job'); sleep(0.01); seen.push('job-end'); });
      Promise.resolve().then(note('next-job'));
      sleep(0.02);
      rejected.catch(note('caught'));
      seen.push('body');
      return new Promise(() => {});
    }`,
});
assert.deepEqual(order, Array(3).fill('body job job-end next-job caught timer its-job second late'));

const failures = await runScript({
  'test.js': `
    export const options = { iterations: 4 };
    export default function () {
      setTimeout(() => console.log('timer', __ITER), 30);
      if (__ITER === 0) throw new Error('thrown');
      if (__ITER === 1) Promise.reject(new Error('rejected'));
      if (__ITER === 2) setTimeout(() => { throw new Error('in a timer'); });
    }`,
});
assert.deepEqual(failures.lines, ['timer 3']);
assert.equal(failures.metrics.iterations.count, 4);
for (const message of ['thrown', 'rejected', 'in a timer']) assert.ok(failures.stderr.includes(`Error: ${message}`));
assert.equal(failures.status, isRealK6 ? 0 : 99);
