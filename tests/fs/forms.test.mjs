// The synchronous, callback and promise forms give the same results and errors.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { folder } from './fixtures/scratch.mjs';

const forms = {
  sync: new Proxy(
    {},
    {
      get:
        (_, name) =>
        async (...args) =>
          fs[`${name}Sync`](...args),
    },
  ),
  callback: new Proxy({}, { get: (_, name) => promisify(fs[name]) }),
  promise: fs.promises,
};

async function contents(api) {
  await api.writeFile('a', '\ufeff한글\r\n');
  await api.appendFile('a', Uint16Array.of(0x6261));
  await api.appendFile('a', '63', 'hex');
  assert.equal(await api.readFile('a', 'utf8'), '\ufeff한글\r\nabc');
  assert.deepEqual(await api.readFile(Buffer.from('a')), Buffer.from('\ufeff한글\r\nabc'));
  assert.equal(await api.readFile(pathToFileURL('a'), { encoding: 'base64' }), '77u/7ZWc6riADQphYmM=');
  await api.truncate('a', 4);
  assert.equal(await api.readFile('a', 'utf8'), '\ufeff\ufffd');
  await api.writeFile('empty', '', { mode: 0o600, flush: true });
  assert.deepEqual(await api.readFile('empty'), Buffer.alloc(0));
  assert.match(await api.readFile('/proc/self/status', 'latin1'), /^Name:/);
  await api.copyFile('empty', 'a');
  assert.equal((await api.stat('a')).mode, 0o100600);
  await api.writeFile('a', 'kept');
  await api.copyFile('a', 'a');
  assert.equal(await api.readFile('a', 'utf8'), 'kept');
}

async function names(api) {
  assert.match(await api.mkdir('x/y/z', { recursive: true }), /x$/);
  assert.equal(await api.mkdir('x/y/z', { recursive: true }), undefined);
  await api.link('a', 'x/hard');
  await api.symlink('../hard', 'x/y/soft');
  assert.equal(await api.readlink('x/y/soft'), '../hard');
  assert.equal(await api.realpath('x/y/soft'), `${process.cwd()}/x/hard`);
  assert.deepEqual(await api.readdir('x'), ['hard', 'y']);
  assert.deepEqual(await api.readdir('x', { recursive: true }), ['hard', 'y', 'y/soft', 'y/z']);
  const entries = await api.readdir('x', { recursive: true, withFileTypes: true });
  assert.deepEqual(
    entries.map((each) => [each.parentPath, each.name, each.isDirectory(), each.isSymbolicLink()]),
    [
      ['x', 'hard', false, false],
      ['x', 'y', true, false],
      ['x/y', 'soft', false, true],
      ['x/y', 'z', true, false],
    ],
  );
  const opened = await Array.fromAsync(await api.opendir('x'), (entry) => entry.name);
  assert.deepEqual(opened.sort(), ['hard', 'y']);

  const notUtf8 = Buffer.from('x/y/z/\xff', 'latin1');
  await api.writeFile(notUtf8, '');
  assert.deepEqual(await api.readdir('x/y/z', 'buffer'), [Buffer.of(0xff)]);
  await api.unlink(notUtf8);

  await api.cp('x', 'deep/copy', { recursive: true, filter: (path) => !path.endsWith('z') });
  assert.deepEqual(await api.readdir('deep/copy', { recursive: true }), ['hard', 'y', 'y/soft']);
  await assert.rejects(api.cp('x', 'x/y/inside', { recursive: true }), { code: 'ERR_FS_CP_EINVAL' });
  await api.rename('deep', await api.mkdtemp('made-'));
}

async function metadata(api) {
  await api.utimes('a', 1.5, new Date(1_700_000_000_123));
  await api.chmod('a', '640');
  const [plain, exact] = [await api.stat('x/y/soft'), await api.stat('a', { bigint: true })];
  assert.ok(plain instanceof fs.Stats && plain.isFile() && exact.isFile());
  assert.deepEqual([plain.size, plain.nlink, plain.mode, plain.atimeMs], [4, 2, 0o100640, 1500]);
  assert.deepEqual(plain.mtime, new Date(1_700_000_000_123));
  assert.deepEqual([exact.size, exact.atimeNs, exact.atime], [4n, 1_500_000_000n, new Date(1500)]);
  assert.ok((await api.lstat('x/y/soft')).isSymbolicLink());
  assert.ok((await api.statfs('.')).bsize > 0);
  await api.access('a', fs.constants.R_OK);
}

async function failures(api) {
  await assert.rejects(api.readFile('gone'), {
    message: "ENOENT: no such file or directory, open 'gone'",
    code: 'ENOENT',
    errno: -2,
    syscall: 'open',
    path: 'gone',
  });
  await assert.rejects(api.rename('gone', 'b'), { message: /rename 'gone' -> 'b'$/, dest: 'b' });
  await assert.rejects(api.readFile('x'), { code: 'EISDIR' });
  await assert.rejects(api.writeFile('a', '', { flag: 'wx' }), { message: "EEXIST: file already exists, open 'a'" });
  await assert.rejects(api.copyFile('empty', 'a', fs.constants.COPYFILE_EXCL), { code: 'EEXIST' });
  await assert.rejects(api.mkdir('a', { recursive: true }), { code: 'EEXIST' });
  await assert.rejects(api.mkdir('a/b', { recursive: true }), { code: 'ENOTDIR' });
  await assert.rejects(api.mkdir('', { recursive: true }), { code: 'ENOENT' });
  await assert.rejects(api.readdir('a'), { code: 'ENOTDIR', syscall: 'scandir' });
  await assert.rejects(api.rmdir('x'), { code: 'ENOTEMPTY' });
  await assert.rejects(api.rm('x'), { code: 'ERR_FS_EISDIR' });
  await assert.rejects(api.rm('gone'), { code: 'ENOENT' });
  await assert.rejects(api.readFile('a\0'), { code: 'ERR_INVALID_ARG_VALUE' });
  await assert.rejects(api.readFile('a', 'nonsense'), { code: 'ERR_INVALID_ARG_VALUE' });
  await assert.rejects(api.stat({}), { code: 'ERR_INVALID_ARG_TYPE' });
  await assert.rejects(api.writeFile('a', 1), { code: 'ERR_INVALID_ARG_TYPE' });
  await api.truncate('empty', 2 ** 31);
  await assert.rejects(api.readFile('empty'), { code: 'ERR_FS_FILE_TOO_LARGE' });
}

for (const [name, api] of Object.entries(forms)) {
  fs.mkdirSync(`${folder}/${name}`);
  process.chdir(`${folder}/${name}`);
  for (const part of [contents, names, metadata, failures]) await part(api);
  await api.rm('gone', { force: true });
  await api.rm('x', { recursive: true });
  assert.deepEqual([fs.existsSync('x'), fs.existsSync('a'), fs.existsSync({})], [false, true, false]);
}

assert.deepEqual(await new Promise((resolve) => fs.unlink('a', (...args) => resolve(args))), [null]);
await assert.rejects(
  async function caller() {
    await fs.promises.stat('gone');
  },
  { stack: /at async caller/ },
);
assert.equal(fs.statSync('gone', { throwIfNoEntry: false }), undefined);
assert.throws(() => fs.readFile('a'), { code: 'ERR_INVALID_ARG_TYPE' });
await assert.rejects(fs.promises.readFile('a', { signal: AbortSignal.abort('why') }), {
  name: 'AbortError',
  cause: 'why',
});
