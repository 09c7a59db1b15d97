// Counts the words of 2,000 files.
import { temporaryFolder } from '../common.mjs';
import { openOwnPool, split } from '../pool.mjs';
import { merge } from './tasks.mjs';

const folder = temporaryFolder();
const files = Array.from({ length: 2000 }, (_, n) => `${folder}/${n}.txt`);
const { pool, piscina } = await openOwnPool(new URL('./tasks.mjs', import.meta.url));
let counts;
if (pool) {
  await pool.forRange('write', 0, files.length, { args: [folder] });
  counts = await pool.reduce('count', files, { initial: new Map(), merge: 'merge' });
  await pool.close();
} else {
  await Promise.all(split(files.length).map((part) => piscina.run({ ...part, folder }, { name: 'writePart' })));
  const parts = split(files.length).map(({ start, end }) => files.slice(start, end));
  counts = (await Promise.all(parts.map((part) => piscina.run(part, { name: 'countPart' })))).reduce(merge);
  await piscina.destroy();
}
console.log(
  counts.size,
  [...counts]
    .sort((a, b) => b[1] - a[1])
    .slice(0, 5)
    .join(' '),
);
