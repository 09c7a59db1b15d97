// maxBytes, ttl, and the limit of a map that has neither.
import assert from 'node:assert/strict';
import { SharedMap } from 'heddle';
import { seeded } from '../support/random.mjs';
import { sleep } from '../support/workers.mjs';

const FULL = { name: 'RangeError', code: 'ERR_SHARED_MAP_FULL' };
const { below, chance } = seeded(7);
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

{
  // The oldest go first, unless they are in use.
  const cache = new SharedMap({ maxBytes: 1_050_000 });
  for (let i = 0; i < 100; i++) {
    cache.set(i, new Uint8Array(100_000));
    assert.ok(cache.get(0));
  }
  assert.deepEqual([...cache.keys()], [0, ...range(91, 100)]);
  assert.throws(() => cache.set(0, new Uint8Array(1_050_000)), FULL);
  assert.equal(cache.size, 10);
  // An entry that grows is not evicted to make room for itself.
  cache.update(91, (old) => ({ old, more: new Uint8Array(940_000) }));
  assert.deepEqual([...cache.keys()], [91]);
  assert.equal(cache.get(91).old.length, 100_000);
}

{
  // Whatever is done to it, a cache neither passes its limit nor loses room.
  const cache = new SharedMap({ maxBytes: 300_000 });
  const buffers = range(0, 20).map(() => new SharedArrayBuffer(below(40_000)));
  const capacity = () => range(0, 3000).reduce((map, i) => map.set(i, i), cache).size;
  const atFirst = capacity();
  assert.ok(atFirst > 1000 && atFirst < 3000);
  for (let step = 0; step < 5000; step++) {
    const [key, shared] = [`${below(60)}`, range(0, below(3)).map(() => below(20))];
    if (chance(0.2)) cache.delete(key);
    else
      assert.ok(
        cache.set(key, { own: 'x'.repeat(below(40_000)), shared, held: shared.map((i) => buffers[i]) }).has(key),
      );
    if (step % 100 !== 0) continue;
    const values = [...cache.values()].filter((value) => typeof value === 'object');
    const held = [...new Set(values.flatMap((value) => value.shared))].map((i) => buffers[i].byteLength);
    assert.ok([...held, ...values.map(({ own }) => own.length)].reduce((a, b) => a + b, 0) <= 300_000);
  }
  cache.clear();
  assert.ok(Math.abs(capacity() - atFirst) < atFirst / 50);

  // One shared buffer counts once, however many entries hold it.
  const buffer = new SharedArrayBuffer(200_000);
  cache.clear();
  for (let i = 0; i < 50; i++) cache.set(i, buffer);
  assert.equal(cache.size, 50);
}

{
  // One string stands for gigabytes here: each entry counts it, but they keep one copy.
  const [map, text] = [new SharedMap(), 'x'.repeat(8 << 20)];
  let count = 0;
  assert.throws(() => {
    for (map.set('small', 1); count <= 512; count++) map.set(count, text);
  }, FULL);
  assert.throws(() => map.set('small', text), /full, at \d+ bytes/);
  assert.deepEqual([...map.keys()], ['small', ...range(0, count)]);
  assert.deepEqual([map.get('small'), map.get(0) === text], [1, true]);
  map.set(0, text).delete(1);
  assert.ok(map.set('fits again', text).has('fits again'));
}

{
  // Each entry is there for all of its time and no longer. `set` and `update` start that again, and `add` does not.
  const TTL = 60;
  const map = new SharedMap({ ttl: TTL });
  const written = new Map();
  let [live, expired] = [0, 0];
  for (const until = performance.now() + 600; performance.now() < until; await sleep(1)) {
    const [key, began] = [below(30), performance.now()];
    const isThere = map.has(key);
    const { from = -Infinity, to = -Infinity } = written.get(key) ?? {};
    if (performance.now() < from + TTL - 1) assert.ok(isThere && ++live);
    if (began > to + TTL + 1) assert.ok(!isThere && map.get(key) === undefined && !map.delete(key) && ++expired);
    const way = below(3);
    if (way === 0) map.set(key, 5);
    else if (way === 1) map.update(key, () => 5);
    else if (map.add(key) > 1) continue;
    written.set(key, { from: began, to: performance.now() });
  }
  assert.ok(live > 0 && expired > 0);
  map.set('text', 'soon gone');
  await sleep(TTL + 5);
  assert.deepEqual([map.add('text'), map.size, [...map]], [1, 1, [['text', 1]]]);
}

{
  // Options change a named map, with the entries that it has. Leaving them out changes nothing.
  const map = new SharedMap({ name: 'settings' });
  for (let i = 0; i < 10; i++) map.set(i, new Uint8Array(100_000));
  assert.deepEqual([...new SharedMap({ name: 'settings', maxBytes: 350_000, ttl: 1e6 }).keys()], [7, 8, 9]);
  assert.equal(new SharedMap({ name: 'settings' }).set(10, new Uint8Array(100_000)).size, 3);
  assert.equal(new SharedMap({ name: 'settings', ttl: 1 }).has(0), false);
  await sleep(5);
  assert.equal(map.size, 0);
  new SharedMap({ name: 'settings', ttl: Infinity }).set('stays', 1);
  await sleep(5);
  assert.equal(map.size, 1);
}
