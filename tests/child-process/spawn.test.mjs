import assert from 'node:assert/strict';
import { exec, execFile, execFileSync, execSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { promisify } from 'node:util';

const folder = mkdtempSync(join(tmpdir(), 'heddle 한글 '));
process.on('exit', () => rmSync(folder, { recursive: true }));

// Megabytes go both ways at once, and arrive whole.
const large = Buffer.alloc(4 << 20, '0123456789abcdef-');
const cat = spawn('cat');
assert.ok(cat.stdout instanceof Socket);
cat.stdin.end(large);
assert.ok((await buffer(cat.stdout)).equals(large));
assert.ok(spawnSync('cat', { input: large, maxBuffer: Infinity }).stdout.equals(large));

// Arguments reach no shell unless that is asked for.
const hostile = ['$(echo no)', '; exit 3', '"', '*', '', '한 글'];
assert.equal(execFileSync('printf', ['%s|', ...hostile], { encoding: 'utf8' }), `${hostile.join('|')}|`);
assert.equal(`${execSync('echo $((1 + 2))')}`, '3\n');
assert.throws(() => spawn('echo', ['a\0b']), { code: 'ERR_INVALID_ARG_VALUE' });

// The program is looked for on the child's PATH, from the child's folder.
writeFileSync(join(folder, 'tool'), 'echo "$PWD $1 $WHO"', { mode: 0o755 });
const found = await promisify(execFile)('tool', ['a'], { cwd: folder, env: { PATH: '.', WHO: 'me' } });
assert.deepEqual(found, { stdout: `${folder} a me\n`, stderr: '' });

// Descriptors may cross over, and go beyond the first three.
const file = openSync(join(folder, 'log'), 'w');
const extra = spawn('sh', ['-c', 'echo file; echo four >&4'], { stdio: ['ignore', file, 'inherit', null, 'pipe'] });
closeSync(file);
assert.equal(await text(extra.stdio[4]), 'four\n');
assert.equal(readFileSync(join(folder, 'log'), 'utf8'), 'file\n');
const swap = `child_process.spawnSync('sh', ['-c', 'echo 1; echo 2 >&2'], { stdio: [0, 2, 1] })`;
assert.deepEqual(spawnSync(process.execPath, ['-e', swap], { encoding: 'utf8' }).output, [null, '2\n', '1\n']);

// One child reads another's output directly, and our end of a shared pipe never blocks the loop.
const source = spawn('seq', ['50000']);
assert.equal(await text(spawn('wc', ['-l'], { stdio: [source.stdout, 'pipe', 'inherit'] }).stdout), '50000\n');
const sink = spawn('cat');
await once(spawn('printf', ['first'], { stdio: ['ignore', sink.stdin, 'inherit'] }), 'exit');
sink.stdin.end(large);
assert.equal((await buffer(sink.stdout)).length, large.length + 5);

// Each way to fail says why.
const absent = spawn('no such program', ['x']);
const [error] = await once(absent, 'error');
assert.deepEqual(
  [error.code, error.path, error.spawnargs, absent.pid],
  ['ENOENT', 'no such program', ['x'], undefined],
);
assert.equal(spawnSync(folder).error.code, 'EACCES');
assert.equal(spawnSync('true', { cwd: join(folder, 'absent') }).error.code, 'ENOENT');
assert.equal(spawnSync('yes', { maxBuffer: 100 }).error.code, 'ENOBUFS');
const slow = spawnSync('sleep', ['20'], { timeout: 20, killSignal: 'SIGKILL' });
assert.deepEqual([slow.error.code, slow.status, slow.signal], ['ETIMEDOUT', null, 'SIGKILL']);
assert.throws(() => execSync('echo why >&2; exit 4', { stdio: 'pipe' }), { status: 4, message: /why/ });
await assert.rejects(promisify(exec)('exit 5'), { code: 5, killed: false });
await assert.rejects(promisify(execFile)('yes', { maxBuffer: 3 }), {
  code: 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER',
  stdout: 'y\ny',
});
await assert.rejects(promisify(execFile)('sleep', ['20'], { signal: AbortSignal.timeout(5) }), { name: 'AbortError' });

const sleeper = spawn('sleep', ['20']);
assert.ok(sleeper.kill('SIGINT'));
assert.deepEqual(await once(sleeper, 'close'), [null, 'SIGINT']);
assert.equal(sleeper.kill(), false);
