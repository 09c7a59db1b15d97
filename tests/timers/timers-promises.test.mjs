import assert from 'node:assert/strict';
import timers from 'node:timers';
import { setImmediate, setInterval, setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';

assert.throws(() => timers.setTimeout('code()'), { code: 'ERR_INVALID_ARG_TYPE' });
assert.equal(promisify(timers.setTimeout), setTimeout);
assert.deepEqual(await Promise.all([setTimeout(1, 'a'), setImmediate('b')]), ['a', 'b']);
await assert.rejects(setTimeout(1, null, { signal: 'no' }), { code: 'ERR_INVALID_ARG_TYPE' });

// None of these long timers may keep the process alive.
setTimeout(1e6, null, { ref: false });
const controller = new AbortController();
const cancelled = assert.rejects(setTimeout(1e6, null, { signal: controller.signal }), { name: 'AbortError' });
let ticks = 0;
await assert.rejects(
  async () => {
    for await (const step of setInterval(1, 1, { signal: controller.signal }))
      if ((ticks += step) === 3) controller.abort();
  },
  { name: 'AbortError' },
);
assert.ok(ticks >= 3);
await cancelled;
