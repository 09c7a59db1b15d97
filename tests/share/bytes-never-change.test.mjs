// Nothing that fills a caller's buffer may write to shared bytes, which other agents are reading.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { share } from 'heddle';

const bytes = share(new Uint8Array(256));
await using file = await fs.promises.open(import.meta.filename);
const { fd } = file;
for (const fill of [
  () => fs.readSync(fd, bytes),
  () => fs.readvSync(fd, [new Uint8Array(1), bytes]),
  () => promisify(fs.read)(fd, bytes, 0, 8, 0),
  () => file.read(bytes, 0, 8, 0),
  () => file.readv([bytes], 0),
]) {
  await assert.rejects(async () => fill(), { name: 'TypeError', message: /immutable buffer/ });
}

// Optimized code reaches these by another way.
const encoder = new TextEncoder();
const text = 'é'.repeat(50);
for (const write of [(target) => target.write(text), (target) => encoder.encodeInto(text, target)]) {
  const [ordinary, shared] = [Buffer.alloc(256), Buffer.from(bytes.buffer)];
  const refusals = [];
  const attempt = (target) => {
    try {
      write(target);
    } catch (error) {
      refusals.push(error.message);
    }
  };
  for (let i = 1; i <= 1_000_000; i++) attempt(i % 200_000 === 0 ? shared : ordinary);
  assert.equal(refusals.filter((message) => message.includes('immutable buffer')).length, 5);
}
assert.deepEqual(bytes, new Uint8Array(256));
