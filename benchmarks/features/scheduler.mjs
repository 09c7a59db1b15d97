// Prioritised tasks. No peer has `scheduler`, so they do the same with their cheapest task, setImmediate.
import { measure, check } from '../workloads/harness.mjs';

const tasks = globalThis.scheduler ?? {
  postTask: (callback) => new Promise((resolve) => setImmediate(() => resolve(callback()))),
  yield: () => new Promise(setImmediate),
};
const OPTIONS = ['user-blocking', 'user-visible', 'background'].map((priority) => ({ priority }));

await measure('yield', 200_000, async (count) => {
  for (let i = 0; i < count; i++) await tasks.yield();
});

await measure('postTask in batches of 1,000', 200_000, async (count) => {
  for (let batch = 0; batch < count / 1000; batch++) {
    const results = await Promise.all(Array.from({ length: 1000 }, (_, i) => tasks.postTask(() => i, OPTIONS[i % 3])));
    check(results[999], 999);
  }
});
