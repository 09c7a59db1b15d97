// Round trips of many kinds of value to one worker.
import { bounce, check, define, echo, measure, ready } from '../workloads/harness.mjs';
import { VALUES } from './fixtures/values.mjs';

define(import.meta.url, {
  worker: echo,
  async main(start) {
    const [worker] = await ready(start, 1);
    for (const [name, [operations, make, look]] of Object.entries(VALUES)) {
      const values = make();
      const expected = values.map(look);
      const verify = (copy, i) => check(look(copy), expected[i % values.length]);
      await measure(name, operations, (count) => bounce(worker, count, (i) => values[i % values.length], verify));
    }
  },
});
