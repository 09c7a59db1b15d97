import assert from 'node:assert/strict';
import { project } from './fixtures/project.mjs';

const { runTool } = project({
  'package.json': '{ "type": "module" }',
  'vitest.config.js': "export default { cacheDir: '.cache' };",
  'sum.ts': 'export const sum = (a: number, b: number) => a + b;',
  'mocks.test.ts': `import { expect, test, vi } from 'vitest';
import { sum } from './sum';
vi.mock('./sum', () => ({ sum: () => 0 }));
test('mocks', () => expect(sum(1, 2)).toBe(0));`,
  'sum.test.ts': `import { expect, test } from 'vitest';
import { sum } from './sum';
test('adds', () => expect(sum(1, 2)).toBe(3));
test('fails', () => expect(sum(1, 2)).toBe(4));`,
});

for (const pool of ['threads', 'forks', 'vmThreads']) {
  const output = await runTool(1, 'vitest', 'run', `--pool=${pool}`);
  assert.match(output, /Tests +1 failed \| 2 passed/, output);
  assert.match(output, /sum\.test\.ts:4:\d+/);
}
