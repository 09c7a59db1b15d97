// Undocumented parts of Node that popular tools rely on.
import assert from 'node:assert/strict';
import { ChildProcess, execFile, execFileSync } from 'node:child_process';
import { Stats, statSync } from 'node:fs';
import { _findPath } from 'node:module';
import process from 'node:process';
import { promisify } from 'node:util';
import { setFlagsFromString } from 'node:v8';

// ts-node makes a Stats to stand for a missing file.
statSync(import.meta.filename);
assert.equal(new Stats().isFile(), false);
const made = new Stats(1, 0o40755, 1, 0, 0, 0, 512, 2, 9, 1, 0, 5000, 0, 0);
assert.deepEqual([made.isDirectory(), made.size, made.mtime], [true, 9, new Date(5000)]);

assert.equal(_findPath('./tool-habits.test.mjs', ['/', import.meta.dirname]), import.meta.filename);
assert.equal(_findPath('tool-habits.test.mjs', [import.meta.dirname]), import.meta.filename);
assert.equal(_findPath('./missing', [import.meta.dirname]), false);

// Yarn lists the built-ins, and gulp V8's flags.
assert.ok('fs' in process.binding('natives'));
assert.match(execFileSync(process.execPath, ['--v8-options'], { encoding: 'utf8' }), /^ {2}--expose-gc /m);

setFlagsFromString('--no-compilation-cache');
assert.throws(() => setFlagsFromString('--allow-natives-syntax'), { code: 'ERR_NOT_IMPLEMENTED' });

// nyc adds to the environment of every child.
for (const owner of [ChildProcess.prototype, process.binding('spawn_sync')]) {
  const { spawn } = owner;
  owner.spawn = function (options) {
    options.envPairs.push('ADDED=yes');
    return spawn.call(this, options);
  };
}
assert.equal(execFileSync('printenv', ['ADDED'], { encoding: 'utf8' }), 'yes\n');
assert.equal((await promisify(execFile)('printenv', ['ADDED'])).stdout, 'yes\n');
