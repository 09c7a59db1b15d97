// The codec's tests again, while V8 collects, marks and compacts as often as it can.
import assert from 'node:assert/strict';
import { run } from '../support/driver.mjs';

const cases = [
  ['--stress-incremental-marking,--stress-compaction-random,--max-semi-space-size=1', 'equals-v8-serializer.test.mjs'],
  ['--stress-incremental-marking,--stress-scavenge=30,--max-semi-space-size=1', 'received-values.test.mjs'],
  ['--stress-incremental-marking,--stress-scavenge=30,--max-semi-space-size=1', 'small-typed-arrays.test.mjs'],
];
for (const [flags, test] of cases) {
  const { status, stderr } = await run([`--v8-flags=${flags}`, `${new URL(test, import.meta.url)}`], {
    env: { ROUNDS: '30' },
    seconds: 25,
  });
  assert.equal(status, 0, `${test} with ${flags}: ${stderr}`);
}
