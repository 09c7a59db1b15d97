// The memory of dead buffers is reused, and early, without showing through or disturbing those that live.
import assert from 'node:assert/strict';

const kept = [];
for (let i = 0; i < 100_000; i++) {
  const bytes = new Uint8Array(i % 1100);
  assert.ok(bytes.every((byte) => byte === 0));
  bytes.fill(1 + (i % 255));
  if (i % 997 === 0) kept.push([bytes, 1 + (i % 255)]);
}

// By itself, V8 would let 64 MiB pile up each time.
let [last, leastPile] = [0, Infinity];
for (let i = 0; i < 2000; i++) {
  const bytes = new Uint8Array(256 << 10);
  assert.equal(bytes[i] | bytes.at(-1), 0);
  bytes[i + 1] = bytes[bytes.length - 1] = 1;
  const held = process.memoryUsage().arrayBuffers;
  if (held < last && i > 300) leastPile = Math.min(leastPile, last);
  last = held;
}
assert.ok(leastPile < 32 << 20, `${leastPile} bytes`);

for (const [bytes, value] of kept) assert.ok(bytes.every((byte) => byte === value));
