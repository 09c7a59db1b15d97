import assert from 'node:assert/strict';
import fs from 'node:fs';
import { promisify } from 'node:util';
import './fixtures/scratch.mjs';

const fd = fs.openSync('file', 'w+');
assert.equal(fs.writeSync(fd, 'héllo'), 6);
assert.equal(fs.writeSync(fd, Buffer.from('xx world'), 2), 6);
assert.equal(fs.writeSync(fd, '48', 0, 'hex'), 1);
assert.equal(
  fs.writevSync(
    fd,
    Array.from({ length: 1500 }, () => Buffer.from('!')),
  ),
  1500,
);
fs.ftruncateSync(fd, 13);
const buffer = Buffer.alloc(8, '.');
assert.equal(fs.readSync(fd, buffer, 1, 5, 7n), 5);
assert.equal(String(buffer), '.world..');
assert.deepEqual(await promisify(fs.read)(fd, buffer, { position: 0, length: 1 }), { bytesRead: 1, buffer });
assert.equal(String(buffer), 'Hworld..');
assert.throws(() => fs.readSync(fd, buffer, 4, 5, 0), { code: 'ERR_OUT_OF_RANGE' });
assert.equal(fs.fstatSync(fd).size, 13);
fs.closeSync(fd);
assert.throws(() => fs.closeSync(fd), { message: 'EBADF: bad file descriptor, close' });
assert.throws(() => fs.fstatSync(fd), { code: 'EBADF' });

{
  await using handle = await fs.promises.open('file', 'r+');
  const parts = [Buffer.alloc(1), Buffer.alloc(2)];
  assert.equal((await handle.readv(parts)).bytesRead, 3);
  assert.deepEqual(parts.map(String), ['H', 'é']);
  assert.equal(await fs.promises.readFile(handle, 'utf8'), 'llo world!');
  await handle.writeFile(['\none', Buffer.from('\ntwo')]);
  assert.deepEqual(await Array.fromAsync(handle.readLines({ start: 14 })), ['one', 'two']);
}

const handle = await fs.promises.open('late', 'w');
const written = handle.write('before close');
await handle.close();
assert.equal((await written).bytesWritten, 12);
assert.equal(handle.fd, -1);
await assert.rejects(handle.stat(), { code: 'EBADF' });
assert.equal(
  await new Response((await fs.promises.open('late')).readableWebStream({ autoClose: true })).text(),
  'before close',
);
