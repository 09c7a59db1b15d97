// Arbitrary plain data reads the same after share(), and after crossing a port.
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { share, unshare } from 'heddle';
import { seeded } from '../support/random.mjs';

const { below, chance, next, pick } = seeded(5);
const text = () =>
  pick(['', 'a', 'ÿ', '한', '\ud800', '__proto__', 'length', 'toString', '0', '12']).repeat(pick([1, 1, 2, 33])) +
  (chance(0.5) ? below(500) : '');
const LEAVES = [
  text,
  next,
  () => pick([0n, -5n, 2n ** 63n, -(7n ** 80n)]),
  () => pick(['x', '한']).repeat(1020 + below(10)),
  () => new Date(below(2 ** 30)),
  () =>
    pick([
      Float64Array.of(next(), 1),
      Int16Array.of(1, 2, 3).subarray(1),
      new Uint8Array(0),
      new ArrayBuffer(3),
      new DataView(new ArrayBuffer(2)),
    ]),
  () =>
    pick([
      0,
      -0,
      -1,
      2 ** 28 - 1,
      2 ** 28,
      -(2 ** 28),
      -(2 ** 28) - 1,
      2 ** 40,
      NaN,
      -Infinity,
      null,
      undefined,
      true,
      false,
    ]),
];

/** `made` has the containers so far, which may come again, also inside themselves. */
function value(depth, made) {
  if (depth > 0 && chance(0.02)) return pick(made);
  if (depth === 3 || (depth > 0 && chance(made.length > 40 ? 0.97 : 0.7))) return pick(LEAVES)();
  const container = pick([[], [], {}, {}, new Map(), new Set()]);
  made.push(container);
  for (let count = pick([0, 1, 3, depth === 0 ? 2100 : 5, depth < 2 ? 130 : 2]); count > 0; count--) {
    const item = value(depth + 1, made);
    if (Array.isArray(container)) container.push(item);
    else if (container instanceof Map) container.set(value(depth + 1, made), item);
    else if (container instanceof Set) container.add(item);
    else
      Object.defineProperty(container, text(), { value: item, writable: true, enumerable: true, configurable: true });
  }
  return container;
}

/** `partners` has the one shared object for each original. */
function assertReadsLike(shared, original, partners = new Map()) {
  if (Object(original) !== original) return assert.ok(Object.is(shared, original));
  if (partners.has(original)) return assert.ok(partners.get(original) === shared);
  partners.set(original, shared);
  assert.ok(structuredClone(shared) === shared);
  if (original instanceof Map || original instanceof Set) {
    const [entries, absent] = [[...shared.entries()], pick(LEAVES)()];
    assert.deepEqual(
      [shared.size, entries.length, shared.has(absent)],
      [original.size, original.size, original.has(absent)],
    );
    for (const [index, [key, item]] of [...original.entries()].entries()) {
      assertReadsLike(entries[index][0], key, partners);
      assertReadsLike(entries[index][1], item, partners);
      assert.ok(shared.has(entries[index][0]));
      if (original instanceof Map) assertReadsLike(shared.get(partners.get(key) ?? key), item, partners);
    }
    return;
  }
  assert.deepEqual(
    [Array.isArray(shared), Reflect.ownKeys(shared)],
    [Array.isArray(original), Reflect.ownKeys(original)],
  );
  for (const key of Object.keys(original)) assertReadsLike(shared[key], original[key], partners);
  const key = text();
  assert.deepEqual([key in shared, Object.hasOwn(shared, key)], [key in original, Object.hasOwn(original, key)]);
  if (!Array.isArray(original)) return;
  const expected = original.map((item) => partners.get(item) ?? item);
  for (const items of [[...shared], shared.map((item) => item), shared.filter(() => true), shared.slice()]) {
    assert.ok(items.length === expected.length && items.every((item, index) => Object.is(item, expected[index])));
  }
}

for (let round = 0; round < Number(process.env.ROUNDS ?? 60); round++) {
  const original = value(0, []);
  const shared = share(round % 3 ? original : unshare(original));
  assertReadsLike(shared, original);
  assert.equal(inspect(shared), inspect(unshare(original)));
  assert.deepEqual(shared, original);
  assert.deepEqual(unshare(shared), original);
  assert.ok(Object.isFrozen(shared));
  assertReadsLike(shared, original);
}
