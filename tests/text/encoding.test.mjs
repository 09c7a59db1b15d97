import assert from 'node:assert/strict';
import { StringDecoder } from 'node:string_decoder';

const encoder = new TextEncoder();
assert.deepEqual([...encoder.encode('a\u00e9\ud800')], [0x61, 0xc3, 0xa9, 0xef, 0xbf, 0xbd]);

/** UTF-8 by way of the engine's own URI coding. */
const referenceBytes = (text) =>
  Array.from(encodeURIComponent(text.toWellFormed()).matchAll(/%(..)|./g), ([all, hex]) =>
    hex ? Number.parseInt(hex, 16) : all.charCodeAt(0),
  );

// encodeInto stops at a whole character, whatever the room.
for (const unit of ['ab', 'a\u00e9', '\u{1f600}', 'a\ud55c\u{1f600}', 'abcdefg\udc00']) {
  const text = unit.repeat(40);
  const whole = referenceBytes(text);
  assert.deepEqual([...encoder.encode(text)], whole);
  for (let room = 0; room < whole.length + 5; room += 7) {
    const bytes = new Uint8Array(room);
    const { read, written } = encoder.encodeInto(text, bytes);
    assert.deepEqual([...bytes.subarray(0, written)], referenceBytes(text.slice(0, read)));
    assert.ok(read === text.length || room - written < 4);
    assert.ok(bytes.subarray(written).every((byte) => byte === 0));
  }
}

assert.equal(new TextDecoder().decode(Uint8Array.of(0xef, 0xbb, 0xbf, 0x61)), 'a');
assert.equal(new TextDecoder('utf8', { ignoreBOM: true }).decode(Uint8Array.of(0xef, 0xbb, 0xbf)), '\ufeff');
assert.equal(new TextDecoder(' Latin1 ').encoding, 'windows-1252');
assert.throws(() => new TextDecoder('replacement'), RangeError);
assert.throws(() => new TextDecoder('utf-8', { fatal: true }).decode(Uint8Array.of(0xff)), TypeError);
assert.throws(() => new TextDecoder().decode('text'), TypeError);

// A stream gives the same text wherever it is cut.
const CASES = [
  ['utf-8', 'efbbbf61ed959cf09f9880e080efbbbff09f', 'a\ud55c\u{1f600}\ufffd\ufffd\ufeff\ufffd'],
  ['utf-16be', 'feffd83dde000061', '\u{1f600}a'],
  ['euc-kr', 'c7d1b1db', '\ud55c\uae00'],
  ['shift_jis', '93fa967b', '\u65e5\u672c'],
];
for (const [encoding, hex, text] of CASES) {
  const bytes = Uint8Array.fromHex(hex);
  const decoder = new TextDecoder(encoding);
  for (let cut = 0; cut <= bytes.length; cut++) {
    assert.equal(decoder.decode(bytes.subarray(0, cut), { stream: true }) + decoder.decode(bytes.subarray(cut)), text);
  }
}

for (const encoding of ['utf8', 'utf16le', 'base64', 'base64url', 'hex', 'latin1']) {
  const bytes = Buffer.from('a\u00e9\ud55c\u{1f600}z', encoding === 'utf16le' ? encoding : 'utf8');
  const decoder = new StringDecoder(encoding);
  const pieces = Array.from(bytes, (byte) => decoder.write(Buffer.of(byte)));
  assert.ok(pieces.every((piece) => piece.isWellFormed()));
  assert.equal(pieces.join('') + decoder.end(), bytes.toString(encoding));
}
assert.equal(new StringDecoder().end(Buffer.of(0xe2, 0x82)), '\ufffd');

assert.equal(btoa('\u00ffab'), '/2Fi');
assert.equal(atob(' /2\nFi'), '\u00ffab');
assert.equal(atob(btoa('xy\u00e9'.repeat(50_000))).length, 150_000);
for (const bad of [() => btoa('\u0100'), () => atob('a'), () => atob('a-b_'), () => atob('YQ=')]) {
  assert.throws(bad, { name: 'InvalidCharacterError' });
}

// Long text is checked while it is copied, so a character above ASCII must be noticed wherever it is.
for (const length of [127, 128, 300, 8191, 8192, 8193, 20_000]) {
  for (const at of [0, 127, length - 129, length - 1, length].filter((place) => place >= 0 && place <= length)) {
    const text = at === length ? 'x'.repeat(length) : `${'x'.repeat(at)}\u00e9${'y'.repeat(length - at - 1)}`;
    const bytes = encoder.encode(text);
    assert.equal(bytes.length, at === length ? length : length + 1);
    assert.equal(new TextDecoder().decode(bytes), text);
    for (const room of [at, at + 1, at + 2, bytes.length + 300]) {
      const target = new Uint8Array(room).fill(1);
      const { read, written } = encoder.encodeInto(text, target);
      assert.equal(read, room > bytes.length ? length : Math.min(room === at + 2 ? at + 1 : at, length));
      assert.equal(new TextDecoder().decode(target.subarray(0, written)), text.slice(0, read));
      assert.ok(target.subarray(written).every((byte) => byte === 1));
    }
  }
}

// Optimised code takes another way to the same counts.
const three = new Uint8Array(3);
for (let i = 0; i < 200_000; i++) {
  const { read, written } = encoder.encodeInto(i & 1 ? 'ab\u00e9' : 'a\u00e9', three);
  assert.ok(read === 2 && written === (i & 1 ? 2 : 3));
}

// Base64 and hex are written straight into their strings, also from a rope and while collections move strings about.
for (let length = 100; length < 200_000; length = Math.ceil(length * 1.1)) {
  const bytes = Uint8Array.from({ length }, (_, index) => index * 7);
  const [buffer, half] = [Buffer.from(bytes), length >> 1];
  const rope = buffer.toString('latin1', 0, half) + buffer.toString('latin1', half);
  assert.equal(btoa(rope), bytes.toBase64());
  assert.equal(btoa(`\ud55c${rope}`.slice(1)), bytes.toBase64());
  assert.equal(buffer.toString('base64url'), bytes.toBase64({ alphabet: 'base64url', omitPadding: true }));
  assert.equal(buffer.toString('hex'), bytes.toHex());
}
