#!/usr/bin/env node
import { spawnSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { parseArgs } from 'node:util';
import { findHeddle, forEachAtOnce } from '../processes.mjs';
import * as addonTests from './addon-tests.mjs';
import { CLASSES, judge, readExpectations } from './expectations.mjs';
import * as nodeTests from './node-tests.mjs';
import { besideOpenssl } from './stage.mjs';
import { printComparison, printShareOfNode, printSummary, save } from './tables.mjs';
import * as wpt from './wpt.mjs';

const USAGE = `Usage: node tools/conformance/run.mjs [OPTIONS] [FILTER...]

Runs web-platform-tests and Node's tests, and compares with tools/conformance/expected/.
A FILTER is a folder (streams, dom, node/worker) or any other part of a test's path.

  --heddle PATH    the binary under test
  --runtime NAME   heddle, node, deno or bun (peers come from PATH, and have no expected failures)
  --scope NAMES    only some of main,dedicated,shared
  -v, --verbose    print the message of every unexpected failure
  --expected       also print expected failures and skipped files
  --unskip         also run files that seem to need a window, WPT's server or more of Node
  --timeout N      seconds for an ordinary file (10)
  --jobs N         files at a time (3)
  --compare        run nothing: print each runtime's latest results side by side
  --share          run nothing: print how many of the tests that Node last passed heddle passed too`;

const PEERS = {
  node: ['node'],
  deno: ['deno', 'run', '-A', '--no-config', '--unstable-detect-cjs', '--enable-testing-features-do-not-use'],
  bun: ['bun', '--no-install'],
};

const { values: options, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: {
    heddle: { type: 'string' },
    runtime: { type: 'string', default: 'heddle' },
    scope: { type: 'string' },
    verbose: { type: 'boolean', short: 'v' },
    expected: { type: 'boolean' },
    unskip: { type: 'boolean' },
    timeout: { type: 'string', default: '10' },
    jobs: { type: 'string', default: '3' },
    compare: { type: 'boolean' },
    share: { type: 'boolean' },
    help: { type: 'boolean' },
  },
});

/** Some tests name outside hosts, so all run in a network namespace that has loopback alone. */
function restartWithoutNetwork() {
  const script = 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"';
  const args = ['-rn', 'sh', '-c', script, 'sh', ...process.argv];
  const { status, error } = spawnSync('unshare', args, { stdio: 'inherit' });
  if (error) console.error(`The suites need unshare and ip (Debian: util-linux, iproute2): ${error.message}`);
  process.exit(status ?? 1);
}

const SUITES = new Map([wpt, nodeTests, addonTests].flatMap((suite) => suite.FOLDERS.map((folder) => [folder, suite])));
const isWithin = (path, folder) => `${path}/`.startsWith(`${folder.replace(/\/$/, '')}/`);
const overlap = (a, b) => isWithin(a, b) || isWithin(b, a);
const namesFolders = (filter) => [...SUITES.keys()].some((folder) => overlap(folder, filter));
const idOf = ({ folder, file, variant, scope }) => `${folder}/${file}${variant}${scope ? ` [${scope}]` : ''}`;

const mayHoldMatches = (folder) =>
  filters.length === 0 || filters.some((filter) => !namesFolders(filter) || overlap(folder, filter));
const isChosen = (id) =>
  (options.scope?.split(',').some((scope) => id.endsWith(`[${scope}]`)) ?? true) &&
  (filters.length === 0 ||
    filters.some((filter) => (namesFolders(filter) ? id.startsWith(filter) : id.includes(filter))));

let surprises = 0;

function printFailures(heading, failures, detailed) {
  if (failures.length === 0) return;
  console.log(`${heading}: ${failures.length > 1 ? `${failures.length} subtests` : failures[0].name}`);
  if (!detailed) return;
  for (const { name, fault } of failures) console.log(`    ${name}: ${fault.replaceAll('\n', '\n      ')}`);
}

/** @returns {Promise<import('./tables.mjs').Tally>} */
async function run(test, runtime, entries) {
  const id = idOf(test);
  const obstacle = options.unskip && test.obstacle !== 'network' ? undefined : test.obstacle;
  const skipped = obstacle ?? entries.find(({ skip }) => skip)?.class;
  const result = skipped ? { skipped } : await SUITES.get(test.folder).runTest(test, runtime, Number(options.timeout));
  if (result.skipped) {
    if (options.expected) console.log(`skipped ${id}: ${CLASSES[result.skipped]}`);
    return result;
  }
  const { failures, stale } = judge(result, runtime.peer ? [] : entries);
  const unexpected = failures.filter(({ entry }) => !entry);
  if (!runtime.peer || options.verbose) printFailures(`FAIL ${id}`, unexpected, options.verbose);
  if (options.expected)
    printFailures(
      `expected ${id}`,
      failures.filter(({ entry }) => entry),
      true,
    );
  for (const glob of stale) console.log(`UNEXPECTED PASS ${id}: ${glob}`);
  if (!runtime.peer && unexpected.length + stale.length > 0) surprises++;
  return {
    passed: result.subtests.filter(({ fault }) => fault === undefined).length,
    failed: failures.length,
    outside: failures.filter(({ entry }) => entry && entry.class !== 'fault').length,
  };
}

async function runAll() {
  const peer = options.runtime !== 'heddle';
  const runtime = {
    name: options.runtime,
    peer,
    command: peer ? PEERS[options.runtime] : [findHeddle(options.heddle), 'run'],
  };
  Object.assign(process.env, { HEDDLE_CACHE: 'off', NO_COLOR: '1', DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' });
  const byFolder = {};
  for (const [folder, suite] of [...SUITES].filter(([name]) => mayHoldMatches(name))) {
    const entriesFor = readExpectations(folder);
    const tallies = {};
    const tests = suite.findTests(folder).filter((test) => isChosen(idOf(test)));
    const needsOpenssl = !peer && tests.length > 0 && /^node\/(tls|https)$/.test(folder);
    const command = needsOpenssl ? runtime.command.with(0, besideOpenssl(runtime.command[0])) : runtime.command;
    await forEachAtOnce(tests, Number(options.jobs), async (test) => {
      tallies[idOf(test)] = await run(test, { ...runtime, command }, entriesFor(test));
    });
    byFolder[folder] = Object.values(tallies);
    if (byFolder[folder].length > 0 && !options.unskip) save(options.runtime, folder, tallies);
  }
  printSummary(byFolder);
  const runs = Object.values(byFolder)
    .flat()
    .filter(({ skipped }) => !skipped).length;
  if (!peer) console.log(`${runs - surprises} as expected, ${surprises} unexpected`);
  process.exitCode = surprises > 0 || runs === 0 ? 1 : 0;
}

const RUNTIMES = ['heddle', ...Object.keys(PEERS)];
if (options.help || !RUNTIMES.includes(options.runtime)) {
  console.log(USAGE);
  process.exitCode = options.help ? 0 : 2;
} else if (options.compare) printComparison(RUNTIMES, [...SUITES.keys()].filter(mayHoldMatches), isChosen);
else if (options.share) printShareOfNode(nodeTests.FOLDERS.filter(mayHoldMatches));
else if (Object.keys(networkInterfaces()).join() !== 'lo') restartWithoutNetwork();
else await runAll();
