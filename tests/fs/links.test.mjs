import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tmpdir } from 'node:os';

const root = fs.mkdtempSync(`${tmpdir()}/heddle-links-`);
process.on('exit', () => fs.rmSync(root, { recursive: true }));
process.chdir(root);
for (const folder of ['from/inner', 'to', 'a', 'b']) fs.mkdirSync(folder, { recursive: true });

fs.symlinkSync('inner', 'from/link');
fs.symlinkSync('../from', 'to/link');
const code = 'ERR_FS_CP_SYMLINK_TO_SUBDIRECTORY';
await assert.rejects(fs.promises.cp('from', 'to', { recursive: true }), { code });
assert.throws(() => fs.cpSync('to/link', 'from/link'), { code: 'ERR_FS_CP_EINVAL' });
assert.deepEqual([fs.readlinkSync('to/link'), fs.readlinkSync('from/link')], ['../from', 'inner']);
for (let i = 0; i < 2; i++) fs.cpSync('from', 'copy', { recursive: true });

// A listing follows links, but not round a cycle.
fs.writeFileSync('b/file', '');
for (const [target, link] of [
  ['../b', 'a/b'],
  ['../a', 'b/a'],
  ['.', 'a/self'],
  ['none', 'a/broken'],
])
  fs.symlinkSync(target, link);
assert.deepEqual(fs.readdirSync('a', { recursive: true }), ['b', 'broken', 'self', 'b/a', 'b/file']);
assert.equal((await Array.fromAsync(fs.opendirSync('a', { recursive: true }))).length, 3);
