// `heddle load --find-capacity`. Each step is a whole test in a process of its own, so none inherits another's figures.

const console = require('node/console');
const { spawn } = require('node/child_process');
const process = require('node/process');

/** @typedef {import('heddle/load/plan').Flags} Flags */

const FIRST_RATE = 10;
const LEAST_RATE = 1;
const STEP_TIME = '10s';
/** The search ends when the rate that broke is within this factor of the rate that held. */
const PRECISION = 1.05;
/** As in natives/load/src/verdict.rs. */
const SATURATION_LIMIT = 0.2;
const BROKEN_STATUS = 99;
const INCONCLUSIVE_STATUS = 1;
const SIGNAL_STATUS = 105;

/** @type {{ kill(signal: string): void } | undefined} */
let child;
let isInterrupted = false;

/** @param {string} option one of k6's */
const flagOf = (option) =>
  ({ blacklistIPs: 'blacklist-ip', localIPs: 'local-ips' })[option] ??
  option.replace(/(?<=[a-z])[A-Z]|[A-Z](?=[a-z])/g, '-$&').toLowerCase();

/** @param {Flags} flags @param {number} rate @returns {Promise<{ status: number, result: any }>} */
function runStep(flags, rate) {
  const given = {
    rate,
    duration: flags.duration ?? STEP_TIME,
    vus: flags.vus,
    'max-vus': flags.maxVUs,
    workers: flags.workers,
  };
  const args = [
    ...Object.entries(given).flatMap(([name, value]) => (value === null ? [] : `--${name}=${value}`)),
    ...Object.entries(flags.k6).map(([option, value]) => `--${flagOf(option)}=${value}`),
    ...flags.env.map((pair) => `--env=${pair.join('=')}`),
    ...flags.tags.map((pair) => `--tag=${pair.join('=')}`),
  ];
  const command = ['load', flags.script, ...args, '--capacity-step', '--json=-', '--quiet', '--no-summary'];
  const step = /** @type {any} */ (spawn)(
    process.execPath,
    [...process.execArgv, ...command, '--', ...process.argv.slice(2)],
    { stdio: ['pipe', 'pipe', 'inherit'], argv0: 'heddle' },
  );
  child = step;
  step.stdin.on('error', () => {}).end(flags.source ?? '');
  // The script's own output comes before the result, which is the last line.
  let tail = '';
  step.stdout.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
    tail += text;
    tail = tail.slice(tail.lastIndexOf('\n', tail.length - 2) + 1);
  });
  return new Promise((resolve) =>
    step.on('close', (/** @type {number | null} */ status) => {
      const isJudged = status === 0 || status === BROKEN_STATUS;
      const start = tail.lastIndexOf('{"format"');
      resolve({
        status: status ?? INCONCLUSIVE_STATUS,
        result: isJudged ? JSON.parse(tail.slice(Math.max(0, start))) : undefined,
      });
    }),
  );
}

/** Why the step says nothing about the target, if it does not. @param {any} result */
function generatorFault({ runs, summary }) {
  if (runs[0].saturation >= SATURATION_LIMIT) return 'its workers had no time to spare';
  if (summary.warnings.some((/** @type {string} */ text) => text.includes('descriptors or ports')))
    return 'it ran out of descriptors or ports';
  return summary.passed ? 'iterations were dropped for lack of users (see --max-vus)' : undefined;
}

/** Resolves to the exit status. @param {Flags} flags */
async function findCapacity(flags) {
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM'])) {
    process.on(signal, () => {
      isInterrupted = true;
      // A terminal sends SIGINT to the step too, and a second one would skip its teardown.
      if (signal === 'SIGTERM' || !process.stdin.isTTY) child?.kill(signal);
    });
  }
  let [held, broke] = [0, Infinity];
  /** @type {string | undefined} */
  let fault;
  for (let rate = flags.rate || FIRST_RATE; broke > held * PRECISION && broke > LEAST_RATE;) {
    const { status, result } = await runStep(flags, rate);
    if (result === undefined || isInterrupted) {
      console.error(`heddle: the search stopped at ${rate}/s${held > 0 ? `, after ${held}/s had held` : ''}`);
      return isInterrupted ? SIGNAL_STATUS : status;
    }
    const holds = status === 0 && !(result.summary.metrics.dropped_iterations?.count > 0);
    if (holds) held = rate;
    else [broke, fault] = [rate, generatorFault(result)];
    if (!flags.quiet) console.error(`${rate}/s: ${holds ? 'held' : (fault ?? 'broke a threshold')}`);
    rate = +(broke === Infinity ? rate * 2 : (held + broke) / 2).toPrecision(3);
  }
  if (fault !== undefined) {
    console.log(
      `The generator gave out first: at ${broke}/s ${fault}. The capacity is at least ${held} iterations a second.`,
    );
    return INCONCLUSIVE_STATUS;
  }
  if (held === 0) console.log(`No capacity was found: the thresholds broke even at ${broke}/s.`);
  else console.log(`Capacity: ${held} iterations a second. The thresholds broke at ${broke}.`);
  return held === 0 ? BROKEN_STATUS : 0;
}

module.exports = { findCapacity };
