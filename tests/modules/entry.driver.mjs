// How the first script is found, and what is said when it cannot be loaded.
import assert from 'node:assert/strict';
import { run, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'main.js': 'console.log(require.main === module, module.id)',
  'tool/package.json': '{ "main": "cli.js", "type": "module" }',
  'tool/cli.js': 'console.log(import.meta.main)',
  'a b#1.ts': 'enum E { A = 5 }\nconsole.log(E.A as number)',
  'missing.mjs': "// first\nimport './nowhere.mjs';",
  'broken.js': "import 'node:os';\nconst = 1;",
  'broken-script.js': 'with (a) {}\nconst = 1;',
  'fails.ts': 'interface A {\n  a: 1;\n}\nconst a: A = null!;\na.a;',
  'stalls.mts': 'type A = 1;\n\nawait new Promise<A>(() => {});',
  'bad/package.json': '{ "type": module }',
  'bad/main.js': '',
});

for (const [args, stdout] of [
  [['run', 'main'], 'true .\n'],
  [['run', 'tool'], 'true\n'],
  [['run', 'a b#1.ts'], '5\n'],
  [['eval', 'console.log(typeof require("os").cpus)'], 'function\n'],
  [['eval', 'import { sep } from "path"; console.log(await sep)'], '/\n'],
]) {
  assert.deepEqual(await run(args, { cwd }), { status: 0, signal: null, stdout, stderr: '' });
}

for (const [file, status, ...expected] of [
  ['none.js', 1, /Cannot find module .*none\.js/],
  ['missing.mjs', 1, /Cannot find module .*nowhere\.mjs/, /missing\.mjs:2/],
  ['broken.js', 1, /SyntaxError/, /broken\.js:2/, /const = 1/],
  ['broken-script.js', 1, /broken-script\.js:2/],
  ['fails.ts', 1, /fails\.ts:5:3/, /^\s*a\.a;$/m],
  ['stalls.mts', 13, /stalls\.mts:3/],
  ['bad/main.js', 1, /Invalid package config .*bad\/package\.json/],
]) {
  const result = await run(['run', file], { cwd });
  assert.equal(result.status, status, file);
  for (const pattern of expected) assert.match(result.stderr, pattern);
}
