// Counts primes on one worker, then on one for each core, and prints the speed-up.
//   heddle run examples/primes.mjs [LIMIT]

const limit = Number(process.argv[2] ?? 15_000_000);
if (!Number.isSafeInteger(limit) || limit < 0) throw new RangeError(`LIMIT is not a whole number: ${process.argv[2]}`);
const RANGE = 100_000;

async function countPrimes(workerCount) {
  const started = performance.now();
  let next = 0;
  let count = 0;

  // Each worker asks for another range when it is free, so that none sits idle while work remains.
  await Promise.all(
    Array.from({ length: workerCount }, async () => {
      const worker = new Worker(new URL('workers/count-primes.mjs', import.meta.url), { type: 'module' });
      while (next < limit) {
        worker.postMessage({ from: next, to: Math.min(next + RANGE, limit) });
        next += RANGE;
        const { data } = await new Promise((resolve) => {
          worker.onmessage = resolve;
        });
        count += data;
      }
      worker.terminate();
    }),
  );

  const seconds = (performance.now() - started) / 1000;
  const team = workerCount === 1 ? '1 worker' : `${workerCount} workers`;
  console.log(`${team}: ${count} primes below ${limit} in ${seconds.toFixed(2)} s`);
  return seconds;
}

const alone = await countPrimes(1);
const together = await countPrimes(navigator.hardwareConcurrency);
console.log(`Speed-up: ${(alone / together).toFixed(2)}x`);
