// Groups the records of many files by one field, and totals another. Each line of a file is a JSON object.
//   heddle run examples/group-by.mjs KEY_FIELD NUMBER_FIELD FILE...
import { Pool } from 'heddle';

const [key, field, ...files] = process.argv.slice(2);
await using pool = new Pool(new URL('workers/groups.mjs', import.meta.url), { data: { key, field } });
const groups = await pool.reduce('addFile', files, { initial: new Map(), merge: 'merge' });
for (const [name, { count, sum }] of [...groups].sort((a, b) => b[1].sum - a[1].sum))
  console.log(`${name}: ${count} records, ${sum} in all`);
