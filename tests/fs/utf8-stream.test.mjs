// Every byte arrives once and in order, through short writes, refusals and a change of file.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

using folder = fs.mkdtempDisposableSync(join(tmpdir(), 'heddle-test-'));
const lines = Array.from({ length: 300 }, (_, index) => `줄 ${index} 😀\n`);

for (const sync of [true, false]) {
  let calls = 0;
  function writeSync(fd, bytes) {
    if (++calls === 3) throw Object.assign(new Error('busy'), { code: 'EAGAIN' });
    return fs.writeSync(fd, bytes.subarray(0, 37));
  }
  function write(fd, bytes, callback) {
    Promise.try(writeSync, fd, bytes).then((count) => callback(null, count), callback);
  }
  const [first, second] = ['first', 'second'].map((name) => join(folder.path, `${sync}`, name));
  const stream = new fs.Utf8Stream({ dest: first, mkdir: true, minLength: 500, sync, fs: { write, writeSync } });
  for (const line of lines) stream.write(line);
  assert.ifError(await new Promise((resolve) => stream.flush(resolve)));
  assert.equal(fs.readFileSync(first, 'utf8'), lines.join(''));
  stream.reopen(second);
  stream.write('last');
  stream.end();
  await once(stream, 'close');
  assert.equal(fs.readFileSync(second, 'utf8'), 'last');
}
