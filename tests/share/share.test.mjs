import assert from 'node:assert/strict';
import { Console } from 'node:console';
import { PassThrough } from 'node:stream';
import { inspect } from 'node:util';
import { Pool, share, unshare } from 'heddle';
import { TASKS, range } from '../pool/fixtures/setup.mjs';

const original = { rows: range(100).map((id) => ({ id, name: `행 ${id}`, tags: ['a', id / 2] })), nothing: null };
const data = share(original);
assert.equal(JSON.stringify(data), JSON.stringify(original));
assert.deepEqual(data, original);
assert.equal(inspect(data.rows[3]), inspect(original.rows[3]));
assert.deepEqual(
  [Array.isArray(data.rows), data.rows.length, data.rows.at(-1).id, data.rows[100], data.rows['01'], 'rows' in data],
  [true, 100, 99, undefined, undefined, true],
);
assert.deepEqual(
  data.rows.filter(({ id }) => id > 97).map(({ name }) => name),
  ['행 98', '행 99'],
);
const seventh = data.rows[7];
assert.deepEqual(
  [data.rows[8].id, data.rows.indexOf(seventh), data.rows.includes({}), seventh.tags.indexOf(3.5)],
  [8, 7, false, 1],
);

for (const write of [
  () => {
    data.x = 1;
  },
  () => {
    data.rows[0].id = 1;
  },
  () => delete data.rows,
  () => data.rows.push(0),
  () => data.rows.sort(() => -1),
  () => Object.setPrototypeOf(data, null),
]) {
  assert.throws(write, TypeError);
}
for (const value of [() => {}, Symbol('s'), /a/, new SharedArrayBuffer(8), new (class Row {})()]) {
  assert.throws(() => share({ rows: [0, { 'a b': new Map([['key', value]]) }] }), {
    code: 'ERR_INVALID_ARG_TYPE',
    message: /at value\.rows\[1\]\['a b'\]\.get\('key'\) it found/,
  });
}

// What cannot be changed in place.
const rich = share({
  map: new Map([[1, 2]]),
  set: new Set([1]),
  date: new Date(5),
  bytes: Uint8Array.of(1, 2),
  long: range(5000),
});
for (const write of [
  () => rich.map.set(1, 3),
  () => rich.set.clear(),
  () => rich.date.setTime(0),
  () => rich.bytes.fill(0),
  () => (rich.bytes[0] = 9),
  () => crypto.getRandomValues(rich.bytes),
  () => structuredClone(rich.bytes, { transfer: [rich.bytes.buffer] }),
  () => rich.long.push(0),
  () => (rich.long[0] = 9),
  () => (rich.long.length = 0),
]) {
  assert.throws(write, TypeError, String(write));
}
assert.deepEqual(
  [...rich.bytes, rich.long.length, Object.isFrozen(rich.long), rich.long[4999]],
  [1, 2, 5000, true, 4999],
);
assert.deepEqual(rich.set.union(new Set([2])), new Set([1, 2]));
assert.equal(
  share({
    get computed() {
      return rich.long;
    },
  }).computed[7],
  7,
);
const writable = unshare(rich);
writable.map.set(1, 3);
writable.bytes[0] = writable.long[0] = 9;
assert.deepEqual([writable.map.get(1), writable.bytes[0], rich.map.get(1), rich.bytes[0]], [3, 9, 2, 1]);

// It stays shared through a clone, whatever else is in the message, and other proxies are still refused.
const copy = structuredClone({
  data,
  again: data,
  error: new RangeError('r'),
  blob: new Blob(['b']),
  map: new Map([[1, data.rows]]),
});
assert.deepEqual(
  [copy.data === copy.again, copy.error.name, await copy.blob.text(), copy.map.get(1)[5].id],
  [true, 'RangeError', 'b', 5],
);
assert.throws(() => {
  copy.data.x = 1;
}, TypeError);
assert.throws(() => structuredClone([data, new Proxy({}, {})]), { name: 'DataCloneError' });
await using pool = new Pool(TASKS, { size: 1 });
assert.equal(await pool.run('read', [data, 42]), '행 42');

const ring = { name: 'ring' };
ring.next = ring;
assert.equal(share(ring).next.next.name, 'ring');
let deep = share(range(200_000).reduce((inner) => [inner], 'core'));
while (typeof deep !== 'string') [deep] = deep;
assert.equal(deep, 'core');

function tableOf(value) {
  const output = new PassThrough();
  new Console(output).table(value);
  return `${output.read()}`;
}
for (const value of [new Map([['a', 1]]), new Set([2]), { 1: { a: 1 } }])
  assert.equal(tableOf(share(value)), tableOf(value));
