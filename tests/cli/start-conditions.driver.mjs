// What heddle inherits, and flags that V8 will not take.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { HEDDLE, run } from '../support/driver.mjs';

const jitless = await run(['--v8-flags=--jitless', 'eval', 'console.log(typeof WebAssembly)']);
assert.deepEqual([jitless.status, jitless.stdout], [0, 'undefined\n']);

const flags = '--max-heap-size=100,--max-old-space-size=50,--max-semi-space-size=10';
const conflict = await run([`--v8-flags=${flags}`, 'eval', '0']);
assert.equal(conflict.status, 1);
assert.match(conflict.stderr, /V8 cannot go on: .*max_heap_size/);
assert.doesNotMatch(conflict.stderr, /memory/);

const source = `process.on('SIGTERM', () => process.exit(7)); process.kill(process.pid); setTimeout(() => {}, 10000)`;
assert.equal(spawnSync('env', ['--block-signal', HEDDLE, 'eval', source]).status, 7);
