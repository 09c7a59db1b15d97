// Finds files with the same contents below a folder, by hashing them on every core.
//   heddle examples/duplicate-files.mjs [FOLDER]
import { opendir } from 'node:fs/promises';
import { join } from 'node:path';
import { Pool } from 'heddle';

async function* filesBelow(folder) {
  for await (const entry of await opendir(folder)) {
    if (entry.isDirectory()) yield* filesBelow(join(folder, entry.name));
    else if (entry.isFile()) yield join(folder, entry.name);
  }
}

await using pool = new Pool(new URL('./workers/fingerprint.mjs', import.meta.url));
const files = [];
for await (const file of pool.map('fingerprint', filesBelow(process.argv[2] ?? '.'), { ordered: false })) {
  if (file.error) console.error(`${file.path}: ${file.error}`);
  else files.push(file);
}

let wasted = 0;
for (const same of Map.groupBy(files, ({ digest }) => digest).values()) {
  if (same.length === 1 || same[0].size === 0) continue;
  wasted += same[0].size * (same.length - 1);
  console.log(
    same
      .map(({ path }) => path)
      .sort()
      .join(' = '),
  );
}
console.log(`${files.length} files, ${wasted} bytes in duplicates`);
