// The command line under the name k6, and where options come from.
import assert from 'node:assert/strict';
import { gunzipSync } from 'node:zlib';
import { run, tempFolder } from '../support/driver.mjs';
import { IS_HEDDLE, k6, runScript } from './fixtures/as-k6.mjs';

assert.match((await k6(['version'])).stdout, /^k6 v1\.\d+\.\d+ \(/);
for (const args of [['nonsense'], ['run'], ['run', 'missing.js'], ['run', '--nonsense', '-']])
  assert.equal((await k6(args)).status, 255, args.join(' '));

const piped = await k6(
  ['-q', 'run', '-a', '127.0.0.1:0', '--throw=false', '-e', 'A=1=2', '--include-system-env-vars=false', '-'],
  {
    files: { 'lib.js': "export const word = 'beside';" },
    input: "import { word } from './lib.js'; export default () => console.log(word, __ENV);",
  },
);
assert.deepEqual([piped.status, piped.lines[0]], [0, 'beside {"A":"1=2"}'], piped.stderr);

const SUMMARY = 'export const handleSummary = (data) => ({ stdout: JSON.stringify(data) });';
const scriptWith = (options) =>
  `export const options = ${JSON.stringify(options)}; export default () => {}; ${SUMMARY}`;
async function iterationsOf(options, flags, rest) {
  const { status, stdout } = await runScript(scriptWith(options), flags, rest);
  return status === 0 ? JSON.parse(stdout).metrics.iterations.values.count : `status ${status}`;
}
const files = { 'k6.json': '{ "iterations": 2 }' };
const env = { K6_ITERATIONS: '4' };
for (const [expected, ...given] of [
  [2, {}, ['-c', 'k6.json'], { files }],
  [3, { iterations: 3 }, ['-c', 'k6.json'], { files }],
  [4, { duration: '1h' }, [], { env }],
  [5, { scenarios: { long: { executor: 'constant-vus', duration: '1h' } } }, ['-i', '9', '-i', '5'], { env }],
  [6, {}, ['-e', 'K6_ITERATIONS=6']],
  [1, { vus: 5 }],
  [2, { Iterations: '2', stages: [], unknown: 1, cloud: { name: 'x' }, ext: {}, tags: null }],
  [3, { iterations: 12, vus: 4 }, ['--execution-segment', '1/4:2/4']],
  [2, { iterations: 9, duration: '1s', minIterationDuration: '600ms' }],
  ['status 104', { vus: 5, iterations: 2 }],
  ['status 104', { duration: '1s', stages: [{ duration: '1s', target: 1 }] }],
  ['status 104', { scenarios: { one: { executor: 'shared-iterations', unknown: 1 } } }],
  ['status 104', {}, ['-c', 'missing.json']],
  ['status 104', {}, [], { env: { K6_VUS: 'many' } }],
  ['status 255', {}, ['-o', 'nonsense']],
  ['status 99', { thresholds: { iterations: ['count>1'] } }],
  [1, { thresholds: { iterations: ['count>1'] } }, [], { env: { K6_NO_THRESHOLDS: 'true' } }],
])
  assert.equal(await iterationsOf(...given), expected, JSON.stringify(given));

const full = await runScript(
  `import { check, group } from 'k6';
  export const options = {
    tags: { team: 'script' }, systemTags: ['check', 'group'], summaryTrendStats: ['p(99)', 'count'],
    thresholds: { 'checks{kind:own}': [] },
  };
  export const setup = () => ({ token: 1 });
  export const teardown = () => console.log('torn down');
  export default function () {
    check(1, { z: true, a: false }, { kind: 'own' });
    group('second', () => group('inner', () => check(1, { deep: true })));
    group('first', () => {});
    console.log('logged');
  }
  ${SUMMARY}`,
  [
    '--no-teardown',
    '--tag',
    'run=7',
    '--summary-time-unit=ms',
    '--console-output=log.txt',
    '-o',
    'csv',
    '-o',
    'json=all.gz',
  ],
  { env: { K6_SUMMARY_EXPORT: 'export.json', K6_CSV_TIME_FORMAT: 'unix_milli' } },
);
const data = JSON.parse(full.stdout);
const outline = ({ name, checks, groups }) => [
  name,
  ...checks.map((it) => `${it.name} ${it.passes}`),
  ...groups.map(outline),
];
assert.deepEqual(outline(data.root_group), ['', 'z 1', 'a 0', ['second', ['inner', 'deep 1']], ['first']]);
assert.deepEqual(
  Object.keys(data.metrics)
    .filter((name) => !name.startsWith('vus'))
    .sort(),
  ['checks', 'checks{kind:own}', 'data_received', 'data_sent', 'group_duration', 'iteration_duration', 'iterations'],
);
assert.deepEqual(data.metrics['checks{kind:own}'].values, { rate: 0.5, passes: 1, fails: 1 });
assert.deepEqual(Object.keys(data.metrics.iteration_duration.values).sort(), ['count', 'p(99)']);
assert.deepEqual([data.setup_data, data.options.summaryTimeUnit], [{ token: 1 }, 'ms']);
assert.equal(JSON.parse(full.read('export.json')).root_group.groups.second.groups.inner.checks.deep.passes, 1);
assert.deepEqual([/logged/.test(full.read('log.txt')), /torn/.test(full.read('log.txt'))], [true, false]);
assert.match(full.read('file.csv'), /^iterations,\d{13},/m);
const points = `${gunzipSync(full.read('all.gz', null))}`
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const deep = points.find((point) => point.data.tags?.check === 'deep');
assert.deepEqual(deep.data.tags, { check: 'deep', group: '::second::inner', run: '7' });

if (IS_HEDDLE) {
  assert.match((await k6(['cloud', 'run', 'test.js'])).stderr, /k6 cloud is not supported/);
  for (const [pattern, source, ...flags] of [
    [/k6\/browser is not supported.*Playwright/, "import { browser } from 'k6/browser';"],
    [/k6\/net\/grpc is not supported.*grpc-js/, "import grpc from 'k6/net/grpc';"],
    [/k6\/x\/sql is an extension/, "import sql from 'k6/x/sql';"],
    [/Did you mean k6\/http\?/, "import http from 'k6/htpp';"],
    [/paused needs/, '', '--paused'],
    [/localIPs/, '', '--local-ips=127.0.0.1'],
    [/equal parts/, '', '--execution-segment=0.1:0.4'],
  ]) {
    const { status, stderr } = await runScript(`${source} export default () => console.log('it ran');`, flags);
    assert.ok(status === 104 && pattern.test(stderr) && !stderr.includes('it ran'), stderr);
  }
  const cwd = tempFolder({
    'test.js': "import 'k6/http'; export default () => console.log(__ENV.A);",
    'own.mjs': "import 'heddle/load'; export default () => {};",
  });
  assert.match((await run(['run', 'test.js'], { cwd })).stderr, /Run a k6 script with `heddle load FILE`/);
  assert.match(
    (await run(['load', '-e', 'A=first', '-i', '1', '--batch', '2', 'test.js'], { cwd })).stderr,
    /msg=first/,
  );
  assert.match((await run(['load', 'own.mjs', '--rps', '2'], { cwd })).stderr, /rps applies only to k6 scripts/);
}
