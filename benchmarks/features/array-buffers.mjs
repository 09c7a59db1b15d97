// Making and filling buffers that die at once, that live for a while, and that come beside many young objects.
import { check, measure } from '../workloads/harness.mjs';

function churn(count, size, alive, objectsEach = 0) {
  const [buffers, objects] = [Array.from({ length: alive }), Array.from({ length: 50_000 })];
  for (let i = 0; i < count; i++) {
    buffers[i % alive] = new Uint8Array(size).fill(1);
    for (let k = 0; k < objectsEach; k++) objects[(i * objectsEach + k) % objects.length] = { i, k };
  }
  check(buffers[0].length, size);
}

for (const [name, size, operations] of [
  ['100 B', 100, 300_000],
  ['16 KB', 16 << 10, 20_000],
  ['1 MB', 1 << 20, 500],
]) {
  for (const alive of [1, 10, 100]) {
    await measure(`${name}, ${alive} alive`, operations, (count) => churn(count, size, alive));
  }
}
await measure('16 KB, 1,000 alive', 20_000, (count) => churn(count, 16 << 10, 1000));
await measure('256 KB among objects', 2000, (count) => churn(count, 256 << 10, 1, 500));
