// Random trees of subtasks, in which some throw, overrun or end their worker. Every call settles, no task runs twice,
// a result is never wrong, and the pool is whole afterwards.
import assert from 'node:assert/strict';
import { Pool, task } from 'heddle';
import { seeded } from '../support/random.mjs';
import { PARALLEL_TASKS, newCells, range } from './fixtures/setup.mjs';

const { below, chance, pick } = seeded(19);
const runs = newCells(100_000);
let lastId = 0;

function grow(depth, odds) {
  const fault = chance(odds) ? pick(['throw', 'exit', 'hang']) : undefined;
  const children = depth === 0 ? [] : range(below(4)).map(() => grow(depth - 1, odds));
  return { id: ++lastId, runs, fault, children, way: pick(['run', 'map', 'reduce', 'stream']), sleeps: chance(0.2) };
}

const countOf = (node) => node.children.reduce((sum, child) => sum + countOf(child), 1);
const isFaulty = (node) => node.fault !== undefined || node.children.some(isFaulty);

async function walk({ id, runs, fault, children, way, sleeps }) {
  Atomics.add(runs, id, 1);
  if (sleeps) await new Promise((resolve) => setTimeout(resolve, 1));
  if (fault === 'throw') throw new Error('planned');
  if (fault === 'exit') process.exit(1);
  if (fault === 'hang') await task.pool.run('hang', [], { timeout: 1 });
  const counts = [];
  if (way === 'run') counts.push(...(await Promise.all(children.map((child) => task.pool.run(walk, [child])))));
  else if (way === 'map') counts.push(...(await Array.fromAsync(task.pool.map(walk, children))));
  else if (way === 'stream') {
    const padded = children.flatMap((child) => [child, ...Array(200).fill(null)]);
    for await (const child of task.pool.stream('same', [padded]))
      if (child) counts.push(await task.pool.run(walk, [child]));
  } else counts.push(await task.pool.reduce('add', task.pool.map(walk, children), { initial: 0, merge: 'add' }));
  return counts.reduce((a, b) => a + b, 1);
}

for (const shape of [{ size: 1 }, { size: 3 }, { size: 2, concurrency: 4 }]) {
  await using pool = new Pool(PARALLEL_TASKS, shape);
  for (const odds of [0.03, 0]) {
    const trees = range(40).map(() => grow(4, odds));
    const outcomes = await Promise.allSettled(trees.map((tree) => pool.run(walk, [tree])));
    for (const [i, { status, value, reason }] of outcomes.entries()) {
      if (status === 'fulfilled') assert.deepEqual([value, isFaulty(trees[i])], [countOf(trees[i]), false]);
      else assert.ok(odds > 0 && /planned|exited|total was lost|took longer/.test(reason.message), reason);
    }
  }
  assert.equal(new Set(await pool.broadcast('who')).size, shape.size);
}
assert.ok(runs.every((count) => count <= 1));
