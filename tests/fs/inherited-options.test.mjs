import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { finished } from 'node:stream/promises';

const root = fs.mkdtempSync(`${tmpdir()}/heddle-options-`);
process.on('exit', () => fs.rmSync(root, { recursive: true }));
const file = `${root}/text`;

await finished(fs.createWriteStream(file, Object.create({ defaultEncoding: 'hex' })).end('61626364'));
const options = Object.create({ start: 1, end: 2, encoding: 'utf8', highWaterMark: 1 });
assert.deepEqual(await fs.createReadStream(file, options).toArray(), ['b', 'c']);
assert.deepEqual(await (await fs.promises.open(file)).createReadStream(options).toArray(), ['b', 'c']);
assert.equal(fs.readFileSync(file, options), 'abcd');
const aborted = Object.create({ signal: AbortSignal.abort() });
await assert.rejects(fs.createReadStream(file, aborted).toArray(), { name: 'AbortError' });
