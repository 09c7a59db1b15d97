// Each failure gives a short message with its place, and a status that is not 0.
import assert from 'node:assert/strict';
import { run, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'syntax.mjs': 'let a;\nconst = 2;\n',
  'throws.mjs': 'function weave() {\n  throw new RangeError("no thread");\n}\nweave();\n',
  'rejects.mjs': 'Promise.reject(new Error("lost"));\n',
  'owner.mjs': 'new Worker("./throws.mjs", { type: "module", name: "shuttle" });\n',
  'listens.mjs': 'new Worker("./throws.mjs", { type: "module" }).onerror = () => console.log("heard");\n',
  'thread.mjs': 'import { Worker } from "node:worker_threads";\nnew Worker("./throws.mjs", { name: "bobbin" });\n',
  'orphan.mjs': 'new Worker("./absent.mjs", { type: "module" });\n',
  'stalls.mjs': '\nawait new Promise(() => {});\n',
  'hostile.mjs': 'throw new Proxy({}, { get() { throw 1; }, getPrototypeOf() { throw 2; } });\n',
  'arguments.mjs': 'console.log(process.argv.slice(2).join());\n',
});

for (const [args, status, ...patterns] of [
  [['absent.mjs'], 1, /absent\.mjs/],
  [['--bogus', 'throws.mjs'], 2, /--bogus/],
  [['run', '--bogus', 'throws.mjs'], 2, /--bogus/],
  [['syntax.mjs'], 1, /syntax\.mjs:2:7\nconst = 2;\n {6}\^\nSyntaxError/],
  [['throws.mjs'], 1, /throws\.mjs:2:\d+\n {2}throw new RangeError/, /RangeError: no thread\n +at weave/],
  [['rejects.mjs'], 1, /Uncaught \(in promise\) Error: lost/],
  [['owner.mjs'], 1, /throw new RangeError/, /in worker "shuttle"/],
  [['thread.mjs'], 1, /throw new RangeError/, /in worker "bobbin"/],
  [['listens.mjs'], 0, /RangeError: no thread/],
  [['orphan.mjs'], 1, /absent\.mjs/],
  [['stalls.mjs'], 13, /stalls\.mjs:2:1\nawait new Promise/],
  [['hostile.mjs'], 1, /Uncaught/],
  [['eval', 'null.x'], 1, /null\.x\n +\^\nUncaught TypeError/],
]) {
  const result = await run(args, { cwd });
  assert.equal(result.status, status, `${args}: ${result.stderr}`);
  for (const pattern of patterns) assert.match(result.stderr, pattern);
  assert.doesNotMatch(result.stderr, /heddle:(core|web)|panicked/);
  assert.ok(result.stderr.split('\n').length < 12, result.stderr);
}

assert.equal((await run(['arguments.mjs', '--help', 'run', '-x'], { cwd })).stdout, '--help,run,-x\n');
assert.match((await run(['test', '--help'], { cwd })).stdout, /^Usage: heddle test .*--test-reporter/ms);
