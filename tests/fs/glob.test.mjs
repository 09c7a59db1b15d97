import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

using folder = fs.mkdtempDisposableSync(path.join(tmpdir(), 'glob [x] '));
const cwd = folder.path;
for (const name of ['a/1.js', 'a/2.ts', 'a/b/10.js', 'a/.hidden/x.js', '한글/가.js']) {
  fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
  fs.writeFileSync(path.join(cwd, name), '');
}
fs.symlinkSync('..', path.join(cwd, 'a/up'));

for (const [pattern, expected, options] of [
  ['**/*.js', 'a/1.js a/b/10.js 한글/가.js'],
  ['*/?.js', 'a/1.js 한글/가.js'],
  ['a/{1..2}.{js,ts}', 'a/1.js a/2.ts'],
  ['a/!(*.js|up)', 'a/2.ts a/b'],
  ['a/*/', 'a/b'],
  ['a/.*/*', 'a/.hidden/x.js'],
  ['a/up/한글/*', 'a/up/한글/가.js'],
  [['a/[[:digit:]].js', 'a/1.*'], 'a/1.js'],
  ['**/*.js', 'a/1.js', { exclude: ['a/b', '한*'] }],
  ['a/**/*.js', 'a/1.js', { exclude: (name) => name === 'b' }],
  ['missing/**', ''],
]) {
  const given = { cwd, ...options };
  const streamed = await Array.fromAsync(fs.promises.glob(pattern, given));
  for (const found of [fs.globSync(pattern, given), await promisify(fs.glob)(pattern, given), streamed]) {
    assert.equal(found.sort().join(' '), expected);
  }
}
assert.ok(fs.globSync('**/가.js', { cwd, followSymlinks: true }).includes('a/up/한글/가.js'));
assert.ok(path.matchesGlob('src/a/b.ts', 'src/**/*.@(js|ts)'));
assert.ok(!path.matchesGlob('src/.a/b.ts', 'src/**/*.ts'));
assert.throws(() => path.matchesGlob('a', '{1..99999999}'), { code: 'ERR_OUT_OF_RANGE' });
