// File calls in their three forms, one at a time.
import fs from 'node:fs';
import { check, measure } from '../workloads/harness.mjs';

const folder = fs.mkdtempSync('/tmp/yardstick-');
const [small, large, output] = ['small', 'large', 'output'].map((name) => `${folder}/${name}`);
const LARGE_SIZE = 4 << 20;
const text = 'x'.repeat(1024);
fs.writeFileSync(small, text);
fs.writeFileSync(large, 'x'.repeat(LARGE_SIZE));
for (let i = 0; i < 198; i++) fs.writeFileSync(`${folder}/entry-${i}`, '');

const CALLS = [
  ['stat', 'stat', 5000, [small], (stats) => check(stats.size, 1024)],
  ['readdir', 'readdir', 300, [folder], (names) => check(names.length, 200)],
  ['read-small', 'readFile', 3000, [small, 'utf8'], (read) => check(read.length, 1024)],
  ['read-large', 'readFile', 40, [large], (read) => check(read.length, LARGE_SIZE)],
  ['append', 'appendFile', 2000, [output, text], () => {}],
];
for (const [figure, name, operations, args, verify] of CALLS) {
  await measure(`${figure}-sync`, operations, (count) => {
    while (count--) verify(fs[`${name}Sync`](...args));
  });
  await measure(
    `${figure}-callback`,
    operations,
    (count) =>
      new Promise((resolve, reject) => {
        fs[name](...args, function next(error, result) {
          if (error) return reject(error);
          verify(result);
          return --count > 0 ? fs[name](...args, next) : resolve();
        });
      }),
  );
  await measure(`${figure}-promise`, operations, async (count) => {
    while (count--) verify(await fs.promises[name](...args));
  });
}

await measure('stream-large', 20, async (count) => {
  while (count--) {
    let size = 0;
    for await (const chunk of fs.createReadStream(large)) size += chunk.length;
    check(size, LARGE_SIZE);
  }
});
fs.rmSync(folder, { recursive: true });
