// One small task for each log line.
import { open } from '../pool.mjs';
const pool = await open(new URL('./tasks.mjs', import.meta.url));
const counts = {},
  total = 100000;
for (let start = 0; start < total; start += 1000) {
  const lines = Array.from({ length: 1000 }, (_, k) =>
    JSON.stringify({
      id: start + k,
      user: `user${k}@example.com`,
      url: `https://example.com/p/${k % 4}?q=${start}`,
      status: 200,
    }),
  );
  for await (const { path, user } of pool.map('anonymise', lines))
    counts[path] = (counts[path] ?? 0) + parseInt(user[0], 16);
}
await pool.close();
console.log(JSON.stringify(counts));
