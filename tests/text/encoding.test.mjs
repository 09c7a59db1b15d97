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
