// examples/queue: three processes take jobs from a real Redis. One is killed in the middle of a job, and none is lost.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { run, start, tempFolder } from '../support/driver.mjs';
import { startRedis } from './fixtures/servers.mjs';

const EXAMPLE = '../../examples/queue';
const dependenciesOf = (folder) => JSON.parse(readFileSync(`${folder}/package.json`)).dependencies;
for (const [name, version] of Object.entries(dependenciesOf(EXAMPLE))) assert.equal(dependenciesOf('.')[name], version);

function copyExample() {
  const folder = tempFolder();
  cpSync(EXAMPLE, folder, { recursive: true, filter: (path) => !path.endsWith('node_modules') });
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  return folder;
}

const redis = await startRedis();
const options = { cwd: copyExample(), env: { REDIS_URL: redis.url, LOCK_MS: '1000' }, seconds: 28 };

// The victim's tasks never end, so it is sure to hold jobs when it dies.
const stuck = copyExample();
writeFileSync(
  join(stuck, 'tasks.mjs'),
  'export function countPrimes() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); }',
);
const victim = start(['work.mjs'], { ...options, cwd: stuck });
const submitted = run(['submit.mjs', '1000000', '40'], options);
const [, heldJob] = await victim.waitFor(/Started job (\d+)/);
const survivors = [start(['work.mjs'], options), start(['work.mjs'], options)];
await Promise.all(survivors.map((survivor) => survivor.waitFor(/Waiting for jobs/)));
assert.doesNotMatch((await victim.stop('SIGKILL')).stdout, /Finished/);

const { status, stdout, stderr } = await submitted;
assert.deepEqual([status, stdout], [0, '78498 primes below 1000000, from 40 jobs\n'], stderr);
const endings = await Promise.all(survivors.map((survivor) => survivor.stop()));
assert.deepEqual(
  endings.map((ending) => ending.status),
  [0, 0],
);
const finished = new Set(endings.flatMap((ending) => ending.stdout.match(/(?<=Finished job )\d+/g) ?? []));
assert.ok(finished.has(heldJob) && finished.size === 40, [...finished].join());
await redis.stop();
