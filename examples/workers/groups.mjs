import { readFileSync } from 'node:fs';
import { task } from 'heddle';

const { key, field } = task.data;

function add(groups, name, count, sum) {
  const group = groups.get(name) ?? groups.set(name, { count: 0, sum: 0 }).get(name);
  group.count += count;
  group.sum += sum;
}

export function addFile(groups, file) {
  for (const line of new TextDecoder().decode(readFileSync(file)).split('\n')) {
    if (line.trim() === '') continue;
    const record = JSON.parse(line);
    add(groups, record[key], 1, Number(record[field]));
  }
  return groups;
}

export function merge(groups, other) {
  for (const [name, { count, sum }] of other) add(groups, name, count, sum);
  return groups;
}
