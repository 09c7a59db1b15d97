// Whatever a thread throws, and whatever it has broken first, its owner gets an error and the process goes on.
import assert from 'node:assert/strict';
import { Worker } from 'node:worker_threads';

const errorOf = (body) => new Promise((resolve) => new Worker(`(${body})()`, { eval: true }).on('error', resolve));

// Each error is carried once, however many paths lead to it.
const doubled = await errorOf(() => {
  let error = new Error('root');
  for (let i = 0; i < 30; i++) error = new AggregateError([error, error]);
  throw error;
});
assert.ok(doubled.errors[0] instanceof AggregateError && doubled.errors[0] === doubled.errors[1]);

const tangled = await errorOf(() => {
  const errors = Array.from({ length: 20 }, (_, i) => new RangeError(`${i}`));
  throw errors.map((error) => Object.assign(error, errors))[0];
});
assert.deepEqual([tangled[7].message, tangled[7][0] === tangled], ['7', true]);

const VANDALS = [
  () => {
    delete Array.prototype[Symbol.iterator];
    throw new Error('kept');
  },
  () => {
    Object.keys = Array.prototype.map = null;
    throw new Error('kept');
  },
  () => {
    throw Object.defineProperty(new Error('kept'), 'constructor', {
      get() {
        throw 1;
      },
    });
  },
];
for (const body of VANDALS) assert.equal((await errorOf(body)).message, 'kept', `${body}`);

const revoked = await errorOf(() => {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  throw proxy;
});
assert.match(revoked.message, /could not be read/);
