// What an object's hidden class does not say, or stops saying, once the codec has come to trust it.
import assert from 'node:assert/strict';
import { markAsUncloneable } from 'node:worker_threads';
import { watchPath } from './fixtures/path.mjs';

const assertPath = watchPath();
const trusted = (make) => {
  for (let i = 0; i < 100; i++) assert.deepEqual(structuredClone(make()), make());
  return make();
};

const indexed = trusted(() => ({ x: 1 }));
indexed[0] = 7;
assert.deepEqual(structuredClone(indexed), { 0: 7, x: 1 });

const changing = trusted(() => ({ small: 1, real: 0.5 }));
for (const value of [1.5, 'text', { nested: true }, 2]) {
  changing.small = changing.real = value;
  assert.deepEqual(structuredClone(changing), { small: value, real: value });
}

const own = structuredClone(trusted(() => JSON.parse('{"__proto__": {"polluted": true}}')));
assert.equal(own.polluted, undefined);
assert.deepEqual(Object.keys(own), ['__proto__']);

const marked = trusted(() => ({ secret: 1 }));
markAsUncloneable(marked);
assert.throws(() => structuredClone({ marked }), { name: 'DataCloneError' });
assert.deepEqual(structuredClone({ secret: 1 }), { secret: 1 });

// More shapes than the process's table holds.
for (let shape = 0; shape < 5000; shape++) {
  const rows = Array.from({ length: 15 }, (_, i) => ({
    [`a${shape % 100}`]: i,
    [`b${Math.floor(shape / 100)}`]: shape,
  }));
  assert.equal(JSON.stringify(structuredClone(rows)), JSON.stringify(rows));
}
assertPath(5000);
