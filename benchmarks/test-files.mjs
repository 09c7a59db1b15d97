// Times a suite of 200 small test files on heddle and on each peer that is on PATH.
//   node benchmarks/test-files.mjs [HEDDLE]
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { timeCommands } from './time-commands.mjs';

const [FILES, ROUNDS] = [200, 5];
const COMMANDS = {
  heddle: [resolve(process.argv[2] ?? 'target/release/heddle'), 'test'],
  node: ['node', '--test'],
  deno: ['deno', 'test', '-A', '--parallel', '--no-check'],
  // It runs every file in one global scope.
  bun: ['bun', 'test'],
};

const cwd = mkdtempSync(join(tmpdir(), 'heddle-bench-'));
for (let index = 0; index < FILES; index++) {
  const source = `import assert from 'node:assert/strict';
import { test } from 'node:test';
test('adds', () => assert.equal(${index} + 1, ${index + 1}));
test('compares', async () => assert.deepEqual(await { list: [${index}] }, { list: [${index}] }));
`;
  writeFileSync(join(cwd, `${index}.test.mjs`), source);
}

timeCommands(COMMANDS, cwd, ROUNDS);
rmSync(cwd, { recursive: true });
