// The commands in docker/compose.yaml and of the Kubernetes Job, run briefly on loopback.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { run, start, tempFolder } from '../support/driver.mjs';

const compose = readFileSync(new URL('../../docker/compose.yaml', import.meta.url), 'utf8');
const cwd = new URL('../../docker/scenarios', import.meta.url);
const results = tempFolder();

function commandOf(service) {
  const [, command] = compose.match(new RegExp(`^  ${service}:\n[^]*?command: (?:>-)?(.*(?:\\n {6}.*)*)`, 'm'));
  const withDefaults = command.replaceAll(/\$\{\w+:-(.*?)\}/g, '$1');
  return withDefaults
    .trim()
    .split(/\s+/)
    .map((word) => word.replace('/results', results).replace('0.0.0.0', '127.0.0.1'));
}

const summaryOf = (name) => JSON.parse(readFileSync(`${results}/${name}.json`, 'utf8')).summary;

async function expectStatus(service, status, env) {
  const ended = await run(commandOf(service), { cwd, env });
  assert.equal(ended.status, status, `${service}: ${ended.stdout}${ended.stderr}`);
}

const server = start([...commandOf('server'), '--port=0'], { cwd });
const [TARGET] = await server.waitFor(/http:\/\/[\d.:]+/);

for (const [P95_MS, verdict] of [
  ['10000', 0],
  ['0', 99],
]) {
  const env = { TARGET, P95_MS, RATE: '100', DURATION: '0.2s' };
  await Promise.all([expectStatus('shard-0', 0, env), expectStatus('shard-1', 0, env)]);
  await expectStatus('report', verdict);
  assert.equal(summaryOf('http').metrics.iterations.count, 20);
}

const job = readFileSync(new URL('../../docker/kubernetes/shards.yaml', import.meta.url), 'utf8');
const jobArguments = job
  .match(/args:\n((?: +- .*\n)+)/)[1]
  .replace('/app/', '')
  .match(/(?<=- ).*/g);
const logs = await Promise.all(
  [0, 1, 2, 3].map(async (JOB_COMPLETION_INDEX) => {
    const env = {
      JOB_COMPLETION_INDEX,
      START_AT: Math.floor(Date.now() / 1000),
      TARGET,
      RATE: '100',
      DURATION: '0.2s',
    };
    const args = jobArguments.map((word) => word.replace(/\$\((\w+)\)/, (_, name) => env[name]));
    const { status, stdout, stderr } = await run(args, { cwd, env: { ...env, P95_MS: '10000' } });
    // A pod's log mixes the two streams, even within a long line.
    assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
    return stdout;
  }),
);
assert.equal((await run(['report', '-', '--json', `${results}/job.json`], { input: logs.join('') })).status, 0);
assert.equal(summaryOf('job').metrics.iterations.count, 20);

await expectStatus('runtime', 0, { DURATION: '0.5s' });
assert.ok(summaryOf('runtime').metrics.messages.count >= 10_000);
