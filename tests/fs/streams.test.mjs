import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { pipeline } from 'node:stream/promises';
import './fixtures/scratch.mjs';

const text = Array.from({ length: 30_000 }, (_, index) => `줄 ${index}\n`);
const output = fs.createWriteStream('lines');
const events = [];
for (const name of ['open', 'ready', 'finish', 'close']) output.on(name, () => events.push(name));
for (const line of text) output.write(line);
await once(output.end(), 'close');
assert.deepEqual(events, ['open', 'ready', 'finish', 'close']);
assert.equal(output.bytesWritten, Buffer.byteLength(text.join('')));

await pipeline(fs.createReadStream('lines'), fs.createWriteStream('copy'));
const read = async (options) => (await fs.createReadStream('copy', options).toArray()).join('');
assert.equal(await read('utf8'), text.join(''));
assert.equal(await read({ start: 4, end: 8, highWaterMark: 2, encoding: 'utf8' }), '0\n줄');

await once(fs.createWriteStream('copy', { flags: 'r+', start: 4, encoding: 'hex' }).end('58'), 'close');
assert.equal(await read({ end: 4 }), '줄 X');

await assert.rejects(fs.createReadStream('gone').toArray(), { code: 'ENOENT' });
await assert.rejects(pipeline(['x'], fs.createWriteStream('/dev/full')), { code: 'ENOSPC' });
assert.throws(() => fs.createReadStream('copy', { start: 2, end: 1 }), { code: 'ERR_OUT_OF_RANGE' });

const abandoned = fs.createReadStream('copy');
const [fd] = await once(abandoned, 'open');
await once(abandoned.resume().destroy(), 'close');
assert.throws(() => fs.fstatSync(fd), { code: 'EBADF' });

const kept = fs.openSync('copy');
await once(fs.createReadStream('', { fd: kept, autoClose: false }).resume(), 'end');
fs.closeSync(kept);

// The way graceful-fs extends the class.
function Patient(...args) {
  fs.ReadStream.apply(this, args);
}
Patient.prototype = Object.create(fs.ReadStream.prototype);
Patient.prototype.open = function () {
  fs.open(this.path, (error, opened) => (error ? this.emit('error', error) : this.emit('open', (this.fd = opened))));
};
assert.equal(String(await new Patient('copy', { end: 2 }).toArray()), '줄');
await assert.rejects(new Patient('gone').toArray(), { code: 'ENOENT' });

// A descriptor that would block is tried again, until the stream is destroyed.
const blocking = (times) => ({
  ...fs,
  write: (...args) =>
    times-- > 0 ? args.at(-1)(Object.assign(new Error('full'), { code: 'EAGAIN' })) : fs.write(...args),
});
await pipeline(['patient'], fs.createWriteStream('copy', { fs: blocking(7) }));
assert.equal(await read('utf8'), 'patient');
const blocked = fs.createWriteStream('copy', { fs: blocking(Infinity) });
blocked.on('ready', () => setTimeout(() => blocked.destroy(), 5));
assert.equal((await new Promise((resolve) => blocked.write('never', resolve))).code, 'ERR_STREAM_DESTROYED');
