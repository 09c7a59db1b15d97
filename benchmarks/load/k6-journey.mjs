// The shop's journey (tests/k6/fixtures/shop) with many users, on heddle and on k6, against a server of known delays:
//   node benchmarks/load/k6-journey.mjs [--users 5000] [--seconds 20] [--think 30] PATH/TO/heddle PATH/TO/k6
// --think stretches the script's pauses, so that the server keeps up. Needs GNU time.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';

const SHOP = join(import.meta.dirname, '../../tests/k6/fixtures/shop');
/** How long the server takes over a search. */
const SEARCH_MILLISECONDS = 30;

const number = (value) => ({ type: 'string', default: `${value}` });
const { values, positionals } = parseArgs({
  options: { users: number(5000), seconds: number(20), think: number(30) },
  allowPositionals: true,
});

const cwd = mkdtempSync(join(tmpdir(), 'k6-journey-'));
process.on('exit', () => rmSync(cwd, { recursive: true }));
cpSync(SHOP, cwd, { recursive: true });
const read = (name) => readFileSync(join(cwd, name), 'utf8');
const stages = [1, 2].map(() => ({ duration: `${values.seconds / 2}s`, target: +values.users }));
const scenario = { executor: 'ramping-vus', stages, gracefulStop: '0s' };
writeFileSync(
  join(cwd, 'journey.js'),
  read('journey.js')
    .replace(/stages: .*/, `scenarios: { shop: ${JSON.stringify(scenario)} },`)
    .replaceAll(/sleep\(([\d.]+)\)/g, `sleep($1 * ${values.think})`),
);

async function measure(program) {
  const server = spawn(process.execPath, [join(cwd, 'server.mjs')], { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    const { http } = JSON.parse((await once(server.stdout, 'data'))[0]);
    const command = basename(program) === 'k6' ? ['run', '--no-usage-report'] : ['load'];
    const flags = [
      '--quiet',
      '-e',
      `TARGET=${http}`,
      '--summary-export',
      'summary.json',
      '--summary-trend-stats',
      'med,p(99)',
    ];
    const timed = ['-f', '%M %U %S', '-o', 'time.txt', resolve(program), ...command, ...flags, 'journey.js'];
    const env = { ...process.env, no_proxy: '*' };
    await once(spawn('/usr/bin/time', timed, { cwd, env, stdio: ['ignore', 'ignore', 'inherit'] }), 'close');
    const [kibibytes, user, system] = read('time.txt').trim().split('\n').at(-1).split(' ').map(Number);
    const { metrics } = JSON.parse(read('summary.json'));
    const search = metrics['http_req_duration{name:search}'];
    const round = (value) => +value.toFixed(1);
    return {
      'peak MiB': Math.round(kibibytes / 1024),
      'CPU s': round(user + system),
      requests: metrics.http_reqs.count,
      'CPU us each': Math.round(((user + system) * 1e6) / metrics.http_reqs.count),
      'failed checks': metrics.checks.fails,
      'median error ms': round(search.med - SEARCH_MILLISECONDS),
      'p(99) error ms': round(search['p(99)'] - SEARCH_MILLISECONDS),
    };
  } finally {
    server.kill();
  }
}

const results = {};
for (const program of positionals) results[program] = await measure(program);
console.table(results);
