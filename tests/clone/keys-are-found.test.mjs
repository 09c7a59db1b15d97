// The keys of a map, set or dictionary that has been cloned are found, whether or not the receiver knew their texts.
import assert from 'node:assert/strict';
import { Pool } from 'heddle';

function make(round, count) {
  const key = (i) => ['', `${i}`, `k${i}`, `${round} new ${i}`, `é${i}`, `한${i}`, `${i}`.padEnd(300, '.'), i][i % 8];
  const entries = Array.from({ length: count }, (_, i) => [key(i), i]);
  return { map: new Map(entries), set: new Set(entries.map(([text]) => text)), object: Object.fromEntries(entries) };
}

await using pool = new Pool({ size: 1 });
for (const [round, count] of [0, 1, 7, 16, 17, 33, 1000, 20_000, 20_000].entries()) {
  const received = await pool.run(make, [round, count]);
  const expected = make(round, count);
  for (const { map, set, object } of [received, structuredClone(expected)]) {
    assert.deepEqual(
      [[...map], [...set], Object.keys(object)],
      [[...expected.map], [...expected.set], Object.keys(expected.object)],
    );
    for (const [key, value] of expected.map) assert.ok(map.get(key) === value && set.has(key) && object[key] === value);
  }
}

// With this many unique strings, using one as a key also looks at its neighbours in the heap, of any length or width.
const words = Array.from({ length: 90_000 }, (_, i) => `${i.toString(36)}-`.padEnd(i % 70, i % 97 ? '.' : '한'));
const counts = new Map();
for (const text of [words.join(' '), words.filter((word) => !word.includes('한')).join(' ')]) {
  for (const word of text.split(' ')) counts.set(word, (counts.get(word) ?? 0) + 1);
}
assert.deepEqual([...counts.keys()], words);
assert.ok(words.every((word) => counts.get(word) === (word.includes('한') ? 1 : 2)));
