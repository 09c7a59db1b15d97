import assert from 'node:assert/strict';
import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import { pbkdf2, randomBytes } from 'node:crypto';
import { channel, tracingChannel } from 'node:diagnostics_channel';

const storage = new AsyncLocalStorage();
const other = new AsyncLocalStorage({ defaultValue: 'default' });

const schedulers = [
  setTimeout,
  setImmediate,
  queueMicrotask,
  process.nextTick,
  (callback) => Promise.resolve().then(callback),
  (callback) => randomBytes(8, callback),
  (callback) => pbkdf2('a', 'b', 1, 8, 'sha1', callback),
];
const stores = schedulers.map(
  (schedule, index) => new Promise((resolve) => storage.run(index, () => schedule(() => resolve(storage.getStore())))),
);
assert.deepEqual(await Promise.all(stores), [...schedulers.keys()]);
assert.equal(storage.getStore(), undefined);

storage.run('outer', () => {
  assert.throws(() => storage.run('inner', () => assert.fail('thrown')), /thrown/);
  assert.deepEqual([storage.getStore(), other.getStore()], ['outer', 'default']);
  assert.equal(
    storage.exit(() => storage.getStore()),
    undefined,
  );
  other.enterWith('entered');
});
assert.deepEqual([storage.getStore(), other.getStore()], [undefined, 'entered']);

const [bound, snapshot] = storage.run('kept', () => [
  AsyncResource.bind(() => storage.getStore()),
  AsyncLocalStorage.snapshot(),
]);
assert.deepEqual([bound(), snapshot(() => storage.getStore())], ['kept', 'kept']);

// Diagnostics channels publish to subscribers, and enter their bound stores.
const phases = [];
const trace = tracingChannel('job');
for (const phase of ['start', 'end', 'asyncStart', 'asyncEnd', 'error']) {
  channel(`tracing:job:${phase}`).subscribe(() => phases.push(phase));
}
trace.start.bindStore(storage, ({ id }) => id);
assert.equal(await trace.tracePromise(async () => storage.getStore(), { id: 5 }), 5);
assert.throws(() => trace.traceSync(() => assert.fail('traced')), /traced/);
assert.deepEqual(phases, ['start', 'end', 'asyncStart', 'asyncEnd', 'start', 'error', 'end']);
