// Web Locks: taken and released by one agent, with a queue behind them, and contended between two workers.
import { check, define, measure, next, ready } from '../workloads/harness.mjs';

const take = async (count) => {
  while (count-- > 0) check(await navigator.locks.request('name', (lock) => lock.name), 'name');
};

define(import.meta.url, {
  worker(port) {
    port.listen((count) => take(count).then(() => port.post('done')));
    port.post('ready');
  },
  async main(start) {
    await measure('in turn', 20_000, take);
    await measure('2,000 queued', 2000, (count) => Promise.all(Array.from({ length: count }, () => take(1))));
    const workers = await ready(start, 2);
    await measure('between workers', 4000, (count) =>
      Promise.all(workers.map((worker) => (worker.post(count / 2), next(worker)))),
    );
  },
});
