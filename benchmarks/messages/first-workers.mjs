// What reuse cannot help: a process's first worker, and then 16 started at once.
import { define, ready, report } from '../workloads/harness.mjs';

define(import.meta.url, {
  worker(port) {
    port.listen(() => {});
    port.post('ready');
  },
  async main(start) {
    for (const [name, count] of [
      ['first', 1],
      ['burst of 16', 16],
    ]) {
      const [cpuBefore, began] = [process.cpuUsage(), performance.now()];
      await ready(start, count);
      const [wall, { user, system }] = [(performance.now() - began) * 1000, process.cpuUsage(cpuBefore)];
      report({ name, value: wall / count, cpu: (user + system) / count, unit: 'us' });
    }
  },
});
