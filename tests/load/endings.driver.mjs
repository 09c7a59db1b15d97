// However a run ends, it reports what it measured, and exits as k6 does.
import assert from 'node:assert/strict';
import { load, startLoad } from './fixtures/support.mjs';

const TEARDOWN = "export function teardown() { console.log('torn down'); }";
const LONG = ['--duration', '15s'];

async function ends(status, pattern, source, ...flags) {
  const outcome = await load(source, ...flags);
  assert.equal(outcome.status, status, outcome.stdout + outcome.stderr);
  assert.match(outcome.stdout + outcome.stderr, pattern);
  return outcome;
}

async function interrupted(signal) {
  const running = startLoad(
    `export default async ({ iteration }) => { await sleep(0.01); if (iteration === 3) console.log('going'); };
    ${TEARDOWN}`,
    LONG,
  );
  await running.waitFor(/going/);
  running.stop(signal);
  const { status, stdout, metrics } = await running.done;
  assert.equal(status, 105);
  assert.match(stdout, new RegExp(`torn down[^]*STOPPED: interrupted by ${signal}`));
  assert.ok(metrics.iterations.count >= 4);
}

async function interruptedTwice() {
  const running = startLoad(
    `export default () => { check(1, { before: true }); console.log('going'); for (;;); }; ${TEARDOWN}`,
    LONG,
  );
  await running.waitFor(/going/);
  running.stop('SIGINT');
  await running.waitFor(/Stopping/, 'stderr');
  running.stop('SIGINT');
  const { status, stdout, metrics } = await running.done;
  assert.deepEqual([status, metrics.checks.passes, metrics.interrupted_iterations.count], [105, 1, 1]);
  assert.doesNotMatch(stdout, /torn down/);
}

const failing = (threshold) => `
  export const options = { thresholds: { checks: [${JSON.stringify(threshold)}] } };
  export default async () => { check(0, { never: false }); await sleep(0.01); }; ${TEARDOWN}`;

await Promise.all([
  interrupted('SIGINT'),
  interrupted('SIGTERM'),
  interruptedTwice(),
  ends(99, /✗ checks rate>0.9: 0.00%[^]*FAILED: 1 of 1/, failing('rate>0.9')),
  ends(99, /torn down[^]*STOPPED: .* has abortOnFail/, failing({ threshold: 'rate>0.9', abortOnFail: true }), ...LONG),
  ends(
    99,
    /FAILED/,
    failing({ threshold: 'rate>0.9', abortOnFail: true, delayAbortEval: '1m' }),
    '--duration',
    '1300ms',
  ),
  ends(
    99,
    /No sample matched the threshold 'max<1'/,
    "export const options = { thresholds: { 'http_req_duration{nme:a}': ['max<1'] } }; export default () => {};",
  ),
  ends(
    108,
    /torn down[^]*called abort\(\): enough/,
    `export default () => { try { abort('enough'); } finally { throw 1; } }; ${TEARDOWN}`,
    ...LONG,
  ),
  ends(107, /test\.mjs:2[^]*SyntaxError/, 'export default ) {'),
  ends(
    107,
    /setup\(\) failed: Error: no database/,
    "export function setup() { throw new Error('no database'); } export default () => {};",
  ),
  ends(107, /setup\(\) failed: DataCloneError/, 'export const setup = () => () => {}; export default () => {};'),
  ends(
    107,
    /iterations\.+: 1 [^]*teardown\(\) failed/,
    'export default () => {}; export const teardown = () => Promise.reject(new Error());',
  ),
  ends(107, /torn down[^]*exited with 3/, `export default () => process.exit(3); ${TEARDOWN}`, ...LONG),
  ends(
    100,
    /setupTimeout/,
    "export const options = { setupTimeout: '50ms' }; export function setup() { for (;;); } export default () => {};",
  ),
  ends(
    101,
    /teardownTimeout/,
    `export const options = { teardownTimeout: '50ms' }, teardown = () => sleep(60); export default () => {};`,
  ),
  ends(
    99,
    /cut off at the end.*: 3\.[^]*no iteration ended/,
    "export const options = { vus: 3, duration: '1s', gracefulStop: '0s' }; export default () => sleep(60);",
  ),
  ends(
    99,
    /2 × Error: stray/,
    "export default () => { Promise.reject(new Error('stray')); return sleep(0.01); };",
    '--iterations',
    '2',
  ),
]);
