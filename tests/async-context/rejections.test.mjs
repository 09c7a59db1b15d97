// An unhandled rejection is reported in the context in which it happened.
import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate } from 'node:timers/promises';

const storage = new AsyncLocalStorage();
const seen = [];
process.on('unhandledRejection', (reason) => seen.push(`${reason} in ${storage.getStore()}`));
storage.run('first', () => Promise.reject('a'));
Promise.reject('b');
storage.run('handled', () => Promise.reject('c').catch(() => {}));
storage.run('last', async () => {
  throw await 'd';
});
await setImmediate();
assert.deepEqual(seen, ['a in first', 'b in undefined', 'd in last']);
assert.equal(storage.getStore(), undefined);
