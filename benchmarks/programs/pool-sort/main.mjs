import { open } from '../pool.mjs';
const n = 10000000,
  parts = 4;
let from = new Float64Array(new SharedArrayBuffer(n * 8)),
  to = new Float64Array(new SharedArrayBuffer(n * 8));
for (let i = 0, seed = 1; i < n; i++) from[i] = seed = (seed * 48271) % 2147483647;
const pool = await open(new URL('./tasks.mjs', import.meta.url));
const starts = (width) => Array.from({ length: n / width }, (_, i) => i * width);
await Promise.all(starts(n / parts).map((s) => pool.run('sort', from.subarray(s, s + n / parts))));
for (let width = n / parts; width < n; width *= 2, [from, to] = [to, from])
  await Promise.all(
    starts(width * 2).map((s) =>
      pool.run('merge', {
        a: from.subarray(s, s + width),
        b: from.subarray(s + width, s + 2 * width),
        out: to.subarray(s, s + 2 * width),
      }),
    ),
  );
await pool.close();
let sorted = true;
for (let i = 1; i < n; i++) if (from[i - 1] > from[i]) sorted = false;
console.log(sorted, from[0], from[n / 2], from[n - 1]);
