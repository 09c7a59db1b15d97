import { open } from '../pool.mjs';
const n = 10000000,
  parts = 4;
let from = new Float64Array(new SharedArrayBuffer(n * 8)),
  to = new Float64Array(new SharedArrayBuffer(n * 8));
for (let i = 0, seed = 1; i < n; i++) from[i] = seed = (seed * 48271) % 2147483647;
const pool = await open(new URL('./tasks.mjs', import.meta.url));
const starts = (width) => Array.from({ length: n / width }, (_, i) => i * width);
// Not a view, because the time that Deno takes to receive one grows with its length.
const span = ({ buffer }, start, length) => ({ buffer, start, length });
await Promise.all(starts(n / parts).map((s) => pool.run('sort', span(from, s, n / parts))));
for (let width = n / parts; width < n; width *= 2, [from, to] = [to, from])
  await Promise.all(
    starts(width * 2).map((s) =>
      pool.run('merge', [span(from, s, width), span(from, s + width, width), span(to, s, 2 * width)]),
    ),
  );
await pool.close();
let sorted = true;
for (let i = 1; i < n; i++) if (from[i - 1] > from[i]) sorted = false;
console.log(sorted, from[0], from[n / 2], from[n - 1]);
