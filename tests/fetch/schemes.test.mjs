import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { pathToFileURL } from 'node:url';

const data = await fetch('data:Text/Plain;charset=utf-8;base64,aM Op#fragment');
assert.deepEqual([data.headers.get('content-type'), await data.text()], ['text/plain;charset=utf-8', 'hé']);
await assert.rejects(fetch('data:;base64,!'), TypeError);
await assert.rejects(fetch('gopher://a'), /gopher/);
assert.match(await (await fetch('./schemes.test.mjs')).text(), /^import assert/);
await assert.rejects(fetch('./missing'), (error) => error instanceof TypeError && error.cause.code === 'ENOENT');
await assert.rejects(fetch('./'), /directory/);

const folder = mkdtempSync(`${tmpdir()}/한 글-`);
const content = Buffer.alloc(700_000, 'abcdefg');
writeFileSync(`${folder}/large`, content);
const large = pathToFileURL(`${folder}/large`);
const descriptors = () => readdirSync('/proc/self/fd').length;
assert.deepEqual(Buffer.concat(await Array.fromAsync((await fetch(large)).body)), content);
const before = descriptors();
await fetch(large);
const reader = (await fetch(large)).body.getReader();
await reader.read();
await reader.cancel();
assert.equal(descriptors(), before);

const integrity = `sha256-${createHash('sha256').update(content).digest('base64')}`;
assert.equal((await (await fetch(large, { integrity })).bytes()).length, content.length);
await assert.rejects(fetch('data:,other', { integrity }), /integrity/);

const controller = new AbortController();
const unread = await fetch(large, { signal: controller.signal });
controller.abort('enough');
await assert.rejects(unread.text(), (reason) => reason === 'enough');
await assert.rejects(fetch(large, { signal: controller.signal }), (reason) => reason === 'enough');

// A module that exports add(i32, i32).
writeFileSync(
  `${folder}/add.wasm`,
  Buffer.from('0061736d0100000001070160027f7f017f030201000707010361646400000a09010700200020016a0b', 'hex'),
);
const { instance } = await WebAssembly.instantiateStreaming(fetch(pathToFileURL(`${folder}/add.wasm`)));
assert.equal(instance.exports.add(2, 3), 5);
await assert.rejects(WebAssembly.compileStreaming(fetch(large)), /application\/wasm/);
rmSync(folder, { recursive: true });
