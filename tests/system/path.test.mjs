import assert from 'node:assert/strict';
import path from 'node:path';
import posix from 'node:path/posix';
import win32 from 'node:path/win32';

assert.ok(path === posix && path.win32 === win32 && win32.posix === posix);

const CASES = [
  [posix.normalize, ['/a//b/./../c/'], '/a/c/'],
  [posix.normalize, ['a/../../b'], '../b'],
  [posix.normalize, ['/../..'], '/'],
  [posix.join, ['', ''], '.'],
  [posix.join, ['a', '', '..', '..b'], '..b'],
  [posix.resolve, ['x', '/a', 'b/', '../c/'], '/a/c'],
  [posix.resolve, [''], process.cwd()],
  [posix.relative, ['/a/bc/d', '/a/b'], '../../b'],
  [posix.relative, ['/', '/a'], 'a'],
  [posix.relative, ['/a/', '/a'], ''],
  [posix.dirname, ['/a/b//'], '/a'],
  [posix.dirname, ['a'], '.'],
  [posix.basename, ['/a/b.txt/', '.txt'], 'b'],
  [posix.extname, ['a.b/.profile'], ''],
  [posix.extname, ['a.tar.gz'], '.gz'],
  [posix.parse, ['/a.b'], { root: '/', dir: '/', base: 'a.b', ext: '.b', name: 'a' }],
  [posix.format, [{ dir: 'a', name: 'b', ext: 'c' }], 'a/b.c'],
  [win32.normalize, ['C:/a//..\\b/'], 'C:\\b\\'],
  [win32.normalize, ['//server/share/../a'], '\\\\server\\share\\a'],
  [win32.normalize, ['a/../C:/b'], '.\\C:\\b'],
  [path.normalize, ['../a/bc/./d/../../e//f/../../../../g'], '../../g'],
  [path.resolve, ['/a/bc', './d/..', '../e//f/'], '/a/e/f'],
  [path.resolve, ['/a', '../..'], '/'],
  [win32.join, ['/', '/a', 'b'], '\\a\\b'],
  [win32.resolve, ['C:\\a', 'D:\\b', 'C:c'], 'C:\\a\\c'],
  [win32.relative, ['C:\\A\\b', 'c:\\a\\c'], '..\\c'],
  [win32.relative, ['C:\\a', 'D:\\a'], 'D:\\a'],
  [win32.isAbsolute, ['C:a'], false],
  [win32.parse, ['C:\\a\\b.c'], { root: 'C:\\', dir: 'C:\\a', base: 'b.c', ext: '.c', name: 'b' }],
  [win32.toNamespacedPath, ['C:/a'], '\\\\?\\C:\\a'],
];
for (const [method, args, expected] of CASES) assert.deepEqual(method(...args), expected, `${method.name} ${args}`);
assert.throws(() => path.join('a', 1), { code: 'ERR_INVALID_ARG_TYPE' });
