// `Pool.map` on tiny and on large items. A peer maps with Piscina, 1,000 items at a time.
import { check, measure } from '../workloads/harness.mjs';
import { openPool } from './fixtures/pool-workload.mjs';

async function openMap() {
  if (process.versions.heddle) {
    const pool = new (await import('heddle')).Pool(new URL('./fixtures/pool-tasks.mjs', import.meta.url), { size: 2 });
    return (items) => pool.map('add', items);
  }
  const run = await openPool('piscina');
  return async function* (items) {
    for (let i = 0; i < items.length; i += 1000) yield* items.slice(i, i + 1000).map((item) => run('add', item));
  };
}

const map = await openMap();
const adding = (load) => async (count) => {
  let expected = 1;
  for await (const sum of map(Array.from({ length: count }, (_, a) => ({ a, b: 1, load })))) check(sum, expected++);
};
await measure('tiny items', 100_000, adding(0));
await measure('100 KB items', 3000, adding(new Uint8Array(100_000)));
process.exit(0);
