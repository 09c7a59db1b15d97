import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import zlib, { constants, crc32, deflateSync, gunzipSync, gzipSync, inflateSync, unzipSync } from 'node:zlib';

const text = (lines) => Buffer.from(Array.from({ length: lines }, (_, index) => `line ${index * index}\n`).join(''));
const through = async (chunks, stream) => Buffer.concat(await Array.fromAsync(Readable.from(chunks).pipe(stream)));
const create = (verb, options) => zlib[`create${verb[0].toUpperCase()}${verb.slice(1)}`](options);
const quick = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };

for (const [pack, unpack, options] of [
  ['gzip', 'gunzip'],
  ['gzip', 'unzip'],
  ['deflate', 'unzip'],
  ['deflate', 'inflate'],
  ['deflateRaw', 'inflateRaw'],
  ['brotliCompress', 'brotliDecompress', quick],
  ['zstdCompress', 'zstdDecompress'],
]) {
  for (const input of [text(0), text(5), text(30000)]) {
    const packed = zlib[`${pack}Sync`](input, options);
    assert.ok(input.equals(zlib[`${unpack}Sync`](packed)), pack);
    assert.ok(input.equals(await promisify(zlib[unpack])(await promisify(zlib[pack])(input, options))), pack);
    assert.ok(input.equals(await through([await through([input], create(pack, options))], create(unpack))), pack);
    assert.throws(() => zlib[`${unpack}Sync`](packed.subarray(0, -1)), { code: 'Z_BUF_ERROR' });
  }
}

// Made by GNU gzip.
assert.equal(gunzipSync(Buffer.from('1f8b0800000000000003cb48cdc9c9070086a6103605000000', 'hex')).toString(), 'hello');
assert.equal(crc32('llo', crc32('he')), 0x3610a686);
assert.equal(unzipSync(Buffer.concat([gzipSync('one '), gzipSync('two'), Buffer.alloc(9)])).toString(), 'one two');
assert.ok(gzipSync(text(100), { level: 0 }).length > text(100).length);

assert.throws(() => gunzipSync('not gzip'), { code: 'Z_DATA_ERROR', errno: -3, message: 'incorrect header check' });
assert.throws(() => zlib.zstdDecompressSync('not zstd'), { code: 'ZSTD_error_prefix_unknown' });
assert.throws(() => zlib.brotliDecompressSync(Buffer.alloc(9, 255)), { code: 'ERR__ERROR_FORMAT_PADDING_2' });
assert.throws(() => gzipSync(1), { code: 'ERR_INVALID_ARG_TYPE' });
assert.throws(() => gzipSync('', { level: 10 }), { code: 'ERR_OUT_OF_RANGE' });
await assert.rejects(through(['not gzip'], zlib.createGunzip()), { code: 'Z_DATA_ERROR' });

const thousand = gzipSync(Buffer.alloc(1000));
assert.equal(gunzipSync(thousand, { maxOutputLength: 1000 }).length, 1000);
assert.throws(() => gunzipSync(thousand, { maxOutputLength: 999 }), { code: 'ERR_BUFFER_TOO_LARGE' });
await assert.rejects(promisify(zlib.gunzip)(thousand, { maxOutputLength: 999 }), { code: 'ERR_BUFFER_TOO_LARGE' });

const dictionary = text(20);
const primed = deflateSync(text(20), { dictionary });
assert.ok(primed.length < 30);
assert.deepEqual(inflateSync(primed, { dictionary }), text(20));
assert.throws(() => inflateSync(primed), { code: 'Z_NEED_DICT', message: 'Missing dictionary' });
assert.throws(() => inflateSync(primed, { dictionary: text(2) }), { code: 'Z_NEED_DICT', message: 'Bad dictionary' });

for (const name of ['brotli', 'zstd']) {
  const packed = zlib[`${name}CompressSync`](text(20), { dictionary });
  assert.ok(packed.length < 30, name);
  assert.deepEqual(zlib[`${name}DecompressSync`](packed, { dictionary }), text(20));
}

assert.throws(() => gunzipSync(Buffer.concat([thousand, thousand]), { rejectGarbageAfterEnd: true }), {
  code: 'ERR_TRAILING_JUNK_AFTER_STREAM_END',
});
assert.throws(() => zlib.zstdCompressSync('abc', { pledgedSrcSize: 2 }), { code: 'ZSTD_error_srcSize_wrong' });

// Packages inherit in the old way, and decompress into their own buffers.
{
  const stream = Object.create(zlib.Gunzip.prototype);
  zlib.Gunzip.call(stream);
  const output = Buffer.alloc(1500, 1);
  const [unread, room] = stream._handle.writeSync(constants.Z_FINISH, thousand, 0, thousand.length, output, 0, 1500);
  assert.deepEqual([unread, room, output.indexOf(1)], [0, 500, 1000]);
}

const { engine } = inflateSync(Buffer.concat([primed, Buffer.from('rest')]), { dictionary, info: true });
assert.equal(engine.bytesWritten, primed.length);

// What was written before a flush can be decoded without the rest, and the level can change after it.
{
  const stream = zlib.createDeflate();
  assert.ok(stream instanceof zlib.Deflate);
  const pieces = [];
  stream.on('data', (piece) => pieces.push(piece)).write('so far');
  await new Promise((resolve) => stream.flush(resolve));
  assert.equal(inflateSync(Buffer.concat(pieces), { finishFlush: constants.Z_SYNC_FLUSH }).toString(), 'so far');
  await new Promise((resolve) => stream.params(0, constants.Z_DEFAULT_STRATEGY, resolve));
  await new Promise((resolve) => stream.end(' and stored').on('end', resolve));
  assert.ok(Buffer.concat(pieces).includes(' and stored'));
  assert.equal(inflateSync(Buffer.concat(pieces)).toString(), 'so far and stored');
}

// Input that expands hugely is worked on only as fast as it is read.
{
  const stream = zlib.createGunzip().end(gzipSync(new Uint8Array(16 << 20)));
  await new Promise((resolve) => setTimeout(resolve, 100));
  assert.ok(stream.readableLength <= 512 * 1024);
  assert.equal(Buffer.concat(await Array.fromAsync(stream)).length, 16 << 20);
}
