import assert from 'node:assert/strict';
import { fstatSync, readdirSync } from 'node:fs';
import { open } from 'node:fs/promises';

const file = import.meta.filename;
const kept = await open(file);
const { fd } = await open(file);
const stream = (await open(file)).createReadStream({ end: 5, encoding: 'utf8' });
for (let i = 0; i < 1200; i++) await open(file);

assert.ok(readdirSync('/proc/self/fd').length < 600);
assert.ok((await kept.stat()).isFile());
assert.deepEqual(await stream.toArray(), ['import']);
// A number that the script has seen stays open, and stays that file's.
const other = await Promise.all(Array.from({ length: 400 }, () => open('/dev/null')));
assert.ok(fstatSync(fd).isFile());
await Promise.all(other.map((handle) => handle.close()));
