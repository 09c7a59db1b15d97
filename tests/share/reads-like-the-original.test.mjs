// Arbitrary plain data reads the same after share(), and after crossing a port.
import assert from 'node:assert/strict';
import { share } from 'heddle';
import { seeded } from '../support/random.mjs';

const { below, chance, next, pick } = seeded(5);
const text = () =>
  pick(['', 'a', 'ÿ', '한', '\ud800', '__proto__', 'length', 'toString', '0', '12']).repeat(pick([1, 1, 2, 33])) +
  (chance(0.5) ? below(500) : '');
const LEAVES = [
  text,
  next,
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

function value(depth) {
  if (depth === 3 || (depth > 0 && chance(0.7))) return pick(LEAVES)();
  const items = Array.from({ length: pick([0, 1, 3, depth === 0 ? 300 : 5, depth < 2 ? 65 : 2]) }, () =>
    value(depth + 1),
  );
  return chance(0.5) ? items : Object.fromEntries(items.map((item) => [text(), item]));
}

function assertReadsLike(shared, original) {
  if (Object(original) !== original) return assert.ok(Object.is(shared, original));
  assert.deepEqual(
    [Array.isArray(shared), Reflect.ownKeys(shared)],
    [Array.isArray(original), Reflect.ownKeys(original)],
  );
  for (const key of Object.keys(original)) assertReadsLike(shared[key], original[key]);
  const key = text();
  assert.deepEqual([key in shared, Object.hasOwn(shared, key)], [key in original, Object.hasOwn(original, key)]);
}

for (let round = 0; round < Number(process.env.ROUNDS ?? 150); round++) {
  const original = value(0);
  assertReadsLike(round % 2 ? share(original) : structuredClone(share(original)), original);
}
