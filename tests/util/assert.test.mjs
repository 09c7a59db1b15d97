import assert from 'node:assert';
import strict from 'node:assert/strict';

/** Checks assert without relying on it. */
function failureOf(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof assert.AssertionError) return error;
    throw error;
  }
  throw new Error(`${action} did not fail`);
}

function ring(size, last) {
  const first = { value: 0 };
  let node = first;
  for (let i = 1; i < size; i++) node = node.next = { value: 0 };
  Object.assign(node, { value: last, next: first });
  return first;
}

// Each equals a second copy of itself, and none of the others.
const key = Symbol('key');
const makeValues = () => [
  0,
  -0,
  NaN,
  '0',
  null,
  undefined,
  {},
  Object.create(null),
  { a: undefined },
  { [key]: 1 },
  { [key]: 2 },
  [],
  [undefined],
  Object.assign([], { length: 1 }),
  Object.assign([], { a: 1 }),
  new Date(0),
  new Date(1),
  /a/,
  /a/g,
  Object(1),
  Object(2),
  new Error('a'),
  new Error('b'),
  new TypeError('a'),
  new Error('a', { cause: 1 }),
  new Set([{ a: 1 }, { a: 1 }]),
  new Set([{ a: 1 }, { a: 2 }]),
  new Map([[{}, 1]]),
  new Map([[{}, 2]]),
  Uint8Array.of(1),
  Uint8Array.of(2),
  Buffer.of(1),
  Uint8Array.of(1).buffer,
  Uint8Array.of(2).buffer,
  new URL('http://a/'),
  new URL('http://b/'),
  ring(30, 1),
  ring(30, 2),
];
makeValues().forEach((a, i) =>
  makeValues().forEach((b, j) => {
    if (i === j) assert.deepStrictEqual(a, b);
    else failureOf(() => assert.deepStrictEqual(a, b, 'differs'));
  }),
);

assert.deepEqual({ a: [1], b: new Set([1]) }, { a: ['1'], b: new Set(['1']) });
failureOf(() => strict.deepEqual([1], ['1']));
assert.partialDeepStrictEqual({ a: [1, 2, 3], b: 1 }, { a: [1, 3] });
failureOf(() => assert.partialDeepStrictEqual({ a: [1, 2, 3] }, { a: [3, 1] }));

const { message, code, actual, operator } = failureOf(() => strict.deepEqual({ a: 1, b: 2 }, { a: 1, b: 3 }));
strict.deepEqual([code, actual, operator], ['ERR_ASSERTION', { a: 1, b: 2 }, 'deepStrictEqual']);
strict.equal(
  message,
  'Expected values to be strictly deep-equal:\n+ actual - expected\n\n  {\n    a: 1,\n+   b: 2\n-   b: 3\n  }\n',
);
strict.match(failureOf(() => assert(actual.a > 1)).message, /falsy value:\n\n.*actual\.a > 1/);
strict.equal(failureOf(() => assert.equal(1, 2, 'mine')).message, 'mine');

function raise() {
  throw Object.assign(new RangeError('too far'), { code: 'FAR' });
}
for (const expected of [RangeError, /too far/, { code: 'FAR', message: /far/ }, (error) => error.code === 'FAR']) {
  assert.throws(raise, expected);
}
for (const expected of [TypeError, /near/, { code: 'NEAR' }, () => false])
  failureOf(() => assert.throws(raise, expected));
failureOf(() => assert.throws(() => {}));
failureOf(() => assert.doesNotThrow(raise));
failureOf(() => assert.ifError(0));
await assert.rejects(async () => raise(), RangeError);
await assert.rejects(assert.rejects(Promise.resolve()), { message: 'Missing expected rejection.' });
