// Result files of version 1 keep opening, others are refused, and names stay text wherever they are shown.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tempFolder } from '../support/driver.mjs';
import { load, report, serve } from './fixtures/support.mjs';

const [first, second] = [0, 1].map((shard) => resolve(`fixtures/version-1-shard-${shard}.json`));
const old = await report(first, second);
assert.equal(old.status, 99, old.stderr);
assert.deepEqual([old.metrics.http_reqs.count, old.metrics.checks.fails, old.metrics.vus_max.value], [40, 4, 4]);
assert.deepEqual(old.metrics.change, {
  count: 4,
  avg: -0.25,
  min: -2.5,
  med: -1,
  max: 2,
  'p(90)': 2,
  'p(95)': 2,
  'p(99)': 2,
});
assert.deepEqual(
  old.summary.thresholds.map(({ passed }) => passed),
  [true, false],
);

const text = readFileSync(first, 'utf8');
const folder = tempFolder({
  'newer.json': '{"format":"heddle-load","version":3,"runs":"of another shape"}',
  'foreign.json': '{"metrics":{}}',
  'cut.json': text.slice(0, 1000),
  'damaged.json': text.replace('"shards":2', '"shards":0'),
  'pretty.json': `\uFEFF${JSON.stringify(JSON.parse(text), null, 2).replaceAll('\n', '\r\n')}`,
});
const refusals = {
  newer: /version 3, and this heddle reads only versions 1 to 2/,
  foreign: /not a result/,
  cut: /cut short/,
  damaged: /damaged/,
  absent: /No such file/,
};
for (const [name, pattern] of Object.entries(refusals)) {
  const { status, stderr } = await report(join(folder, `${name}.json`));
  assert.equal(status, 1);
  assert.ok(stderr.includes(`${name}.json`) && pattern.test(stderr), stderr);
}
assert.equal((await report(join(folder, 'pretty.json'), second)).stdout, old.stdout);

const { url } = await serve((_, response) => response.end());
const markup = '</td></title><img src=x onerror="alert(1)">\u001b[2J\n베틀';
const page = join(folder, 'run.html');
const run = await load(
  `
  const name = ${JSON.stringify(markup)};
  export const options = { thresholds: { ['checks{check:' + name + '}']: ['rate==1'], script_errors: ['count==1'] } };
  export default async function () {
    await group(name, () => fetch('${url}/', { tags: { name, [name]: name } }));
    await fetch("${url}/it's&lt;");
    check(1, { [name]: true });
    throw new Error(name);
  }`,
  '--html',
  page,
);
assert.equal(run.status, 0, run.stdout);
assert.ok(!run.stdout.includes('\u001b') && !run.stdout.includes('\n베틀'));
const html = readFileSync(page, 'utf8');
assert.doesNotMatch(html, /<img|<script|<link|="alert|@import|url\(/);
assert.ok(html.includes('GET &lt;/td&gt;&lt;/title&gt;&lt;img src=x onerror=&quot;alert(1)&quot;&gt;'));
assert.ok(html.includes(`GET ${url}/it&#39;s&amp;lt;`));
for (const title of ['Throughput per second', 'Request latency', 'Errors per second'])
  assert.ok(html.includes(`aria-label="${title}"`));
const again = await report(run.file, '--html', join(folder, 'again.html'));
assert.equal(readFileSync(again.file, 'utf8'), readFileSync(run.file, 'utf8'));
assert.equal(readFileSync(join(folder, 'again.html'), 'utf8'), html);
