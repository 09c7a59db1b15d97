// Small calls through a Piscina pool of two threads. The package comes from tests/packages: run `npm ci` there.
import { createRequire } from 'node:module';
import { isMainThread } from 'node:worker_threads';
import { check, measure } from '../workloads/harness.mjs';

export default ({ a, b }) => a + b;

async function main() {
  const Piscina = createRequire(new URL('../../tests/packages/', import.meta.url))('piscina');
  const pool = new Piscina({ filename: import.meta.url, minThreads: 2, maxThreads: 2 });
  async function caller(count) {
    for (let a = 0; a < count; a++) check(await pool.run({ a, b: 1 }), a + 1);
  }
  await caller(200);
  await measure('one at a time', 15_000, caller);
  await measure('50 at a time', 20_000, (count) => Promise.all(Array.from({ length: 50 }, () => caller(count / 50))));
  process.exit(0);
}

if (isMainThread) await main();
