// What is wrong is refused before anything runs, and flags override options.
import assert from 'node:assert/strict';
import { run, tempFolder } from '../support/driver.mjs';
import { load } from './fixtures/support.mjs';

const withOptions = (options, ...flags) =>
  load(
    `export const options = ${options};
    export function setup() { console.log('set up'); } export default function () {}`,
    ...flags,
  );

const refusals = [
  ['{ durtion: "1s" }', /unknown key, 'durtion'. Did you mean duration\?/],
  ['{ scenarios: {} }', /number of scenarios/],
  ['{ duration: "30" }', /duration must be a time/],
  ['{ duration: "1s junk" }', /duration must be a time/],
  ['{ vus: 1.5 }', /vus must be a whole number/],
  ['{ vus: NaN }', /vus must be .* not NaN/],
  ['{ stages: [{ duration: "1s", taget: 1 }] }', /stages\[0\] has an unknown key, 'taget'/],
  ['{ stages: [{ duration: "1s", target: 1 }], duration: "1s" }', /cannot be combined/],
  ['{ rate: 5 }', /rate needs a duration/],
  ['{ maxVUs: 5 }', /maxVUs needs a rate/],
  ['{ thresholds: { http_req_duraton: ["avg<1"] } }', /unknown metric. Did you mean http_req_duration\?/],
  ['{ thresholds: { http_req_failed: ["p(95)<1"] } }', /does not fit a rate/],
  ['{ thresholds: { http_req_duration: ["p(95)<200ms"] } }', /plain number/],
  ['{ thresholds: { checks: [{ threshold: "rate>0", abortOnFial: true }] } }', /Did you mean abortOnFail\?/],
  ['{ summaryTrendStats: ["p95"] }', /summaryTrendStats has 'p95'/],
  ['{}', /--start-at must be/, '--start-at', 'noon'],
];
await Promise.all(
  refusals.map(async ([options, pattern, ...flags]) => {
    const { status, stdout, stderr } = await withOptions(options, ...flags);
    assert.deepEqual([status, stdout], [104, ''], options);
    assert.match(stderr, pattern);
  }),
);
assert.match((await load('export function run() {}')).stderr, /must export a function as default/);
assert.equal((await withOptions('{}', '--shard', '2/2')).status, 2);
const unwritable = await withOptions('{}', '--html', 'no/such/folder.html');
assert.deepEqual([unwritable.status, unwritable.stdout], [1, '']);

const plans = [
  ['{}', [], '1 user, 1 iteration'],
  ['{ vus: 50, duration: "1h" }', ['--vus', '3', '--iterations', '7'], '3 users, 7 iterations'],
  ['{ stages: [{ duration: "1h", target: 9 }] }', ['--duration', '0.05s'], '1 user for 50ms'],
  ['{ vus: "9", iterations: 2, duration: "1h30m" }', [], '2 users, 2 iterations within 1h30m'],
  ['{ rate: 6000, timeUnit: "1m", iterations: 5 }', [], '6000 iterations every 1m for 50ms, with at most 10000 users'],
];
await Promise.all(
  plans.map(async ([options, flags, plan]) =>
    assert.equal((await withOptions(options, ...flags)).result.runs[0].plan, plan),
  ),
);

const cwd = tempFolder({
  '부하 시험.ts':
    '\uFEFFexport default (user: { id: number }) => console.log(process.env.WORD, process.argv.slice(2), user.id);\r\n',
  'common.cjs': `const { check } = require('heddle/load');
    exports.options = { iterations: 3 };
    exports.default = () => check(1, { one: true });`,
});
assert.match(
  (await run(['load', '부하 시험.ts', '-e', 'WORD=a=b', '--', 'more'], { cwd })).stdout,
  /^a=b \[ 'more' \] 1\n부하 시험.ts: /,
);
const piped = await run(['load', 'common.cjs', '--json', '-', '--quiet', '--no-summary'], { cwd });
assert.deepEqual([JSON.parse(piped.stdout).summary.metrics.checks.passes, piped.stderr], [3, '']);
