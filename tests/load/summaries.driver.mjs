// handleSummary and --summary-export have k6's shapes, JUnit follows the verdict, and the page shows what went wrong.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../support/driver.mjs';
import { load, report, serve } from './fixtures/support.mjs';

const { url } = await serve((request, response) => response.writeHead(request.url === '/cart' ? 503 : 200).end());
const folder = tempFolder();
const at = (name) => join(folder, name);
const read = (name) => readFileSync(at(name), 'utf8');

const run = await load(
  `
  export const options = {
    scenarios: {
      buyers: { executor: 'shared-iterations', iterations: 2, exec: 'buy' },
      'look-on': { executor: 'constant-arrival-rate', rate: 20, duration: '1s', preAllocatedVUs: 20, exec: 'look' },
    },
    thresholds: { 'http_req_duration{status: 200}': ['p(95)<20000'], http_req_duration: ['med<9000'], checks: ['rate==1'] },
  };
  export const setup = () => ({ token: 'secret' });
  export const look = () => fetch('${url}/');
  export const buy = () => group('buy', async () => check(await fetch('${url}/cart'), { ok: true, no: false }));
  export async function handleSummary(data) {
    await fetch('${url}/notify');
    return { stdout: 'mine\\n', ${JSON.stringify(at('data.json'))}: new TextEncoder().encode(JSON.stringify(data)).buffer };
  }`,
  ...['--summary-export', at('export.json'), '--junit', at('junit.xml'), '--html', at('page.html')],
);
assert.deepEqual([run.status, run.stdout], [99, 'mine\n'], run.stderr);
assert.match(run.stderr, /FAILED: 1 of 3 thresholds broken/);

// The ids are those that k6 gives to this group and these checks.
const checks = [
  { name: 'ok', path: '::buy::ok', id: 'd4b4eae6685d346e1779f450edab41e4', passes: 2, fails: 0 },
  { name: 'no', path: '::buy::no', id: '8dfba3232e70c4916d23e9554b6edfa2', passes: 0, fails: 2 },
];
const buy = { name: 'buy', path: '::buy', id: '45d7d9102614c2377b982895b1af76b9' };
const data = JSON.parse(read('data.json'));
assert.deepEqual(data.root_group.groups, [{ ...buy, groups: [], checks }]);
assert.deepEqual(data.setup_data, { token: 'secret' });
assert.deepEqual(data.metrics.checks, {
  type: 'rate',
  contains: 'default',
  values: { rate: 0.5, passes: 2, fails: 2 },
  thresholds: { 'rate==1': { ok: false } },
});
assert.deepEqual(data.metrics['http_req_duration{status: 200}'].thresholds, { 'p(95)<20000': { ok: true } });
assert.equal(data.metrics['http_req_duration{expected_response:true}'].contains, 'time');
assert.deepEqual([data.metrics.http_reqs.values.count, run.metrics.http_reqs.count], [22, 22]);

const exported = JSON.parse(read('export.json'));
assert.deepEqual(exported.metrics.checks, { value: 0.5, passes: 2, fails: 2, thresholds: { 'rate==1': true } });
assert.deepEqual(exported.root_group.groups.buy, { ...buy, groups: {}, checks: { ok: checks[0], no: checks[1] } });
assert.doesNotMatch(read('export.json'), /secret/);

assert.match(read('junit.xml'), /<testsuites tests="4" failures="2"/);
assert.match(read('junit.xml'), /name="checks - rate==1"><failure message="measured 50.00%"\/>/);
assert.match(read('junit.xml'), /name="http_req_duration - med&lt;9000"><\/testcase>/);

const { requests, errors } = run.summary;
assert.deepEqual(
  requests.map(({ name, count, failed }) => [name, count, failed]),
  [
    [`${url}/`, 20, 0],
    [`${url}/cart`, 2, 2],
  ],
);
assert.deepEqual(run.summary.checks[0], { name: 'no', group: '::buy', rate: 0, passes: 0, fails: 2 });
assert.deepEqual(errors, [{ error: 'status 503', request: `GET ${url}/cart`, count: 2 }]);

const page = read('page.html');
for (const part of [
  `<td>status 503</td><td>GET ${url}/cart</td>`,
  `<summary>GET ${url}/cart</summary>`,
  '<summary>look-on</summary>',
  'offered iterations: 20<',
  '"key limit">med&lt;9000',
  'aria-label="Latency distribution"',
])
  assert.ok(page.includes(part), part);
assert.match(page, /middle">\d\d:\d\d:\d\d/);

await report(run.file, '--summary-export', at('again.json'), '--junit', at('again.xml'));
assert.deepEqual([read('again.json'), read('again.xml')], [read('export.json'), read('junit.xml')]);
assert.match((await report(run.file, '--junit', at('x'), '--html', at('x'))).stderr, /name the same file/);

const handled = (body, ...flags) =>
  load(`export default () => {}; export function handleSummary() { ${body} }`, ...flags);
const thrown = await handled("throw new Error('oops')", '--junit', at('thrown.xml'));
assert.equal(thrown.status, 107);
assert.match(thrown.stdout, /iterations\.+: 1 [^]*handleSummary\(\) failed: .*oops/);
assert.match(read('thrown.xml'), /failures="1"/);
const partly = await handled(`return { '/no/such/folder/x': '', ${JSON.stringify(at('kept'))}: 'kept' }`);
assert.deepEqual([partly.status, read('kept')], [107, 'kept']);
assert.match((await handled('')).stdout, /Metrics/);
assert.equal((await handled("return { stdout: 'mine' }", '--no-summary')).stdout, '');
