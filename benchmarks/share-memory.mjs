// What 16 workers add to resident memory, in MB, by each reading all of 200 MB of shared records:
//   heddle --v8-flags=--expose-gc benchmarks/share-memory.mjs
import { Pool, share } from 'heddle';
import { check } from './workloads/harness.mjs';

const RECORDS = 1_600_000;
const WORKERS = 16;

export function total(rows, cells) {
  // Each worker waits for all the others, so that every one of them gets a task.
  for (Atomics.add(cells, 0, 1); Atomics.load(cells, 0) < WORKERS;) Atomics.wait(cells, 1, 0, 1);
  let sum = 0;
  for (const { id, text } of rows) sum += id + text.length;
  return sum;
}

if (typeof WorkerGlobalScope === 'undefined') {
  const megabytes = async () => {
    for (let i = 0; i < 2; i++) globalThis.gc({ type: 'major', flavor: 'last-resort' });
    await new Promise((resolve) => setTimeout(resolve, 12_000));
    await new Promise(setImmediate);
    return Math.round(process.memoryUsage.rss() / 1e6);
  };
  const readAll = (pool, rows, cells = new Int32Array(new SharedArrayBuffer(8))) =>
    Promise.all(Array.from({ length: WORKERS }, () => pool.run('total', [rows, cells])));

  const empty = await megabytes();
  const rows = share(
    Array.from({ length: RECORDS }, (_, id) => ({ id, score: id / 7, text: `record ${id}`.padEnd(96, '.') })),
  );
  const withCopy = await megabytes();
  await using pool = new Pool(import.meta.url, { size: WORKERS });
  await readAll(pool, []);
  const withWorkers = await megabytes();
  const began = performance.now();
  for (const sum of await readAll(pool, rows)) check(sum, (RECORDS * (RECORDS - 1)) / 2 + RECORDS * 96);
  const seconds = (performance.now() - began) / 1000;
  const atOnce = Math.round(process.memoryUsage.rss() / 1e6);
  console.table({
    'one copy': withCopy - empty,
    '16 idle workers': withWorkers - withCopy,
    'reading it all, at the end': atOnce - withWorkers,
    'reading it all, once idle': (await megabytes()) - withWorkers,
  });
  console.log(`${Math.round((RECORDS * WORKERS) / seconds / 1e5) / 10} million records read a second`);
}
