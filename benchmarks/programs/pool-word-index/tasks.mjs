import fs from 'node:fs';
export function write({ dir, n }) {
  let seed = n + 1;
  const word = () => `w${Math.floor(50000 ** ((seed = (seed * 48271) % 2147483647) / 2147483647)).toString(36)}`;
  fs.writeFileSync(`${dir}/${n}.txt`, Array.from({ length: 3000 }, word).join(' '));
  return `${dir}/${n}.txt`;
}
export function count(file) {
  const counts = new Map();
  for (const word of fs.readFileSync(file, 'utf8').toLowerCase().match(/\w+/g))
    counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}
