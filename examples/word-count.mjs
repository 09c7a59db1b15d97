// Counts the words of many files on every core, and prints the commonest.
//   heddle run examples/word-count.mjs FILE...
import { Pool } from 'heddle';

async function count(counts, file) {
  const text = (await import('node:fs')).readFileSync(file, 'utf8');
  for (const word of text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [])
    counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

function merge(counts, other) {
  for (const [word, times] of other) counts.set(word, (counts.get(word) ?? 0) + times);
  return counts;
}

await using pool = new Pool();
const counts = await pool.reduce(count, process.argv.slice(2), { initial: new Map(), merge });
const commonest = [...counts].sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0])).slice(0, 10);
for (const [word, times] of commonest) console.log(`${times}`.padStart(8), word);
