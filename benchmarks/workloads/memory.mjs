// Resident memory added by each live, idle worker.
import { define, echo, ready, report } from './harness.mjs';
define(import.meta.url, {
  worker: echo,
  async main(start) {
    const workers = await ready(start, 4);
    const before = process.memoryUsage().rss;
    for (let i = 0; i < 100; i++) workers.push(...(await ready(start, 1)));
    report({ value: (process.memoryUsage().rss - before) / 100 / 1024, unit: 'KiB' });
  },
});
