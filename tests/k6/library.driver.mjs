// k6/data, k6/encoding, k6/crypto and k6/html. Each expected file is what k6 1.2.3 prints.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { IS_HEDDLE, k6, runScript } from './fixtures/as-k6.mjs';

for (const name of ['data', 'html']) {
  const { status, lines, stderr } = await k6(['run', '-q', '-a', '127.0.0.1:0', `${name}.js`], {
    cwd: 'fixtures/library',
  });
  assert.equal(status, 0, stderr);
  const expected = readFileSync(`fixtures/library/${name}.txt`, 'utf8').trimEnd().split('\n');
  assert.deepEqual(
    lines.filter((line) => line.startsWith('> ')),
    expected,
  );
}

const once = await runScript(
  `import { SharedArray } from 'k6/data';
  const values = new SharedArray('values', () => (console.log('made'), [Math.random()]));
  export const options = { scenarios: { all: { executor: 'per-vu-iterations', vus: 8 } } };
  export default () => console.log('read', values[0]);`,
);
const reads = once.lines.filter((line) => line.startsWith('read '));
assert.deepEqual([once.lines.filter((line) => line === 'made').length, reads.length, new Set(reads).size], [1, 8, 1]);

if (IS_HEDDLE) {
  const { lines } = await runScript(
    `import { parseHTML } from 'k6/html';
    const attempt = (fn) => { try { console.log(fn()) } catch (error) { console.log(error.message) } };
    export default function () {
      attempt(() => parseHTML('<div>'.repeat(500)).find('div:has(b), ' + 'div '.repeat(500)).size());
      attempt(() => parseHTML('<div>'.repeat(1e6)));
      attempt(() => parseHTML('').find(':not('.repeat(500)));
    }`,
  );
  assert.match(lines.slice(0, 3).join('|'), /^1\|.*more than 512 levels.*\|A selector may have at most/);
}
