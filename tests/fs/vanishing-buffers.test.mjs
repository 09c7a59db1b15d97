// A buffer may be detached or shrunk while the pool is using it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import './fixtures/scratch.mjs';

const SIZE = 1 << 20;
fs.writeFileSync('file', new Uint8Array(SIZE).fill(7));
await using handle = await fs.promises.open('file', 'r+');

for (let round = 0; round < 20; round++) {
  const [target, source] = [new Uint8Array(SIZE), new Uint8Array(SIZE).fill(7)];
  const pending = [handle.read(target, 0, SIZE, 0), handle.write(source, 0, SIZE, 0)];
  target.buffer.transfer(0);
  source.buffer.transfer(0);
  const [{ bytesRead }, { bytesWritten }] = await Promise.all(pending);
  assert.deepEqual([bytesRead, bytesWritten], [SIZE, SIZE]);

  const resizable = new ArrayBuffer(SIZE, { maxByteLength: SIZE });
  const reading = handle.read(new Uint8Array(resizable), 0, SIZE, 0);
  resizable.resize(0);
  await reading.catch((error) => assert.equal(error.code, 'EFAULT'));
}
assert.ok(fs.readFileSync('file').every((byte) => byte === 7));
