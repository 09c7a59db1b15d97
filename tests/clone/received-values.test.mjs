// Received values are written straight into the heap. They must behave like any others, also in optimised code.
import assert from 'node:assert/strict';
import { receiveMessageOnPort } from 'node:worker_threads';
import { seeded } from '../support/random.mjs';
import { watchPath } from './fixtures/path.mjs';
import { assertSame, throughV8 } from './fixtures/values.mjs';

const { port1, port2 } = new MessageChannel();
const throughPort = (value) => (port1.postMessage(value), receiveMessageOnPort(port2).message);
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const { below, pick } = seeded(2);
const assertPath = watchPath();

for (const [copy, key] of [
  [structuredClone, 'local'],
  [throughPort, 'sent'],
]) {
  // A field that has held only one kind of value comes to hold another, after code has been optimised for it.
  const kinds = [
    () => 7,
    () => 0.5,
    () => 3,
    () => ({ inner: 1 }),
    () => ({ other: 2, inner: 4 }),
    () => 'text',
    () => null,
  ];
  for (let round = 0; round < 10; round++) {
    const field = `${key}${round}`;
    const read = new Function('rows', `return rows.map(({ ${field}: value }) => String(value?.inner ?? value)).join()`);
    for (const make of times(4, () => pick(kinds))) {
      const rows = times(1000, () => ({ [field]: make() }));
      const expected = read(throughV8(rows));
      for (let i = 0; i < 5; i++) assert.equal(read(copy(rows)), expected);
    }
  }

  // Numbers that a class changes in place are not shared.
  const original = times(50, (i) => ({ [`${key}Real`]: i + 0.5 }));
  const [first, second] = [copy(original), copy(original)];
  first.forEach((row) => (row[`${key}Real`] += 1));
  assert.deepEqual(
    second,
    times(50, (i) => ({ [`${key}Real`]: i + 0.5 })),
  );
  assert.deepEqual(original, second);

  // Cycles through every kind of container, with enough allocation inside for collections to come meanwhile.
  const root = { children: [], byName: new Map(), members: new Set(), 7: null };
  root[7] = root;
  for (let i = 0; i < 10_000; i++) {
    const child = { parent: root, siblings: root.children, name: `child ${i}`, ring: null, weight: i / 3 };
    child.ring = { back: child, names: root.byName, members: root.members };
    root.children.push(child);
    root.byName.set(i % 2 ? child : root, child.name);
    root.members.add(child.name);
  }
  for (let round = 0; round < 3; round++) {
    const { children, byName, members, 7: self } = copy(root);
    assert.ok(
      children.every(
        (child, i) =>
          child.parent === self &&
          child.siblings === children &&
          child.ring.back === child &&
          child.ring.names === byName &&
          child.ring.members === members &&
          child.weight === i / 3 &&
          members.has(`child ${i}`),
      ),
    );
    assert.deepEqual([byName.get(self), byName.get(children[1])], ['child 9998', 'child 1']);
  }

  // Tables can be searched, and grow and shrink.
  const keys = [0, -1, 2 ** 31, 0.5, NaN, 5n, 2n ** 70n, '', 'a', '한글', 'x'.repeat(20_000), null, undefined, true];
  for (let size = 0; size <= keys.length; size++) {
    const map = copy(new Map(keys.slice(0, size).map((each, i) => [each, i])));
    assert.deepEqual(
      keys.map((each) => map.get(each)),
      keys.map((_, i) => (i < size ? i : undefined)),
    );
    times(40, (i) => map.set(`more ${i}`, i).delete(keys[i]));
    assert.deepEqual(
      [...map.values()],
      times(40, (i) => i),
    );
  }

  const table = copy(Object.fromEntries([['toJSON', 0], ['then', 0], ...times(2000, (i) => [`word ${i}`, i])]));
  Object.assign(table, { toJSON: () => 'own', then: (resolve) => resolve('own') }); // oxlint-disable-line no-thenable -- under test
  assert.deepEqual([JSON.stringify(table), await table], ['"own"', 'own']);

  const indexed = Object.fromEntries(times(500, (i) => [i * 2 + below(2), { i }]));
  assertSame(copy(indexed), throughV8(indexed));
  assert.equal(Object.assign(copy(indexed), { 5000: 'far' })[5000], 'far');

  const dates = times(500, () => new Date((below(2 ** 31) - 2 ** 30) * 4000));
  const fields = (date) => [
    date.getFullYear(),
    date.getMonth(),
    date.getDate(),
    date.getDay(),
    date.getHours(),
    date.getSeconds(),
  ];
  assert.deepEqual(copy(dates).map(fields), dates.map(fields));

  const [empty, zero, integers, doubles] = copy(['', 0n, [1, 2], [0.5, 1]]);
  assert.ok(!empty && !zero);
  assert.deepEqual(
    [Object.assign(integers, { 0: 'a', 2: 0.5 }), Object.assign(doubles, { 1: null })],
    [
      ['a', 2, 0.5],
      [0.5, null],
    ],
  );

  // No script runs while a value is built.
  // oxlint-disable-next-line no-extend-native -- under test
  Object.defineProperty(Array.prototype, 4, { set() {}, configurable: true });
  const items = copy(['a', 'b', 'c', 'd', 'e']);
  delete Array.prototype[4];
  assert.equal(items.join(''), 'abcde');
}
port1.close();
assertPath(100);
