// The query's own UTF-8 coding must agree with TextDecoder and TextEncoder on any bytes.
import assert from 'node:assert/strict';

const EDGES = [0, 0x2b, 0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5];
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
let seed = 1;
const pick = () => EDGES[(seed = (seed * 48271) % 2147483647) % EDGES.length];
for (let round = 0; round < 20_000; round++) {
  const bytes = Buffer.from(Array.from({ length: 1 + (round % 6) }, pick));
  const text = decoder.decode(bytes);
  assert.equal(new URLSearchParams(`a=${bytes.toString('hex').replace(/../g, '%$&')}`).get('a'), text);
  assert.equal(`${new URLSearchParams({ a: text })}`, `a=${encodeURIComponent(text)}`);
}
