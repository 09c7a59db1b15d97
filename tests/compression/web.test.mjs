import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';

const through = async (chunks, stream) =>
  Buffer.concat(await Array.fromAsync(ReadableStream.from(chunks).pipeThrough(stream)));
const text = (lines) => Buffer.from(Array.from({ length: lines }, (_, index) => `line ${index * index}\n`).join(''));

for (const format of ['gzip', 'deflate', 'deflate-raw', 'brotli', 'zstd']) {
  for (const input of [text(0), text(10), text(format === 'brotli' ? 2000 : 60000)]) {
    const packed = await through([input.subarray(0, 7), input.subarray(7)], new CompressionStream(format));
    assert.ok(input.equals(await through([packed], new DecompressionStream(format))), format);
    await assert.rejects(through([packed.subarray(0, -1)], new DecompressionStream(format)), TypeError);
    await assert.rejects(through([packed, new Uint8Array([1])], new DecompressionStream(format)), /more data follows/);
  }
}

assert.throws(() => new CompressionStream('zip'), /must be one of/);
await assert.rejects(through(['text'], new CompressionStream('gzip')), TypeError);

// Input that expands hugely is worked on only as fast as it is read.
{
  const { readable, writable } = new DecompressionStream('gzip');
  let isWritten = false;
  const written = writable
    .getWriter()
    .write(gzipSync(new Uint8Array(16 << 20)))
    .finally(() => (isWritten = true));
  const reader = readable.getReader();
  for (let count = 0; count < 3; count++) assert.equal((await reader.read()).value.length, 256 * 1024);
  await new Promise((resolve) => setTimeout(resolve, 100));
  assert.equal(isWritten, false);
  await reader.cancel();
  await written;
}
