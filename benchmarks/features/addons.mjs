// Calls into an addon and, if $SHARP_FOLDER names a folder in which it is installed, sharp on a pool (Piscina on a peer).
import { createRequire } from 'node:module';
import { buildAddon } from '../../tests/addons/fixtures/build.mjs';
import { measure, check } from '../workloads/harness.mjs';
import { openPool } from './fixtures/pool-workload.mjs';

const addon = createRequire(import.meta.url)(buildAddon());

await measure('call with two numbers', 10_000_000, (count) => {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = addon.add(sum, 1);
  check(sum, count);
});

await measure('call that calls back', 2_000_000, (count) => {
  let calls = 0;
  const callback = () => calls++;
  for (let i = 0; i < count; i++) addon.call(callback);
  check(calls, count);
});

await measure(
  'call from a thread',
  50_000,
  (count) =>
    new Promise((resolve) => {
      addon.countTo(count, (number) => number === count - 1 && resolve());
    }),
);

const folder = process.env.SHARP_FOLDER;
if (folder) {
  const run = await openPool('piscina');
  const resize = async () => check(await run('thumbnail', { folder, width: 200 }), 200);
  await measure('sharp on a pool', 200, (count) => Promise.all(Array.from({ length: count }, resize)));
  process.exit(0);
}
