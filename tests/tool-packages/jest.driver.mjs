import assert from 'node:assert/strict';
import { project } from './fixtures/project.mjs';

const { runTool } = project({
  'package.json': '{}',
  'sum.js': 'exports.sum = (a, b) => a + b;',
  'mocks.test.js': `jest.mock('node:os', () => ({ platform: () => 'mocked' }));
test('mocks a built-in', () => expect(require('node:os').platform()).toBe('mocked'));
test('fakes timers', () => {
  jest.useFakeTimers();
  const later = jest.fn();
  setTimeout(later, 1e6);
  jest.runAllTimers();
  expect(later).toHaveBeenCalled();
});`,
  'sum.test.js': `const { sum } = require('./sum');
test('adds', async () => expect(await new Response(String(sum(1, 2))).text()).toBe('3'));
test('fails', () => expect(sum(1, 2)).toBe(4));`,
});

// Without a cache Jest knows no timings, and so does start its workers.
for (const flags of [['--maxWorkers=2', '--no-cache'], ['--runInBand']]) {
  const output = await runTool(1, 'jest', '--coverage', ...flags);
  assert.match(output, /Tests: +1 failed, 3 passed/);
  assert.match(output, /sum\.test\.js:3:\d+/);
  assert.match(output, /sum\.js +\| +100/);
}
