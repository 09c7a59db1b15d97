import assert from 'node:assert/strict';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { inHeddle, serveRoutes } from './fixtures/support.mjs';

/** A zstd frame of `count` blocks, each 128 KiB of the letter z. */
function zstdRuns(count) {
  const block = (_, index) => Buffer.from([index === count - 1 ? 3 : 2, 0, 0x10, 0x7a]);
  return Buffer.concat([Buffer.from('28b52ffd0038', 'hex'), ...Array.from({ length: count }, block)]);
}

const text = Array.from({ length: 30_000 }, (_, index) => `${index * 7919}`).join('é');
const bodies = {
  gzip: ['gzip', gzipSync(text)],
  deflate: ['deflate', deflateSync(text)],
  bare: ['deflate', deflateRawSync(text)],
  br: ['br', brotliCompressSync(text, { params: { 1: 2 } })],
  layered: ['deflate, GZIP', gzipSync(deflateSync(text))],
  sparse: ['gzip,', gzipSync(text)],
  unknown: ['other', text],
  zstd: ['zstd', zstdRuns(2)],
  empty: ['gzip', ''],
  corrupt: ['gzip', 'not gzip at all'],
  cut: ['gzip', gzipSync(text).subarray(0, 5000)],
  deep: [Array(6).fill('gzip').join(), ''],
  bomb: ['zstd', zstdRuns(100_000)],
};
const origin = await serveRoutes({
  '/'(_, response, query) {
    const [encoding, body] = bodies[query.get('body')];
    response.writeHead(200, { 'content-encoding': encoding }).end(body);
  },
});

await inHeddle(
  async ([origin, text]) => {
    const get = (name) => fetch(`${origin}/?body=${name}`);
    const read = async (name) => (await get(name)).text();
    for (const name of ['gzip', 'deflate', 'bare', 'br', 'layered', 'sparse', 'unknown']) {
      assert.ok((await read(name)) === text, name);
      assert.ok((await new Blob(await Array.fromAsync((await get(name)).body)).text()) === text, name);
    }
    assert.equal(await read('zstd'), 'z'.repeat(256 * 1024));
    assert.equal(await read('empty'), '');
    for (const name of ['corrupt', 'cut', 'deep']) await assert.rejects(read(name), TypeError, name);

    // 13 GB when decoded.
    const reader = (await get('bomb')).body.getReader();
    assert.ok((await reader.read()).value.length <= 1 << 20);
    await reader.cancel();
    await assert.rejects(read('bomb'), (error) => error.cause.code === 'ERR_BODY_TOO_LARGE');
  },
  [origin, text],
);
