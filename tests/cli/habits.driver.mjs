import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { run, start, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'good.mjs': 'import "./absent.mjs"; console.log(await 1);',
  'bad.mjs': 'export let a = ;',
  'bad.cjs': 'let a = ;',
  'good.ts': 'let a: number = 1; console.log(a);',
  'app.mjs': 'import { n } from "./part.mjs"; function unused() {} console.log("value", n);',
  'part.mjs': 'export const n = 1;',
});

const repl = await run(['-i'], {
  input: 'let a = await Promise.resolve(2)\nfunction f() {\nreturn a * 21 }\nf()\nnope\n{ b: _ }\n',
});
assert.match(repl.stdout, /> undefined\n> \| undefined\n> 42\n> Uncaught ReferenceError: nope .*\n> \{ b: 42 \}/);

assert.equal((await run(['app.mjs'], { cwd, env: { NODE_V8_COVERAGE: 'counts' } })).status, 0);
const { result } = JSON.parse(readFileSync(`${cwd}/counts/${readdirSync(`${cwd}/counts`)[0]}`, 'utf8'));
const { functions } = result.find(({ url }) => url.endsWith('/app.mjs'));
assert.equal(functions.find(({ functionName }) => functionName === 'unused').ranges[0].count, 0);

const watcher = start(['--watch', 'app.mjs'], { cwd });
await watcher.waitFor(/value 1\nCompleted/);
writeFileSync(`${cwd}/part.mjs`, 'export const n = 2;');
await watcher.waitFor(/value 2/);
await watcher.stop();

for (const file of ['bad.cjs', 'bad.mjs', 'good.mjs', 'good.ts']) {
  const { status, stdout, stderr } = await run(['--check', file], { cwd });
  const isBad = file.startsWith('bad');
  assert.deepEqual([status, stdout, stderr.includes('SyntaxError')], [Number(isBad), '', isBad], file + stderr);
}
