#!/usr/bin/env node
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { findHeddle, forEachAtOnce, runLimited } from './processes.mjs';

const USAGE = `Usage: node tools/run-tests.mjs [--heddle PATH] [--repeat N] [FILTER...]

Runs the tests whose path contains a FILTER, or all of them:
  tests/SUBJECT/NAME.test.mjs    run by heddle (also .js, .cjs, .ts); passes by ending with status 0
  tests/SUBJECT/NAME/main.*      run by heddle; must print expected.txt, and end with the number in "status" or 0
  tests/SUBJECT/NAME.driver.mjs  run by Node with $HEDDLE set; passes by ending with status 0`;

const ROOT = resolve(import.meta.dirname, '..');
const SECONDS = 30;
const SECONDS_ALONE = 60;
/** The status of a test that cannot run on this system, as in Automake. */
const SKIPPED = 77;

const { values: options, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: { heddle: { type: 'string' }, repeat: { type: 'string', default: '1' }, help: { type: 'boolean' } },
});
if (options.help || !(options.repeat >= 1)) {
  console.log(USAGE);
  process.exit(options.help ? 0 : 2);
}
const heddle = findHeddle(options.heddle);
// The tests share a cache of compiled code, which is new for each run and is not the user's.
const cache = mkdtempSync(join(tmpdir(), 'heddle-cache-'));
process.on('exit', () => rmSync(cache, { recursive: true, force: true }));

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
      runsAlone: existsSync(join(folder, 'alone')),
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
const subjectOf = (test) => join(ROOT, ...nameOf(test).split('/', 2));

function installPackages(subject) {
  const lock = join(subject, 'package-lock.json');
  const installed = join(subject, 'node_modules/.package-lock.json');
  if (!existsSync(lock) || statSync(installed, { throwIfNoEntry: false })?.mtimeMs >= statSync(lock).mtimeMs) return;
  console.log(`Installing the packages of ${relative(ROOT, dirname(lock))}`);
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: subject, stdio: 'inherit' });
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

/** @returns {Promise<{ skip?: string, fault?: string }>} why the test did not run, or what went wrong */
async function runOnce(test) {
  const { stdout, stderr, status, fault } = await runLimited(test.command, {
    cwd: test.cwd,
    env: { ...process.env, HEDDLE: heddle, HEDDLE_CACHE: cache },
    seconds: test.runsAlone ? SECONDS_ALONE : SECONDS,
    expect: test.status,
  });
  if (status === SKIPPED) return { skip: stdout.trim() || 'no reason given' };
  if (fault) return { fault: fault + tail(stdout) + tail(stderr) };
  if (stdout !== (test.stdout ?? stdout)) return { fault: describeDifference(stdout, test.stdout) + tail(stderr) };
  return {};
}

let passed = 0;
let failed = 0;
let skipped = 0;

async function run(test) {
  let fault, skip;
  for (let round = 0; round < options.repeat && !fault && !skip; round++) ({ fault, skip } = await runOnce(test));
  if (skip) {
    skipped++;
    console.log(`SKIP ${nameOf(test)}: ${skip}`);
  } else if (fault) {
    failed++;
    console.log(`FAIL ${nameOf(test)}: ${fault}`);
  } else passed++;
}

const tests = [...findTests(join(ROOT, 'tests'))].filter(
  (test) => filters.length === 0 || filters.some((filter) => `${nameOf(test)}/`.includes(filter)),
);
new Set(tests.map(subjectOf)).forEach(installPackages);
await forEachAtOnce(
  tests.filter((test) => !test.runsAlone),
  2,
  run,
);
await forEachAtOnce(
  tests.filter((test) => test.runsAlone),
  1,
  run,
);
console.log(`${passed} passed, ${failed} failed, ${skipped} skipped`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
