// Draws the Mandelbrot set on every core. The workers paint into one shared buffer, so no pixel is ever sent.
//   heddle run examples/mandelbrot.mjs [FILE.png] [WIDTH]
import { writeFile } from 'node:fs/promises';
import { crc32, deflateSync } from 'node:zlib';

const file = process.argv[2] ?? 'mandelbrot.png';
const width = Number(process.argv[3] ?? 1600);
if (!Number.isInteger(width) || width < 1) throw new RangeError(`WIDTH is not a positive integer: ${process.argv[3]}`);
const height = Math.ceil(width * 0.75);

// PNG's own layout: each row is a filter byte (0), then red, green and blue for each pixel.
const stride = 1 + 3 * width;
const pixels = new Uint8Array(new SharedArrayBuffer(stride * height));
const nextRow = new Int32Array(new SharedArrayBuffer(4));

const rowsByWorker = await Promise.all(
  Array.from({ length: navigator.hardwareConcurrency }, () => {
    const worker = new Worker(new URL('workers/paint-rows.mjs', import.meta.url), { type: 'module' });
    worker.postMessage({ pixels, nextRow, width, height, stride });
    return new Promise((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
    });
  }),
);

function uint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function chunk(type, ...parts) {
  const body = Buffer.concat([Buffer.from(type), ...parts]);
  return Buffer.concat([uint32(body.length - 4), body, uint32(crc32(body))]);
}

const EIGHT_BIT_RGB = Buffer.from([8, 2, 0, 0, 0]);
await writeFile(
  file,
  Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', uint32(width), uint32(height), EIGHT_BIT_RGB),
    chunk('IDAT', deflateSync(pixels)),
    chunk('IEND'),
  ]),
);
console.log(`Wrote ${file}, ${width} by ${height}. Rows painted by each worker: ${rowsByWorker.join(', ')}`);
