// Totals two million orders by customer.
import { temporaryFolder } from '../common.mjs';
import { openOwnPool, split } from '../pool.mjs';
import { merge } from './tasks.mjs';

const folder = temporaryFolder();
const files = Array.from({ length: 500 }, (_, n) => `${folder}/${n}.ndjson`);
const { pool, piscina } = await openOwnPool(new URL('./tasks.mjs', import.meta.url));
let groups;
if (pool) {
  await pool.forRange('write', 0, files.length, { args: [folder] });
  groups = await pool.reduce('group', files, { initial: new Map(), merge: 'merge' });
  await pool.close();
} else {
  await Promise.all(split(files.length).map((part) => piscina.run({ ...part, folder }, { name: 'writePart' })));
  const parts = split(files.length).map(({ start, end }) => files.slice(start, end));
  groups = (await Promise.all(parts.map((part) => piscina.run(part, { name: 'groupPart' })))).reduce(merge);
  await piscina.destroy();
}
console.log(groups.size, JSON.stringify([...groups].sort((a, b) => b[1].cents - a[1].cents).slice(0, 3)));
