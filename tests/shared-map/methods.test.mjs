// On one thread, a SharedMap does what a Map of structured clones does.
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { SharedMap, share } from 'heddle';
import { seeded } from '../support/random.mjs';

const { below, chance, pick } = seeded(19);

const wideButLatin1 = '한é'.slice(1);
const KEYS = [
  0,
  -0,
  '0',
  1,
  '1',
  NaN,
  -NaN,
  1.5,
  2 ** 53,
  Infinity,
  '',
  'é',
  wideButLatin1,
  '한',
  '\ud800',
  '\udc00',
  '\0',
  '__proto__',
];
for (const length of [20, 21, 22, 95, 96, 5000]) KEYS.push('k'.repeat(length), '글'.repeat(length));
for (let i = 0; i < 40; i++) KEYS.push(`key ${i}`);

const cyclic = { list: [] };
cyclic.list.push(cyclic);
const VALUES = [
  undefined,
  null,
  true,
  0,
  -0,
  NaN,
  7,
  0.1,
  2n ** 80n,
  '',
  'text',
  '한'.repeat(2000),
  'x'.repeat(10_000),
  'y'.repeat(100_000),
  { a: [1, 2.5, { b: 'c' }] },
  new Map([[1, new Set([2])]]),
  new Date(5),
  /a/gi,
  [new RangeError('inside')],
  cyclic,
  [1, , 3],
  {
    get lazy() {
      return 1;
    },
  },
  new Uint8Array(10).fill(3),
  new Float64Array(20_000).fill(0.5),
  new ArrayBuffer(0),
  Array.from({ length: 3000 }, (_, id) => ({ id })),
];

for (const options of [undefined, { ttl: 1e7 }, { maxBytes: 1 << 30 }, { maxBytes: 1 << 30, ttl: 1e7 }]) {
  const [map, model] = [new SharedMap(options), new Map()];
  for (let step = 0; step < 2500; step++) {
    const [key, value] = [pick(KEYS), chance(0.4) ? below(100) : pick(VALUES)];
    const store = (stored) => model.set(key, structuredClone(stored));
    pick([
      () => store(value) && assert.equal(map.set(key, value), map),
      () => assert.deepEqual(map.get(key), model.get(key)),
      () => assert.equal(map.has(key), model.has(key)),
      () => assert.equal(map.delete(key), model.delete(key)),
      () => {
        const old = model.has(key) ? model.get(key) : 0;
        if (typeof old !== 'number') return assert.throws(() => map.add(key, 1), /not a number/);
        assert.equal(map.add(key, 2.5), store(old + 2.5).get(key));
      },
      () => {
        assert.equal(
          map.update(key, (old) => (assert.deepEqual(old, model.get(key)), value)),
          value,
        );
        store(value);
      },
      () => {
        const expected = model.has(key) ? model.get(key) : store(value) && value;
        assert.deepEqual(map.getOrInsert(key, value), expected);
      },
    ])();
    assert.equal(map.size, model.size);
    if (chance(0.05)) assert.deepEqual([...map.keys()], [...model.keys()]);
    if (chance(0.003)) assert.deepEqual([...map], [...model]);
    if (chance(0.003)) assert.equal(map.clear(), model.clear());
  }
}

// Every read is a copy, and so is what was written.
const map = new SharedMap();
const original = { bytes: new Uint8Array(5000) };
map.set('copy', original);
original.bytes[0] = map.get('copy').bytes[1] = 9;
assert.deepEqual(map.get('copy'), { bytes: new Uint8Array(5000) });

// A long string that is read again is the latest, whether or not the last one has been collected.
for (let step = 0, texts = []; step < 3000; step++) {
  const key = below(40);
  if (texts[key] === undefined || chance(0.4))
    map.set(key, (texts[key] = `${step}`.padEnd(100_000, pick(['a', '한']))));
  assert.ok(map.get(key) === texts[key]);
}

// What a message would share, a value shares.
const [cells, inner] = [new Int32Array(new SharedArrayBuffer(4)), new SharedMap()];
map.set('shared', { cells, inner, blob: new Blob(['b'.repeat(9000)]), rows: share([{ id: 4 }]) });
const held = map.get('shared');
held.cells[0] = 3;
held.inner.set('seen', true);
assert.deepEqual(
  [cells[0], inner.get('seen'), await held.blob.text(), held.rows[0].id],
  [3, true, 'b'.repeat(9000), 4],
);

// A loop has the keys that were there when it began, less those deleted since, with their latest values.
map.clear();
for (let i = 0; i < 2000; i++) map.set(i, 'old');
const seen = [];
map.forEach(function (value, key, own) {
  assert.deepEqual([this, own === map, value], ['this', true, key === 0 ? 'old' : 'new']);
  seen.push(key);
  map.delete(key + 1);
  map.set(key + 2, 'new').set(`later ${key}`, 0);
}, 'this');
assert.deepEqual(
  seen,
  Array.from({ length: 1000 }, (_, i) => 2 * i),
);
assert.deepEqual(map.values().take(2).toArray(), ['old', 'new']);

// A call that fails changes nothing.
map.clear();
map.set('kept', 1);
for (const key of [undefined, null, {}, 1n, Symbol('key'), true]) {
  for (const method of ['get', 'has', 'set', 'delete', 'add'])
    assert.throws(() => map[method](key, 1), /string or a number/);
}
assert.throws(() => map.set('kept', () => {}), { name: 'DataCloneError' });
assert.throws(() => map.update('kept', async () => 2), { name: 'DataCloneError' });
assert.throws(() => map.update('kept', () => assert.fail('mine')), /mine/);
assert.throws(() => map.update('kept', 2), { code: 'ERR_INVALID_ARG_TYPE' });
assert.throws(() => map.add('kept', '1'), { code: 'ERR_INVALID_ARG_TYPE' });
assert.deepEqual([...map], [['kept', 1]]);
for (const options of [
  null,
  5,
  [['a', 1]],
  new Map(),
  { max: 1 },
  { maxBytes: 0 },
  { maxBytes: 1.5 },
  { ttl: 0 },
  { ttl: NaN },
  { name: 1 },
]) {
  assert.throws(() => new SharedMap(options), /options/);
}

// No lock is held while a script runs.
assert.equal(
  map.update('kept', (old) => old + map.add('other')),
  2,
);
map.set('getter', {
  get size() {
    return map.set('getter', 0).size;
  },
});
assert.deepEqual(map.get('getter'), { size: 3 });
assert.throws(() => map.update('kept', () => map.add('kept')), /wrote the key/);
assert.equal(
  map.getOrInsertComputed('computed', (key) => key.length),
  8,
);
assert.equal(map.getOrInsertComputed('computed', assert.fail), 8);

assert.equal(inspect(inner), "SharedMap(1) { 'seen' => true }");
assert.equal(inspect(map, { maxArrayLength: 1 }), "SharedMap(4) { 'kept' => 3, ... 3 more items }");
assert.equal(`${map}`, '[object SharedMap]');

const holding = (value) => new SharedMap().set('key', value);
assert.deepEqual(holding({ n: 1 }), holding({ n: 1 }));
assert.notDeepEqual(holding({ n: 1 }), holding({ n: 2 }));
assert.notDeepEqual(holding(1), new SharedMap());
