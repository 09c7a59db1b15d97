// Nanoseconds to make and to read shared data, beside `structuredClone` and the ordinary value:
//   heddle benchmarks/share-reads.mjs
import { share } from 'heddle';

const COUNT = 200_000;
const list = (length, make) => Array.from({ length }, (_, i) => make(i));
const row = (id) => ({ id, score: id / 7, name: `row ${id}`, tags: ['a', 'b'] });
const order = list(COUNT, (i) => (i * 48271) % COUNT);
const keys = list(COUNT, (i) => `key ${i}`);
const rows = list(COUNT, row);
const map = new Map(keys.map((key, i) => [key, rows[i]]));
const dictionary = Object.fromEntries(map);
const numbers = list(COUNT, (i) => i / 3);

function time(action) {
  const once = (began = performance.now()) => (action(), performance.now() - began);
  return (Math.min(...list(4, () => once())) * 1e6) / COUNT;
}

const table = {};
function report(name, ordinary, shared) {
  table[name] = { ordinary: +ordinary.toFixed(1), shared: +shared.toFixed(1), ratio: +(shared / ordinary).toFixed(1) };
}

for (const [name, value] of Object.entries({ rows, map, dictionary, numbers })) {
  report(
    `make ${name}`,
    time(() => structuredClone(value)),
    time(() => share(value)),
  );
}

const READS = {
  'a small value': [list(100, row), `for (let i = 0; i < COUNT; i++) sum += data[i % 100].score`],
  'a typed array': [Float64Array.from(numbers), 'for (let i = 0; i < data.length; i++) sum += data[i]'],
  'rows, for-of': [rows, 'for (const row of data) sum += row.score'],
  'rows, reduce': [rows, 'sum = data.reduce((total, row) => total + row.score, 0)'],
  'rows, by index': [rows, 'for (let i = 0; i < COUNT; i++) sum += data[i].score'],
  'rows, at random': [rows, 'for (const i of order) sum += data[i].score'],
  'numbers, for-of': [numbers, 'for (const number of data) sum += number'],
  'numbers, by index': [numbers, 'for (let i = 0; i < COUNT; i++) sum += data[i]'],
  'a Map': [map, 'for (const i of order) sum += data.get(keys[i]).score'],
  'a dictionary': [dictionary, 'for (const i of order) sum += data[keys[i]].score'],
};
for (const [name, [value, loop]] of Object.entries(READS)) {
  // Each side has a function of its own, so that neither is optimised for the other.
  const [ordinary, shared] = [value, share(value)].map((data, side) => {
    const read = new Function('data', 'COUNT', 'order', 'keys', `let sum = 0; ${loop}; return sum; // ${side}`);
    return { nanoseconds: time(() => read(data, COUNT, order, keys)), sum: read(data, COUNT, order, keys) };
  });
  if (ordinary.sum !== shared.sum) throw new Error(`The sums differ for ${name}`);
  report(`read ${name}`, ordinary.nanoseconds, shared.nanoseconds);
}
console.table(table);
