// A shared value crosses from wherever it is in a message, and the rest of that message is cloned as usual.
import assert from 'node:assert/strict';
import { deserialize, serialize } from 'node:v8';
import { markAsUncloneable } from 'node:worker_threads';
import { Pool, SharedMap, share } from 'heddle';

const ring = { name: 'ring' };
ring.next = ring;
const original = {
  rows: Array.from({ length: 5000 }, (_, id) => ({ id })),
  byIndex: { 1: 'a', 2: 'b' },
  small: [1, 2],
  map: new Map([['a', { n: 1 }]]),
  set: new Set([1, 'b']),
  date: new Date(0),
  bytes: new Uint8Array([1, 2]),
  ring,
};
const data = share(original);

/** Each wraps a value, and finds it again in the clone. */
const PLACES = [
  [(part) => new Error('failed', { cause: part }), (error) => error.cause],
  [(part) => [new TypeError('a', { cause: new Error('b', { cause: { part } }) })], ([error]) => error.cause.cause.part],
  [(part) => Object.defineProperty({}, 'part', { get: () => part, enumerable: true }), ({ part }) => part],
  [(part) => Object.defineProperty({ part }, 'other', { get: () => 1, enumerable: true }), ({ part }) => part],
  [(part) => Object.assign([1], { part }), ({ part }) => part],
  [(part) => Object.assign([], { 4e9: part }), (sparse) => sparse[4e9]],
  [
    (part) => new Error('', { cause: new Map([[part, new Set([part])]]) }),
    ({ cause }) => [...cause.get(...cause.keys())][0],
  ],
  [(part) => Array.from({ length: 2100 }).reduce((inner) => [inner], { part }), (deep) => deep.flat(Infinity)[0].part],
];

await using pool = new Pool({ size: 1 });
const stored = new SharedMap();
for (const [key, part] of Object.entries(data)) {
  for (const [wrap, find] of PLACES) {
    assert.ok(find(structuredClone(wrap(part))) === part, `${key} in ${wrap}`);
    assert.ok(find(stored.set(key, wrap(part)).get(key)) === part, `${key} in ${wrap}`);
    assert.ok(find(await pool.run((value) => value, [wrap(part)])) === part, `${key} in ${wrap}`);
    assert.deepEqual(find(deserialize(serialize(wrap(part)))), original[key]);
  }
}
const restored = deserialize(serialize({ data, again: data.rows[7] }));
assert.deepEqual(restored.data, original);
assert.equal(restored.again, restored.data.rows[7]);
assert.throws(() => serialize([data, () => {}]), /could not be cloned/);

// Getters run once and in order, and what is met twice stays one object.
const reads = [];
const twice = { n: 1 };
const moved = new ArrayBuffer(8);
const error = new RangeError('far', { cause: twice });
const message = {
  twice,
  rows: data.rows,
  get first() {
    reads.push('first');
    delete this.gone;
    return Object.defineProperty({}, 'inner', { get: () => reads.push('inner'), enumerable: true });
  },
  gone: 1,
  get last() {
    return reads.push('last');
  },
  ['__proto__']: 5,
  holes: Object.assign([1], { 2: 3, length: 5 }),
  others: [new Blob(['b']), /x/g, Object(1n), new DOMException('no', 'AbortError'), moved, process.env],
  error,
};
message.self = message;
const copy = structuredClone(message, { transfer: [moved] });
assert.deepEqual(reads, ['first', 'inner', 'last']);
assert.deepEqual(Object.keys(copy), Object.keys(message));
assert.ok(copy.self === copy && copy.error.cause === copy.twice && copy.rows === data.rows && moved.detached);
assert.deepEqual([copy.error, copy.error.stack, copy.holes], [error, error.stack, message.holes]);
const [blob, pattern, boxed, exception, buffer, env] = copy.others;
assert.deepEqual(
  [await blob.text(), pattern, boxed, exception.name, buffer.byteLength, env],
  ['b', /x/g, Object(1n), 'AbortError', 8, { ...process.env }],
);
const beside = structuredClone([twice, data.rows, error]);
assert.equal(beside[0], beside[2].cause);

const marked = { n: 1 };
markAsUncloneable(marked);
const REFUSED = [
  marked,
  new Proxy({}, {}),
  new URL('a:b'),
  new Intl.Collator(),
  [].values(),
  new WeakRef({}),
  globalThis,
];
for (const refused of [...REFUSED, new (class extends Intl.Collator {})()])
  assert.throws(() => structuredClone(new Error('', { cause: [data.rows, refused] })), { name: 'DataCloneError' });
