// Library contexts pass from one call to the next, and results get room by the length that their input states.
import assert from 'node:assert/strict';
import { constants, gunzipSync, gzipSync, zstdCompressSync, zstdDecompressSync } from 'node:zlib';

const text = (lines) => Buffer.from(Array.from({ length: lines }, (_, index) => `line ${index * index}\n`).join(''));
const [input, other] = [text(300), text(900).reverse()];

// Neither settings, nor a dictionary, nor a failure carries over.
const [gzip, zstd] = [gzipSync(input), zstdCompressSync(input)];
const params = { [constants.ZSTD_c_compressionLevel]: 7, [constants.ZSTD_c_checksumFlag]: 1 };
const withDictionary = zstdCompressSync(input, { dictionary: input, params });
assert.deepEqual(zstdCompressSync(input), zstd);
assert.throws(() => zstdCompressSync(other, { pledgedSrcSize: 5 }), { code: 'ZSTD_error_srcSize_wrong' });
assert.deepEqual(zstdCompressSync(input), zstd);
assert.deepEqual(zstdDecompressSync(withDictionary, { dictionary: input }), input);
assert.throws(() => zstdDecompressSync(withDictionary), { code: /^ZSTD_error_/ });
assert.throws(() => zstdDecompressSync(zstd.subarray(0, -5)), { code: 'Z_BUF_ERROR' });
assert.deepEqual(zstdDecompressSync(zstd), input);
for (let level = 0; level <= 9; level++) {
  assert.deepEqual(gunzipSync(gzipSync(other, { level })), other);
  assert.deepEqual(gzipSync(input), gzip);
}

// A limit on the window holds for a frame that states its length, and for that call only.
const large = Buffer.concat(Array.from({ length: 4 }, () => text(10_000)));
const frame = zstdCompressSync(large);
assert.throws(() => zstdDecompressSync(frame, { params: { [constants.ZSTD_d_windowLogMax]: 10 } }), {
  code: 'ZSTD_error_frameParameter_windowTooLarge',
});
assert.ok(zstdDecompressSync(frame).equals(large));
assert.throws(() => zstdDecompressSync(frame, { maxOutputLength: large.length - 1 }), { code: 'ERR_BUFFER_TOO_LARGE' });

// The stated length is only a guess: it may be that of one member of several, or false.
assert.ok(gunzipSync(Buffer.concat([gzipSync(large), gzip])).equals(Buffer.concat([large, input])));
assert.ok(zstdDecompressSync(Buffer.concat([zstd, frame])).equals(Buffer.concat([input, large])));
for (const length of [0, input.length + 1, 2 ** 32 - 1]) {
  const lying = Buffer.from(gzip);
  lying.writeUInt32LE(length, lying.length - 4);
  assert.throws(() => gunzipSync(lying), { code: 'Z_DATA_ERROR' });
}
