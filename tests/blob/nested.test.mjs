// Blobs made of blobs, to any depth, have the bytes that strings joined in the same way have.
import assert from 'node:assert/strict';

// A copy of the list of parts at each step would not finish in time.
for (const tail of ['b', Uint8Array.of(98)]) {
  let long = new Blob([]);
  for (let i = 0; i < 60_000; i++) long = new Blob(i % 2 ? [long, tail] : ['\u00e9', long]);
  assert.equal(long.size, 90_000);
  assert.equal(await long.text(), '\u00e9'.repeat(30_000) + 'b'.repeat(30_000));
}

let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const known = [[new Blob([]), '']];
for (let step = 0; step < 400; step++) {
  const parts = Array.from({ length: 1 + below(3) }, () => {
    const text = `${step}-`.repeat(below(2) ? below(5) : below(1500));
    return [known[below(known.length)], [text, text], [new TextEncoder().encode(text), text]][below(3)];
  });
  let blob = new Blob(parts.map((part) => part[0]));
  let text = parts.map((part) => part[1]).join('');
  if (below(4) === 0) {
    const [start, end] = [below(text.length + 1), below(text.length + 1)];
    [blob, text] = [blob.slice(start, end), text.slice(start, end)];
  }
  known.push([below(5) === 0 ? structuredClone(blob) : blob, text]);
}
for (const [blob, text] of known.toReversed()) {
  assert.equal(blob.size, text.length);
  assert.equal(await blob.text(), text);
}
