// A baseline flags a slowdown of 20%, and not the noise between runs. Seeded times stand in for a server's, so that a
// busy machine changes nothing.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tempFolder } from '../support/driver.mjs';
import { load, report, serve } from './fixtures/support.mjs';

const { url } = await serve((_, response) => response.end());
const real = await load(`export default () => Promise.all([fetch('${url}/list'), fetch('${url}/item')]);`);
assert.equal(real.result.version, 2);

let seed = 123_456_789;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());

function histogram(values, digits) {
  const buckets = values.map((value) => [Math.round(value * 1000), 1]);
  const sum = values.reduce((total, value) => total + value, 0);
  return { digits, scale: 1000, sum, min: Math.min(...values), max: Math.max(...values), buckets };
}

/** A result in which /item has this median. Each run, and each moment of it, is a little faster or slower. */
function result({ median = 20, perSlot = 50, failures = 0, origin = url } = {}) {
  const made = structuredClone(real.result);
  const isItem = ({ tags }) => tags.name === `${url}/item`;
  const level = median * (1 + 0.015 * normal());
  const slots = Array.from({ length: 16 }, () => {
    const moment = level * (1 + 0.03 * normal());
    return Array.from({ length: perSlot }, () => moment * Math.exp(0.25 * normal()));
  });
  made.metrics.http_req_duration.series.find(isItem).totals.trend = histogram(slots.flat(), 2);
  made.metrics.http_req_failed.series.find(isItem).totals.rate = { passes: failures, samples: 16 * perSlot };
  const { timeline } = made.parts.find(isItem);
  timeline.slots = slots.map((times) => ({ ...timeline.slots.at(-1), requests: histogram(times, 1) }));
  return join(tempFolder({ 'result.json': JSON.stringify(made).replaceAll(url, origin) }), 'result.json');
}

const baseline = result();
async function compare(file, ...flags) {
  const { status, stdout, summary } = await report('--baseline', baseline, file, ...flags);
  const item = summary.baseline.find(({ name }) => name.endsWith('/item'));
  return { verdict: [status, item.outcome], item, stdout };
}

for (let run = 0; run < 10; run++) assert.deepEqual((await compare(result())).verdict, [0, 'same']);
for (let run = 0; run < 5; run++) assert.deepEqual((await compare(result({ median: 24 }))).verdict, [99, 'worse']);
assert.deepEqual((await compare(result({ median: 14 }))).verdict, [0, 'better']);

const slow = result({ median: 26, origin: 'https://staging.test' });
const junit = join(tempFolder(), 'junit.xml');
const flagged = await compare(slow, '--junit', junit);
assert.match(flagged.stdout, /✗ GET https:\/\/staging.test\/item: worse, med [\d.]+ms → [\d.]+ms \(\+\d+%\)/);
assert.match(readFileSync(junit, 'utf8'), /\/item"><failure message="worse/);
assert.deepEqual((await compare(slow, '--allow-regression')).verdict, [0, 'worse']);
assert.deepEqual((await compare(slow, '--tolerance', '50')).verdict, [0, 'same']);
assert.deepEqual((await compare(slow, '--min-change', '15')).verdict, [0, 'same']);

const failing = await compare(result({ failures: 40 }));
assert.deepEqual([...failing.verdict, failing.item.med.outcome], [99, 'worse', 'same']);
assert.deepEqual((await compare(result({ failures: 1 }))).verdict, [0, 'same']);

// A comparison of nothing must not pass.
const scarce = await compare(real.file);
assert.deepEqual(scarce.verdict, [99, 'too-few-samples']);
assert.match(scarce.stdout, /nothing has enough samples/);

// Version 1 is a baseline for itself in version 2.
const shards = [0, 1].map((shard) => resolve(`fixtures/version-1-shard-${shard}.json`));
const migrated = await report(...shards);
const again = await report(...shards.flatMap((file) => ['--baseline', file]), migrated.file);
assert.equal(migrated.result.version, 2);
assert.deepEqual([again.summary.baseline[0].name, again.summary.baseline[0].outcome], ['All requests', 'same']);
assert.deepEqual([again.metrics, again.summary.errors], [migrated.metrics, migrated.summary.errors]);
const mixed = await report((await report(shards[0])).file, shards[1]);
assert.deepEqual(mixed.summary, migrated.summary);
const old = JSON.parse(readFileSync(shards[0], 'utf8'));
old.metrics.http_reqs.series.find(({ tags }) => tags.status).tags.status = '503';
const failed = JSON.stringify(old);
const { summary } = await report(join(tempFolder({ 'old.json': failed }), 'old.json'));
assert.deepEqual(summary.errors[0], { error: 'status 503', request: null, count: summary.metrics.http_reqs.count });
