// Logging a line, a small object and a large one to standard error; then formatting and comparing alone.
import { inspect, isDeepStrictEqual } from 'node:util';
import { measure, check } from '../workloads/harness.mjs';

const record = (id) => ({ id, name: `user ${id}`, tags: ['a', 'b'], position: { x: id / 4, y: 2 } });
const makeRecords = () => Array.from({ length: 100 }, (_, id) => record(id));
const [small, large, copy] = [record(1), makeRecords(), makeRecords()];

const time = (name, operations, operation) =>
  measure(name, operations, (count) => {
    for (let i = 0; i < count; i++) operation(i);
  });

await time('line', 20_000, (i) => console.error('finished job', i));
await time('object small', 5000, () => console.error(small));
await time('object large', 100, () => console.error(large));
await time('inspect small', 10_000, () => check(inspect(small).length > 60, true));
await time('deep equal large', 500, () => check(isDeepStrictEqual(large, copy), true));
