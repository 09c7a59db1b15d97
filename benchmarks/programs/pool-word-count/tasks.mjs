import fs from 'node:fs';

/** Makes the input: texts of 3,000 words each, drawn from 50,000 by Zipf's law. */
export function write(start, end, folder) {
  for (let n = start; n < end; n++) {
    let seed = n + 1;
    const word = () => `w${Math.floor(50_000 ** ((seed = (seed * 48271) % 2147483647) / 2147483647)).toString(36)}`;
    fs.writeFileSync(`${folder}/${n}.txt`, Array.from({ length: 3000 }, word).join(' '));
  }
}

export function count(counts, file) {
  for (const word of fs.readFileSync(file, 'utf8').toLowerCase().match(/\w+/g))
    counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

export function merge(counts, other) {
  for (const [word, times] of other) counts.set(word, (counts.get(word) ?? 0) + times);
  return counts;
}

// Piscina passes one argument.
export const writePart = ({ start, end, folder }) => write(start, end, folder);
export const countPart = (files) => files.reduce(count, new Map());
