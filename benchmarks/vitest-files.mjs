// Times vitest on 100 small test files, on heddle and on each peer that is on PATH.
//   npm ci --ignore-scripts --prefix tests/tool-packages
//   node benchmarks/vitest-files.mjs [HEDDLE]
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { timeCommands } from './time-commands.mjs';

const [FILES, ROUNDS] = [100, 3];
const RUNTIMES = {
  heddle: [resolve(process.argv[2] ?? 'target/release/heddle')],
  node: ['node'],
  deno: ['deno', 'run', '-A'],
  bun: ['bun', '--bun'],
};

const cwd = mkdtempSync(join(tmpdir(), 'heddle-bench-'));
symlinkSync(join(import.meta.dirname, '../tests/tool-packages/node_modules'), join(cwd, 'node_modules'));
writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
writeFileSync(join(cwd, 'sum.ts'), 'export const sum = (a: number, b: number) => a + b;\n');
for (let index = 0; index < FILES; index++) {
  const source = `import { expect, test } from 'vitest';
import { sum } from './sum';
test('adds', () => expect(sum(${index}, 1)).toBe(${index + 1}));
test('compares', async () => expect(await { list: [${index}] }).toEqual({ list: [${index}] }));
`;
  writeFileSync(join(cwd, `${index}.test.ts`), source);
}

for (const pool of ['threads', 'forks']) {
  console.log(`--pool=${pool}`);
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--no-cache', `--pool=${pool}`];
  const commands = Object.entries(RUNTIMES).map(([name, command]) => [name, [...command, ...args]]);
  timeCommands(Object.fromEntries(commands), cwd, ROUNDS);
}
rmSync(cwd, { recursive: true });
