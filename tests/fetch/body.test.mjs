import assert from 'node:assert/strict';

const bytesOf = (text) => new TextEncoder().encode(text);
const streamOf = (...chunks) => ReadableStream.from(chunks.map(bytesOf));
const BODIES = {
  string: () => 'héllo',
  bytes: () => bytesOf('..héllo').subarray(2),
  blob: () => new Blob(['hé', new Blob(['llo'])]),
  stream: () => streamOf('hé', '', 'llo'),
  iterable: async function* () {
    yield* ['hé', bytesOf('llo')];
  },
  'the stream of another body': () => new Response('héllo').body,
};
const READERS = [
  (response) => response.text(),
  async (response) => new TextDecoder().decode(await response.arrayBuffer()),
  async (response) => (await response.blob()).text(),
  async (response) => Buffer.concat(await Array.fromAsync(response.body)).toString(),
  async (response) => (await Array.fromAsync(response.textStream())).join(''),
];
for (const [kind, make] of Object.entries(BODIES)) {
  for (const read of READERS) {
    const response = new Response(make());
    const copy = response.clone();
    // Writing over what one reader got must not reach the other.
    (await response.clone().bytes()).fill(0);
    assert.equal(await read(response), 'héllo', kind);
    assert.equal(response.bodyUsed, true, kind);
    await assert.rejects(response.text(), TypeError);
    assert.equal(await read(copy), 'héllo', kind);
    const request = new Request('http://a.test', { method: 'POST', body: make(), duplex: 'half' });
    assert.equal(await read(new Request(request)), 'héllo', kind);
    assert.equal(request.bodyUsed, true, kind);
  }
}

const source = bytesOf('kept');
const made = new Response(source);
source.fill(0);
assert.equal(await made.text(), 'kept');

assert.deepEqual(await new Response('\ufeff{"a":1}').json(), { a: 1 });
assert.equal(Response.json([], { status: 201 }).headers.get('content-type'), 'application/json');
await assert.rejects(new Response(ReadableStream.from(['text'])).text(), TypeError);
assert.throws(() => new Request('http://a.test', { body: 'x' }), /GET request cannot have a body/);
assert.throws(
  () => new Request('http://user:secret@a.test'),
  (error) => !error.message.includes('secret'),
);
