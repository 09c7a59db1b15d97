// Blurs a picture of 12 megapixels three times and sharpens it, in shared memory.
import { crc32 } from 'node:zlib';
import { openOwnPool, split } from '../pool.mjs';

const BLUR = [1, 2, 1, 2, 4, 2, 1, 2, 1];
const SHARPEN = [0, -16, 0, -16, 80, -16, 0, -16, 0];
const [width, height] = [4000, 3000];
// The tasks get buffers and not views, because the time that Deno takes to receive a view grows with its length.
let [from, to] = [0, 1].map(() => new SharedArrayBuffer(width * height * 4));

const { pool, piscina } = await openOwnPool(new URL('./tasks.mjs', import.meta.url));
const forRows = pool
  ? (name, image) => pool.forRange(name, 0, height, { args: [image] })
  : (name, image) => Promise.all(split(height).map((part) => piscina.run({ ...part, image }, { name: `${name}Part` })));

await forRows('paint', { to: from, width });
for (const kernel of [BLUR, BLUR, BLUR, SHARPEN]) {
  await forRows('convolve', { from, to, width, height, kernel });
  [from, to] = [to, from];
}
await (pool ? pool.close() : piscina.destroy());
console.log(crc32(new Uint8Array(from)));
