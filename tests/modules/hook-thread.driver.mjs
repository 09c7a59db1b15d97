// The thread of module.register's hooks: --loader starts it, and its failures reach the importer.
import assert from 'node:assert/strict';
import { run, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'hooks.mjs': `
    const text = (value) => ({ url: 'data:text/javascript,export default ' + JSON.stringify(value), shortCircuit: true });
    let settle;
    export async function resolve(specifier, context, next) {
      if (specifier === 'greedy') for (const all = []; ; ) all.push(Array.from({ length: 10_000 }));
      if (specifier === 'stuck') return new Promise((resolve) => (settle = resolve));
      if (specifier !== 'virtual') return next(specifier);
      settle?.(text('stale'));
      await new Promise((resolve) => setTimeout(resolve, 5));
      return text('fresh');
    }`,
  'main.mjs': `import value from 'virtual'; import { Worker, isMainThread } from 'node:worker_threads';
    console.log(value);
    if (isMainThread) new Worker(import.meta.filename);`,
  'late.mjs': `await import('stuck').catch(() => {}); console.log((await import('virtual')).default);`,
  'greedy.mjs': `await import('greedy').catch((error) => console.log(error.message));`,
});

assert.equal((await run(['--loader', './hooks.mjs', 'main.mjs'], { cwd })).stdout, 'fresh\nfresh\n');
const env = { NODE_OPTIONS: '--experimental-loader=./hooks.mjs' };
assert.equal((await run(['late.mjs'], { cwd, env })).stdout, 'fresh\n');
assert.match((await run(['--max-old-space-size=32', 'greedy.mjs'], { cwd, env })).stdout, /hooks has ended/);

const absent = await run(['--loader', './absent.mjs', 'main.mjs'], { cwd });
assert.deepEqual([absent.status, absent.stderr.includes('absent.mjs')], [1, true]);
