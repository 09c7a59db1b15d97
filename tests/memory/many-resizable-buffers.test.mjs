// Each takes some of the kernel's mappings. Running out of them is an error that a script can catch.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { nextMessage, startWorker } from '../support/workers.mjs';

const mappings = Math.min(Number(readFileSync('/proc/sys/vm/max_map_count', 'utf8')), 100_000);
const make = () => new ArrayBuffer(1, { maxByteLength: 1 << 16 });
let kept = [];
try {
  while (kept.length < mappings) kept.push(make());
} catch (error) {
  assert.ok(error instanceof RangeError);
}
assert.ok(kept.length > mappings / 4);
assert.equal(await nextMessage(startWorker(() => postMessage(Array.from({ length: 1e6 }, (_, i) => [i]).length))), 1e6);

kept = [];
for (let i = 0; i < 1000; i++) kept.push(make());
