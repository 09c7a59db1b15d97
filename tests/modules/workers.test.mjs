// Workers share sources and compiled code, but no state, and they notice an edit.
import assert from 'node:assert/strict';
import { project } from './fixtures/project.mjs';

const { url, write } = project({
  'worker.ts': `import { next } from './counter.cjs';
import version from './version.mjs';
enum Unit { One = 1 }
postMessage([next() * Unit.One, version, new Error().stack!.match(/worker\\.ts:(\\d+)/)![1]]);`,
  'counter.cjs': 'let count = 0; exports.next = () => ++count;',
});

function ask() {
  const worker = new Worker(url('worker.ts'), { type: 'module' });
  return new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
  }).finally(() => worker.terminate());
}

for (let version = 0; version < 4; version++) {
  write('version.mjs', `export default ${version};`);
  for (const answer of await Promise.all([ask(), ask(), ask(), ask()])) assert.deepEqual(answer, [1, version, '4']);
}
