// Compressing and decompressing JSON of 1 KB and of 1 MB, with node:zlib and with the web's streams.
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { check, measure } from '../workloads/harness.mjs';

const record = (_, id) => ({
  id,
  name: `user ${(id * 7919) % 10007}`,
  score: Math.sin(id).toFixed(4),
  active: id % 3 === 0,
});
const json = (records) => Buffer.from(JSON.stringify(Array.from({ length: records }, record)));
const brotliOptions = { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 5 } };

async function lengthThrough(bytes, { readable, writable }) {
  const writer = writable.getWriter();
  void writer.write(bytes);
  void writer.close();
  let length = 0;
  for await (const chunk of readable) length += chunk.length;
  return length;
}

for (const [size, input, operations] of [
  ['small', json(16), 1000],
  ['large', json(16000), 6],
]) {
  const time = (name, run) =>
    measure(`${name} ${size}`, operations, async (count) => {
      for (let index = 0; index < count; index++) check(await run(), true);
    });
  const gzip = zlib.gzipSync(input);
  const brotli = zlib.brotliCompressSync(input, brotliOptions);
  const zstd = zlib.zstdCompressSync(input);
  const gunzip = promisify(zlib.gunzip);
  await time('gzipSync', () => zlib.gzipSync(input).length === gzip.length);
  await time('gunzipSync', () => zlib.gunzipSync(gzip).length === input.length);
  await time('gunzip callback', async () => (await gunzip(gzip)).length === input.length);
  await time(
    'CompressionStream',
    async () => (await lengthThrough(input, new CompressionStream('gzip'))) < input.length,
  );
  await time(
    'DecompressionStream',
    async () => (await lengthThrough(gzip, new DecompressionStream('gzip'))) === input.length,
  );
  await time('brotli', () => zlib.brotliCompressSync(input, brotliOptions).length === brotli.length);
  await time('unbrotli', () => zlib.brotliDecompressSync(brotli).length === input.length);
  await time('zstd', () => zlib.zstdCompressSync(input).length === zstd.length);
  await time('unzstd', () => zlib.zstdDecompressSync(zstd).length === input.length);
}
