// A read with an index or a computed key may bypass the proxy's trap, and must give what the trap would.
import assert from 'node:assert/strict';
import vm from 'node:vm';
import { share } from 'heddle';
import { seeded } from '../support/random.mjs';

const { below, pick } = seeded(11);
const COUNT = 3000;
const item = (i) => [i, i + 0.5, -0, 2 ** 30 + i, `text ${i}`, { id: i, tags: [i] }, null, undefined, BigInt(i)][i % 9];
const name = (i) =>
  [`key-${i}`, i, `${i}`, -i, `열쇠 ${i}`, `a key that is long enough for a rope ${i}`, i + 0.5][i % 7];
const list = Array.from({ length: COUNT }, (_, i) => item(i));
const original = { list, table: Object.fromEntries(list.map((value, i) => [name(i), value])) };
const ODD_KEYS = [
  -1,
  -0,
  COUNT,
  2 ** 31,
  2 ** 32,
  NaN,
  '',
  '01',
  'length',
  'hasOwnProperty',
  Symbol.toStringTag,
  null,
  [7],
];
const anyKey = () => pick([() => below(COUNT + 9), () => name(below(COUNT + 9)), () => pick(ODD_KEYS)])();

const READERS = [
  (object, key) => object[key],
  (object, key) => Reflect.get(object, key, {}),
  (object, key) => Object.create(object)[key],
  (object, key) => new Proxy(object, {})[key],
  vm.runInNewContext('(object, key) => object[key]'),
];

for (const read of READERS) {
  const shared = share(original);
  for (let round = 0; round < 8000; round++) {
    const [part, key] = [pick(['list', 'table']), anyKey()];
    const value = read(shared[part], key);
    assert.deepEqual(value, original[part][key]);
    assert.equal(value, Object.getOwnPropertyDescriptor(shared[part], key)?.value ?? value);
    // This fills the proxy's target.
    if (round === 7000) assert.ok(Object.isFrozen(shared.list) && Object.isFrozen(shared.table));
  }
}

// With no stack left, a read gives its value or a RangeError.
const views = share(Array.from({ length: COUNT }, (_, i) => Uint16Array.of(i)));
let next = 0;
(function dive() {
  try {
    dive();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    const index = next++ % COUNT;
    if (views[index][0] !== index) throw new Error('wrong value', { cause: error });
  }
})();
assert.ok(next > 0);
