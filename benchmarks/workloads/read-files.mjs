// Asynchronous reads of 4 KiB files, 64 in flight.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { measure, check } from './harness.mjs';
const folder = await mkdtemp('/tmp/heddle-bench-');
for (let i = 0; i < 64; i++) await writeFile(`${folder}/${i}`, new Uint8Array(4096).fill(i));
await measure(40_000, (count) =>
  Promise.all(
    Array.from({ length: 64 }, async (_, i) => {
      while (count-- > 0) check((await readFile(`${folder}/${i}`))[4095], i);
    }),
  ),
);
await rm(folder, { recursive: true });
