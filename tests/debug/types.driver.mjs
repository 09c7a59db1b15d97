import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { run, tempFolder } from '../support/driver.mjs';

const read = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');
const { stdout: declarations } = await run(['types']);
const compilerOptions = {
  strict: true,
  noEmit: true,
  skipDefaultLibCheck: true,
  module: 'preserve',
  target: 'esnext',
  lib: ['esnext', 'webworker'],
  types: [],
};
const cwd = tempFolder({
  'heddle.d.ts': declarations,
  'typed-tasks.ts': read('typed-tasks.ts'),
  'typed-calls.ts': read('typed-calls.ts'),
  'tsconfig.json': JSON.stringify({ compilerOptions }),
});
const tsc = fileURLToPath(new URL('../../node_modules/typescript/bin/tsc', import.meta.url));
const { stdout, stderr } = spawnSync(process.execPath, [tsc], { cwd, encoding: 'utf8' });
assert.deepEqual(
  stdout.match(/^[\w.-]+\(\d+/gm),
  read('typed-calls.ts')
    .split('\n')
    .flatMap((line, i) => (line.endsWith('// wrong') ? `typed-calls.ts(${i + 1}` : [])),
  stdout + stderr,
);

// Whatever a module exports is declared.
for (const id of ['heddle', 'heddle/serve', 'heddle/load']) {
  const block = declarations.match(new RegExp(`^declare module '${id}' {$.*?^}`, 'ms'))[0];
  const { stdout: names } = await run(['eval', `console.log(Object.keys(require('${id}')).join())`]);
  for (const name of names.trim().split(','))
    assert.match(block, new RegExp(`export (class|const|function) ${name}\\b`));
}
