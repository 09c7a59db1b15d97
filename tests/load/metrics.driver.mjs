// A script's own metrics, tags and groups, and the bound on distinct tags.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { run } from '../support/driver.mjs';
import { load, serve } from './fixtures/support.mjs';

const { url } = await serve((_, response) => response.end());

const own = await load(
  `
  import assert from 'node:assert/strict';
  const [counter, gauge, rate, trend] = [new Counter('c'), new Gauge('g'), new Rate('r'), new Trend('t')];
  export const options = {
    tags: { site: 'a' },
    summaryTrendStats: ['p(1)', 'p(99.9)', 'count'],
    thresholds: {
      'c{site:b}': ['count==2.5'],
      g: ['value==-1', 'max==7'],
      r: ['rate==0.75'],
      t: ['min==-99', 'p(1)==-90', 'med==400', 'p(95)==850', 'max==900', 'avg==400.5'],
      'http_reqs{name:item}': ['count==2'],
      'http_reqs{url:${url}/plain, method:POST}': ['count==1'],
      'http_reqs{group:::outer::inner,kind:deep,expected_response:true}': ['count==1'],
      'group_duration{group:::outer}': ['min>=20'],
      'checks{level:2}': ['rate==0.5'],
      script_errors: ['count==0'],
    },
  };
  export default async function () {
    counter.add(1.5), counter.add(true);
    [3, 7, -1].forEach((value) => gauge.add(value));
    [true, 1, 5, false].forEach((value) => rate.add(value));
    for (let value = -99; value <= 900; value++) trend.add(value);
    await fetch('${url}/items/1', { tags: { name: 'item' } });
    await withTags({ name: 'item' }, async () => { await sleep(0); await fetch('${url}/items/2'); });
    await Promise.all([
      group('outer', async () => {
        await sleep(0.02);
        await group('inner', () => fetch('${url}/', { tags: { kind: 'deep' } }));
      }),
      fetch('${url}/plain?token=secret', { method: 'POST' }),
    ]);
    assert.equal(group('sync', () => 4), 4);
    assert.equal(check(1, { one: (it) => it === 1, two: (it) => it === 2 }, { level: 2 }), false);
    assert.throws(() => check(1, { late: async () => false }), /gave a promise/);
    for (const value of [NaN, Infinity, '1', undefined]) assert.throws(() => trend.add(value), /"value"/);
    for (const name of ['', 'a b', 'http_reqs']) assert.throws(() => new Counter(name), /'name'/);
    assert.throws(() => new Gauge('c'), /already exists/);
    assert.throws(() => sleep('1s'), /"seconds"/);
  }`,
  '--tag',
  'site=b',
);
assert.equal(own.status, 0, own.stdout + own.stderr);
assert.equal(own.summary.thresholds.length, 16);
assert.match(own.stdout, /^ +t\.+: p\(1\)=-90 p\(99\.9\)=899 count=1000$/m);
assert.doesNotMatch(JSON.stringify(own.result), /secret/);

const flood = await load(`
  const trend = new Trend('t');
  export const options = {
    thresholds: { t: ['count==60000'], 't{id:29999}': ['count==1'], 't{a:7,b:7}': ['count==1'] },
  };
  export default function () {
    for (let id = 0; id < 30_000; id++) {
      trend.add(1, { id, ['name' + id]: 1 });
      trend.add(1, { a: id % 180, b: Math.floor(id / 180) });
    }
  }`);
assert.equal(flood.status, 0, flood.stdout);
assert.match(flood.stdout, /too many distinct tags \(id, over 64 names\)/);
assert.ok(statSync(flood.file).size < 200_000);

// Ids and slugs use up the names, and some of them fail too.
const shop = await serve(({ url: path }, response) =>
  response.writeHead(/^\/(checkout|gone)/.test(path) ? 500 : 200).end(),
);
const crowded = await load(`
  export const options = { thresholds: { 'http_reqs{name:/cart}': ['count==1'] } };
  export default async function () {
    for (let id = 0; id < 220; id++) await fetch('${shop.url}/products/' + id);
    for (let id = 0; id < 420; id++) await fetch('${shop.url}/gone/' + 'x'.repeat(id));
    await fetch('${shop.url}/cart');
    for (let count = 0; count < 2; count++) await fetch('${shop.url}/checkout');
  }`);
assert.equal(crowded.status, 0, crowded.stdout);
assert.match(crowded.stdout, /Failed requests\n +GET \S+\/gone\/\*: 400 of 400\n +GET \S+\/checkout: 2 of 2\n/);
assert.ok(JSON.stringify(crowded.result).includes('/products/:id'));

const outside = await run([
  'eval',
  "import { check, sleep } from 'heddle/load'; await sleep(0); check(1, { one: true });",
]);
assert.equal(outside.status, 1);
assert.match(outside.stderr, /run this with `heddle load FILE`/);
