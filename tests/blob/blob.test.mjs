import assert from 'node:assert/strict';

const bytes = Uint8Array.of(99, 100);
const blob = new Blob(['aé', bytes, new Blob(['ef']), 1], { type: 'Text/Plain' });
bytes.fill(0);
(await blob.bytes()).fill(0);
assert.deepEqual([blob.size, blob.type, await blob.text()], [8, 'text/plain', 'aécdef1']);
assert.equal(await blob.slice(4, -1).slice(0, 2).text(), 'de');
assert.equal(await new Blob(['\ud83d', '\ude00']).text(), '\ufffd\ufffd');

const reader = blob.stream().getReader({ mode: 'byob' });
assert.deepEqual((await reader.read(new Uint8Array(1))).value, Uint8Array.of(97));

const file = structuredClone(new File([blob], 'a.txt', { type: 'x/y', lastModified: 5 }));
assert.deepEqual([file.name, file.type, file.lastModified, await file.text()], ['a.txt', 'x/y', 5, 'aécdef1']);

const fileReader = new FileReader();
const events = [];
for (const type of ['loadstart', 'progress', 'load', 'abort', 'loadend']) {
  fileReader.addEventListener(type, () => events.push(type));
}
fileReader.readAsDataURL(blob);
fileReader.abort();
fileReader.readAsText(new Blob([Uint8Array.of(0xc7, 0xd1)]), 'euc-kr');
await new Promise((resolve) => fileReader.addEventListener('loadend', resolve));
assert.equal(fileReader.result, '한');
assert.deepEqual(events, ['abort', 'loadend', 'loadstart', 'progress', 'load', 'loadend']);
