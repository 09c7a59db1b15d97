import fs from 'node:fs';
import os from 'node:os';
import { open } from '../pool.mjs';
const dir = fs.mkdtempSync(`${os.tmpdir()}/words-`);
process.on('exit', () => fs.rmSync(dir, { recursive: true }));
const pool = await open(new URL('./tasks.mjs', import.meta.url));
const files = [];
for await (const file of pool.map(
  'write',
  Array.from({ length: 1000 }, (_, n) => ({ dir, n })),
))
  files.push(file);
const index = new Map();
let n = 0;
for await (const counts of pool.map('count', files)) {
  for (const [word, count] of counts) {
    let list = index.get(word);
    if (!list) index.set(word, (list = []));
    list.push(n, count);
  }
  n++;
}
await pool.close();
console.log(
  index.size,
  [...index.values()].reduce((sum, list) => sum + list.length / 2, 0),
  index.get('w1').slice(0, 8).join(),
);
