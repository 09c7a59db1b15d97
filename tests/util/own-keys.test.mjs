// Comparing and inspecting skip the search for symbols and named keys only where an object has none.
import assert from 'node:assert/strict';
import { inspect, isDeepStrictEqual } from 'node:util';

const mark = Symbol('mark');
const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`key${index}`, index]));
class Secretive {
  #secret = 1;
  shown = this.#secret;
}
const MAKERS = [
  () => ({}),
  () => ({ a: 1 }),
  () => ({ 0: 1 }),
  () => ({ 7: 1, a: 1 }),
  () => many(20),
  () => many(1500),
  () => Object.create(null),
  () => Object.defineProperty({ a: 1 }, 'hidden', { value: 1 }),
  () => new Secretive(),
  () => [],
  () => [1, 2],
  () => Array.from({ length: 40 }, () => 1),
  () => new Proxy({ a: 1 }, {}),
  () => new Proxy([1], {}),
  () => new Map(),
];

function checkAll(makers) {
  for (const make of makers) {
    assert.ok(isDeepStrictEqual(make(), make()), `${make}`);
    for (const [key, shown] of [
      [mark, 'Symbol(mark): 1'],
      ['extra', 'extra: 1'],
    ]) {
      const marked = Object.assign(make(), { [key]: 1 });
      assert.ok(!isDeepStrictEqual(marked, make()) && !isDeepStrictEqual(make(), marked));
      assert.ok(inspect(marked).includes(shown), inspect(marked));
    }
  }
}
checkAll(MAKERS);
// Again, once the code is optimised.
for (let i = 0; i < 30_000; i++) assert.ok(isDeepStrictEqual({ list: [i] }, { list: [i] }));
checkAll(MAKERS);

assert.equal(
  inspect({ _a1: 0, Z: 0, '1a': 0, '': 0, $: 0, 'a-b': 0, '@': 0, '{': 0 }),
  "{ _a1: 0, Z: 0, '1a': 0, '': 0, '$': 0, 'a-b': 0, '@': 0, '{': 0 }",
);
