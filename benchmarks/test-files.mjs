// Times a suite of 200 small test files on heddle and on each peer that is on PATH.
//   node benchmarks/test-files.mjs [HEDDLE]
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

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

for (const [name, [program, ...args]] of Object.entries(COMMANDS)) {
  const times = [];
  while (times.length < ROUNDS) {
    const start = performance.now();
    if (spawnSync(program, args, { cwd, stdio: 'ignore', timeout: 120_000 }).status !== 0) break;
    times.push(performance.now() - start);
  }
  const median = times.sort((a, b) => a - b)[ROUNDS >> 1];
  console.log(name.padEnd(8), times.length === ROUNDS ? `${median.toFixed(0)} ms` : 'failed, or is not installed');
}
rmSync(cwd, { recursive: true });
