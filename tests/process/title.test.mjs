// A title renames the process for `ps` and `top`.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';

const commandLine = () => readFileSync('/proc/self/cmdline', 'utf8');
const original = commandLine();
assert.equal(process.title, 'heddle');
for (const title of ['x'.repeat(5000), '', 'weaver) 1']) {
  process.title = title;
  assert.equal(process.title, title);
  assert.equal(readFileSync('/proc/self/comm', 'utf8'), `${title.slice(0, 15)}\n`);
  assert.equal(commandLine().split('\0')[0], title.slice(0, Buffer.byteLength(original) - 1));
}
assert.ok(Object.keys(process).includes('title'));

const [program] = original.split('\0');
assert.equal(process.argv0, program);
const code = "require('node:worker_threads').parentPort.postMessage([process.title, process.argv0])";
assert.deepEqual(await once(new Worker(code, { eval: true }), 'message'), [['weaver) 1', program]]);
