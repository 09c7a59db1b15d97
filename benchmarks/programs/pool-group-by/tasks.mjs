import fs from 'node:fs';

/** Makes the input: 4,000 orders to a file, one JSON object on each line. */
export function write(start, end, folder) {
  for (let n = start; n < end; n++) {
    let seed = n + 1;
    const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
    const order = (_, i) =>
      JSON.stringify({
        id: n * 4000 + i,
        customer: `customer-${below(20_000)}`,
        cents: below(50_000),
        day: below(365),
      });
    fs.writeFileSync(`${folder}/${n}.ndjson`, Array.from({ length: 4000 }, order).join('\n'));
  }
}

function addTo(groups, key, orders, cents, lastDay) {
  const group = groups.get(key);
  if (group === undefined) return void groups.set(key, { orders, cents, lastDay });
  group.orders += orders;
  group.cents += cents;
  group.lastDay = Math.max(group.lastDay, lastDay);
}

export function group(groups, file) {
  for (const line of fs.readFileSync(file, 'utf8').split('\n')) {
    const { customer, cents, day } = JSON.parse(line);
    addTo(groups, customer, 1, cents, day);
  }
  return groups;
}

export function merge(groups, other) {
  for (const [key, { orders, cents, lastDay }] of other) addTo(groups, key, orders, cents, lastDay);
  return groups;
}

// Piscina passes one argument.
export const writePart = ({ start, end, folder }) => write(start, end, folder);
export const groupPart = (files) => files.reduce(group, new Map());
