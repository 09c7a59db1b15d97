// Searches one graph on every core. Its nodes refer to each other, and a Map remembers which have been seen.
//   heddle examples/graph-search.mjs
import { Pool, share } from 'heddle';

export function distance(from, to) {
  const steps = new Map([[from, 0]]);
  for (const [town, step] of steps) {
    if (town === to) return step;
    for (const next of town.roads) if (!steps.has(next)) steps.set(next, step + 1);
  }
  return Infinity;
}

if (typeof WorkerGlobalScope === 'undefined') {
  const plain = Array.from({ length: 50_000 }, (_, id) => ({ name: `town ${id}`, roads: [] }));
  plain.forEach((town, id) => town.roads.push(plain[(id + 1) % plain.length], plain[(id * 7) % plain.length]));
  const towns = share(plain);

  await using pool = new Pool(import.meta.url);
  const goals = [towns[100], towns[4242], towns[49_999]];
  const distances = await Promise.all(goals.map((goal) => pool.run('distance', [towns[1], goal])));
  goals.forEach((goal, i) => console.log(`${goal.name} is ${distances[i]} roads away`));
}
