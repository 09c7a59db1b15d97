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
  'takes.cjs': 'function counted() {} counted(); require("v8").takeCoverage(); counted(); counted();',
});

const repl = await run(['-i'], {
  input: 'let a = await Promise.resolve(2)\nfunction f() {\nreturn a * 21 }\nf()\nnope\n{ b: _ }\n',
});
assert.match(repl.stdout, /> undefined\n> \| undefined\n> 42\n> Uncaught ReferenceError: nope .*\n> \{ b: 42 \}/);

// Ctrl-C ends an entry that loops or waits, and keeps the session. A loop in a later task takes two.
const session = start(['-i']);
for (const [index, endless] of ['for (;;);', 'await new Promise(() => {})', 'for (;;);'].entries()) {
  session.child.stdin.write(`var kept = ${index}; console.log('began', kept); ${endless}\n`);
  await session.waitFor(new RegExp(`began ${index}`));
  session.child.kill('SIGINT');
  await session.waitFor(new RegExp(`began ${index}\\n.*interrupted by`));
}
session.child.stdin.write(`await timers.promises.setTimeout(1); console.log('late', kept); for (;;);\n`);
await session.waitFor(/late 2/);
const presses = setInterval(() => session.child.kill('SIGINT'), 50);
assert.equal((await session.ended).signal, 'SIGINT');
clearInterval(presses);
assert.equal(session.output.stdout.match(/Uncaught/g).length, 3);

assert.equal((await run(['-p', 'let a: number = 1; a + 1'])).stdout, '2\n');
assert.match((await run(['-p', 'let a: = 1'])).stderr, /SyntaxError: Unexpected token ':'/);

for (const [line, kind] of [
  ['null.x', 'TypeError'],
  ['let = = 1', 'SyntaxError'],
]) {
  const { stderr } = await run(['-'], { input: `vm.runInNewContext('0;\\n${line}', {}, 'inner.js')` });
  assert.match(stderr, new RegExp(`^inner.js:2:\\d\\n${line}\\n +\\^\\nUncaught ${kind}`));
}

// Each call of takeCoverage writes the counts since the one before.
assert.equal((await run(['takes.cjs'], { cwd, env: { NODE_V8_COVERAGE: 'taken' } })).status, 0);
const takenCounts = readdirSync(`${cwd}/taken`)
  .flatMap((name) => JSON.parse(readFileSync(`${cwd}/taken/${name}`, 'utf8')).result)
  .flatMap((script) => script.functions.filter(({ functionName }) => functionName === 'counted'))
  .map(({ ranges }) => ranges[0].count);
assert.deepEqual(takenCounts.sort(), [1, 2]);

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
