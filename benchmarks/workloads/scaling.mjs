// A CPU-bound job (Collatz steps) on one worker, and halved between two. The speed-up is one row over the other.
import { define, ready, measure, next, check } from './harness.mjs';

function totalSteps(limit) {
  let steps = 0;
  for (let first = 1; first <= limit; first++) {
    for (let n = first; n !== 1; steps++) n = n & 1 ? 3 * n + 1 : n >> 1;
  }
  return steps;
}

define(import.meta.url, {
  worker(port) {
    port.listen((jobs) => port.post(Array.from({ length: jobs }, () => totalSteps(10_000)).reduce((a, b) => a + b)));
    port.post('ready');
  },
  async main(start) {
    const workers = await ready(start, 2);
    const shareBetween = (team) => (count) =>
      Promise.all(
        team.map(async (worker) => {
          const jobs = count / team.length;
          const reply = next(worker);
          worker.post(jobs);
          check(await reply, jobs * 849_666);
        }),
      );
    await measure('1 worker', 400, shareBetween(workers.slice(0, 1)));
    await measure('2 workers', 400, shareBetween(workers));
  },
});
