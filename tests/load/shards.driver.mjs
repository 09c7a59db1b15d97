// Shards run exact shares, and merging them gives what one run gives.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { run } from '../support/driver.mjs';
import { load, report } from './fixtures/support.mjs';

// Values depend on the user alone, and are so uneven that averaging the shards' percentiles would be far off.
const script = `
  const cost = new Trend('cost'), ids = new Counter('ids'), even = new Rate('even');
  export const options = { thresholds: { cost: ['p(95)<1e6'], 'cost{kind:rare}': ['count==300'], ids: ['count==55'] } };
  export default function ({ id, iteration }) {
    if (iteration > 0) return;
    ids.add(id);
    even.add(id % 2 === 0);
    for (let step = 1; step <= 100; step++) {
      cost.add(step * id ** (id % 3 ? 1 : 3), { kind: id % 3 ? 'common' : 'rare' });
    }
  }`;
const flags = ['--vus', '10', '--iterations', '1000'];
const inShards = (count, ...args) =>
  Promise.all(Array.from({ length: count }, (_, index) => load(...args, '--shard', `${index}/${count}`)));
const [whole, shards] = await Promise.all([load(script, ...flags), inShards(3, script, ...flags, '--no-thresholds')]);
const files = shards.map(({ file }) => file);
assert.deepEqual(
  shards.map(({ status, metrics }) => [status, metrics.iterations.count, metrics.vus_max.value]),
  [
    [0, 334, 4],
    [0, 333, 3],
    [0, 333, 3],
  ],
);
assert.doesNotMatch(shards[0].stdout, /missing/);

const merged = await report(...files.toReversed());
assert.deepEqual([merged.status, whole.status], [0, 0], merged.stdout);
for (const name of ['cost', 'cost{kind:rare}', 'even', 'vus_max'])
  assert.deepEqual(merged.metrics[name], whole.metrics[name], name);
assert.deepEqual(merged.summary.thresholds, whole.summary.thresholds);
assert.equal(merged.metrics.iterations.count, 1000);
assert.equal((await report(whole.file)).stdout, whole.stdout, 'a report says what the run said');
assert.deepEqual(
  (await report((await report(files[0], files[2])).file, files[1])).metrics.cost,
  whole.metrics.cost,
  'a merged file merges',
);

const log = files.map((file) => `Running\n${readFileSync(file, 'utf8')}`).join('');
assert.match((await run(['report', '-'], { input: log })).stdout, /3 of 3 shards[^]*PASSED/);

const partial = await report(files[0], files[2]);
assert.equal(partial.status, 99);
assert.match(partial.stdout, /Shard 1\/3 is missing/);
for (const [others, pattern] of [
  [[files[0]], /shard 0\/3 is given twice/],
  [[whole.file], /a test in 1 shards, not 3/],
]) {
  const { status, stderr } = await report(files[0], ...others);
  assert.equal(status, 1);
  assert.match(stderr, pattern);
}

const empty = 'export default function () {}';
const countsOf = (runs) => runs.map(({ metrics }) => metrics.iterations.count + metrics.dropped_iterations.count);
const startAt = Date.now() + 700;
const [arrivals, fewUsers] = await Promise.all([
  inShards(3, empty, '--rate', '0', '--stage', '100ms:1000,50ms:1000', '--start-at', new Date(startAt).toISOString()),
  inShards(3, empty, '--vus', '2', '--iterations', '9'),
]);
assert.deepEqual(
  [countsOf(arrivals), countsOf(fewUsers)],
  [
    [34, 33, 33],
    [5, 4, 0],
  ],
);
for (const { result } of arrivals) assert.ok(result.runs[0].startedAt >= startAt - 1);
assert.equal((await report(...fewUsers.map(({ file }) => file))).status, 0);
assert.equal((await report(fewUsers[0].file)).status, 1, 'a part of a test does not pass');
assert.equal((await report(fewUsers[0].file, '--allow-missing')).status, 0);

// Whole runs add their users only if they ran at the same time.
const idle = (users) => load('export default () => sleep(0.1);', '--vus', users, '--duration', '1500ms');
const together = await Promise.all([idle('3'), idle('4')]);
const later = await idle('5');
assert.equal((await report(...together.map(({ file }) => file), later.file)).metrics.vus.max, 7);
assert.equal((await report(together[0].file, later.file)).metrics.vus.max, 5);
