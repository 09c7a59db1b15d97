// Round trips to one worker, while twice as many others as there are cores compute without a break.
import { availableParallelism } from 'node:os';
import { bounce, check, define, measure, ready } from '../workloads/harness.mjs';

define(import.meta.url, {
  worker(port) {
    port.listen((value) => {
      if (value === 'compute') for (let x = 1; ; x = Math.sqrt(x + 1));
      port.post(value);
    });
    port.post('ready');
  },
  async main(start) {
    const [worker, ...others] = await ready(start, 1 + 2 * availableParallelism());
    others.forEach((other) => other.post('compute'));
    await measure(10_000, (count) =>
      bounce(
        worker,
        count,
        (id) => ({ id }),
        (reply, id) => check(reply.id, id),
      ),
    );
  },
});
