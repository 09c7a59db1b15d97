#!/usr/bin/env node
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { findHeddle, forEachAtOnce, runLimited } from './processes.mjs';

const USAGE = `Usage: node tools/run-tests.mjs [--heddle PATH] [--repeat N] [FILTER...]

Runs the tests whose path contains a FILTER, or all of them:
  tests/AREA/NAME.test.mjs    run by heddle (also .js, .cjs, .ts); passes by ending with status 0
  tests/AREA/NAME/main.*      run by heddle; must print expected.txt, and end with the number in "status" or 0
  tests/AREA/NAME.driver.mjs  run by Node with $HEDDLE set; passes by ending with status 0`;

const ROOT = resolve(import.meta.dirname, '..');
const SECONDS = 30;
const STRESS_SECONDS = 60;

const { values: options, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: { heddle: { type: 'string' }, repeat: { type: 'string', default: '1' }, help: { type: 'boolean' } },
});
if (options.help || !(options.repeat >= 1)) {
  console.log(USAGE);
  process.exit(options.help ? 0 : 2);
}
const heddle = findHeddle(options.heddle);

function* findTests(folder) {
  const entries = readdirSync(folder, { withFileTypes: true });
  if (existsSync(join(folder, 'expected.txt'))) {
    const main = entries.find(({ name }) => name.startsWith('main.'))?.name ?? 'main.mjs';
    const status = join(folder, 'status');
    yield {
      path: folder,
      cwd: folder,
      command: [heddle, 'run', main],
      stdout: readFileSync(join(folder, 'expected.txt'), 'utf8'),
      status: existsSync(status) ? Number(readFileSync(status, 'utf8')) : 0,
    };
    return;
  }
  for (const entry of entries) {
    const { name } = entry;
    const path = join(folder, name);
    if (name === 'node_modules' || name === 'fixtures') continue;
    if (entry.isDirectory()) yield* findTests(path);
    else if (/\.test\.[cm]?[jt]s$/.test(name)) yield { path, cwd: folder, command: [heddle, 'run', name] };
    else if (name.endsWith('.driver.mjs')) yield { path, cwd: folder, command: [process.execPath, name] };
  }
}

const nameOf = (test) => relative(ROOT, test.path);
const areaOf = (test) => join(ROOT, ...nameOf(test).split('/', 2));
const isStress = (test) => basename(areaOf(test)) === 'stress';

function installPackages(area) {
  const lock = join(area, 'package-lock.json');
  const installed = join(area, 'node_modules/.package-lock.json');
  if (!existsSync(lock) || statSync(installed, { throwIfNoEntry: false })?.mtimeMs >= statSync(lock).mtimeMs) return;
  console.log(`Installing the packages of ${relative(ROOT, dirname(lock))}`);
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: area, stdio: 'inherit' });
}

function describeDifference(actual, expected) {
  const [got, wanted] = [actual, expected].map((text) => text.split('\n'));
  let line = 0;
  while (got[line] === wanted[line]) line++;
  const show = (text) => JSON.stringify(text?.slice(0, 200)) ?? 'nothing';
  return `line ${line + 1} is ${show(got[line])}, not ${show(wanted[line])}`;
}

const tail = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .slice(-25)
    .map((line) => `\n    ${line.slice(0, 300)}`)
    .join('');

/** What went wrong in one run, if anything. */
async function runOnce(test) {
  const { stdout, stderr, fault } = await runLimited(test.command, {
    cwd: test.cwd,
    env: { ...process.env, HEDDLE: heddle },
    seconds: isStress(test) ? STRESS_SECONDS : SECONDS,
    expect: test.status,
  });
  if (fault) return fault + tail(stdout) + tail(stderr);
  if (stdout !== (test.stdout ?? stdout)) return describeDifference(stdout, test.stdout) + tail(stderr);
}

let passed = 0;
let failed = 0;

async function run(test) {
  let fault;
  for (let round = 0; round < options.repeat && !fault; round++) fault = await runOnce(test);
  if (fault) {
    failed++;
    console.log(`FAIL ${nameOf(test)}: ${fault}`);
  } else passed++;
}

const tests = [...findTests(join(ROOT, 'tests'))].filter(
  (test) => filters.length === 0 || filters.some((filter) => `${nameOf(test)}/`.includes(filter)),
);
new Set(tests.map(areaOf)).forEach(installPackages);
await forEachAtOnce(
  tests.filter((test) => !isStress(test)),
  2,
  run,
);
await forEachAtOnce(tests.filter(isStress), 1, run);
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
