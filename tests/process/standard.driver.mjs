import assert from 'node:assert/strict';
import { openSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { run, start, tempFolder } from '../support/driver.mjs';

const script = fileURLToPath(new URL('fixtures/standard.mjs', import.meta.url));
const success = (stdout) => ({ status: 0, signal: null, stdout, stderr: '' });

const input = '한글 line\r\n'.repeat(50_000);
assert.deepEqual(await run([script, 'echo'], { input }), success(input));
const file = openSync(`${tempFolder({ input })}/input`);
assert.deepEqual(await run([script, 'echo'], { stdio: [file, 'pipe', 'pipe'] }), success(input));
assert.deepEqual(await run([script, 'echo'], { stdio: ['ignore', 'pipe', 'pipe'] }), success(''));

const paused = start([script, 'firstChunk']);
paused.child.stdin.write('first');
assert.deepEqual(await paused.ended, success('first'));

assert.deepEqual(await run([script, 'encodings']), success('abcde'));
assert.deepEqual(await run([script, 'collect']), success('QUIET\n'));
assert.deepEqual(await run([script, 'colours'], { env: { FORCE_COLOR: '1' } }), success('\x1b[33m1\x1b[39m\n'));

const endless = start([script, 'endless']);
await endless.waitFor(/line/);
endless.child.stdout.destroy();
assert.deepEqual({ ...(await endless.ended), stdout: '' }, { ...success(''), status: 141 });

const lines = (await run([script, 'longLines'])).stdout.trimEnd().split('\n');
assert.equal(lines.length, 40);
assert.ok(lines.every((line) => line === line[0].repeat(100_000)));

const signalled = start([script, 'signals']);
await signalled.waitFor(/ready/);
signalled.child.kill('SIGTERM');
await signalled.waitFor(/SIGTERM 15/);
assert.equal((await signalled.stop('SIGTERM')).signal, 'SIGTERM');
assert.deepEqual(await run([script, 'idleListener']), success(''));
assert.deepEqual(await run([script, 'reallyExit']), success(''));
