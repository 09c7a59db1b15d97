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
