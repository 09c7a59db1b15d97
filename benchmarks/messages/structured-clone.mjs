// structuredClone of many kinds of value.
import { check, measure } from '../workloads/harness.mjs';
import { VALUES } from './fixtures/values.mjs';

for (const [name, [operations, make, look]] of Object.entries(VALUES)) {
  const values = make();
  const expected = values.map(look);
  await measure(name, operations >= 2000 ? operations * 10 : operations * 2, (count) => {
    for (let i = 0; i < count; i++)
      check(look(structuredClone(values[i % values.length])), expected[i % values.length]);
  });
}
