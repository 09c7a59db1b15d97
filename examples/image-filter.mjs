// Blurs a picture on every core. Both pictures are in shared memory, so no pixel is ever sent.
// They are binary PPM files, such as `magick photo.jpg -depth 8 -strip photo.ppm` writes.
//   heddle run examples/image-filter.mjs INPUT.ppm OUTPUT.ppm
import { readFileSync, writeFileSync } from 'node:fs';
import { Pool } from 'heddle';

/** Each channel of each pixel in these rows becomes the mean of the nine around it. */
function blur(top, bottom, from, to, stride) {
  for (let y = top; y < bottom; y++) {
    for (let i = y * stride + 3; i < (y + 1) * stride - 3; i++) {
      let sum = 0;
      for (let j = i - stride; j <= i + stride; j += stride) sum += from[j - 3] + from[j] + from[j + 3];
      to[i] = sum / 9;
    }
  }
}

const file = readFileSync(process.argv[2]);
const [header, width, height] = /^P6\s+(\d+)\s+(\d+)\s+255\s/.exec(file.toString('latin1', 0, 40)) ?? [];
if (!header) throw new Error(`${process.argv[2]} is not a binary PPM file with 8 bits for each channel`);
const [from, to] = [0, 1].map(() => new Uint8ClampedArray(new SharedArrayBuffer(width * height * 3)));
for (const pixels of [from, to]) pixels.set(file.subarray(header.length));

await using pool = new Pool();
await pool.forRange(blur, 1, height - 1, { args: [from, to, width * 3] });
writeFileSync(process.argv[3], Buffer.concat([Buffer.from(header), new Uint8Array(to.buffer)]));
