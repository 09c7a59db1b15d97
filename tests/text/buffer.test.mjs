import assert from 'node:assert/strict';
import { Buffer, isAscii, isUtf8, transcode, constants } from 'node:buffer';

assert.equal(Buffer, globalThis.Buffer);
assert.ok(Buffer.alloc(1) instanceof Uint8Array);
assert.ok(Buffer.isBuffer(Buffer.from('ab').map((byte) => byte + 1)));
assert.ok(!Buffer.isBuffer(new Uint8Array(1)));

// Making one
assert.deepEqual([...Buffer.from([1, 258, -1])], [1, 2, 255]);
assert.deepEqual([...Buffer.from({ length: 2, 0: 7 })], [7, 0]);
assert.deepEqual(Buffer.from(JSON.parse(JSON.stringify(Buffer.from('hi')))), Buffer.from('hi'));
assert.deepEqual([...Buffer.copyBytesFrom(new Uint16Array([1, 2, 3]), 1, 1)], [2, 0]);
assert.equal(Buffer.alloc(5, 'ab').toString(), 'ababa');
assert.equal(Buffer.concat([Buffer.from('a'), new Uint8Array([98])], 3).toString(), 'ab\0');
const memory = new ArrayBuffer(4);
Buffer.from(memory, 1, 2).fill(9);
assert.deepEqual([...new Uint8Array(memory)], [0, 9, 9, 0]);
assert.throws(() => Buffer.from(1), { code: 'ERR_INVALID_ARG_TYPE' });
assert.throws(() => Buffer.from(memory, 5), { code: 'ERR_BUFFER_OUT_OF_BOUNDS' });
assert.throws(() => Buffer.from('a', 'klingon'), { code: 'ERR_UNKNOWN_ENCODING' });
assert.throws(() => Buffer.alloc(-1), { code: 'ERR_OUT_OF_RANGE' });
assert.throws(() => Buffer.allocUnsafe(2 ** 50), RangeError);
assert.throws(() => Buffer.alloc(constants.MAX_STRING_LENGTH / 2 + 1).toString('hex'), { code: 'ERR_STRING_TOO_LONG' });

// Every encoding, on both sides of each size at which the method changes
const sample = { utf8: 'a\u00e9\ud55c\u{1f600}', utf16le: 'a\ud55c\ud800', latin1: 'a\u00ff', ascii: 'az' };
for (const count of [0, 1, 5, 13, 100, 3000, 70_000]) {
  for (const [encoding, unit] of Object.entries(sample)) {
    const text = unit.repeat(count);
    const bytes = Buffer.from(text, encoding);
    assert.equal(bytes.length, Buffer.byteLength(text, encoding));
    assert.ok(bytes.toString(encoding) === text, `${encoding} x ${count}`);
  }
  const bytes = Buffer.from(Uint8Array.from({ length: count }, (_, i) => i * 37));
  const texts = { hex: bytes.toHex(), base64: bytes.toBase64() };
  texts.base64url = bytes.toBase64({ alphabet: 'base64url', omitPadding: true });
  for (const [encoding, text] of Object.entries(texts)) {
    assert.ok(bytes.toString(encoding) === text, `${encoding} x ${count}`);
    assert.deepEqual(Buffer.from(text, encoding), bytes);
  }
}
assert.equal(Buffer.from('YW\nJ*j-_+/', 'base64').toString('hex'), '616263fbffbf');
assert.equal(Buffer.from(`${'aB'.repeat(40)}zz${'00'.repeat(40)}`, 'hex').length, 40);
assert.equal(Buffer.from([0x61, 0xe2, 0x82, 0x62, 0xff]).toString(), 'a\ufffdb\ufffd');
assert.equal(Buffer.from('\ufeffa').toString(), '\ufeffa');
assert.equal(transcode(Buffer.from('\u00e9\u{1f600}'), 'utf8', 'latin1').toString('latin1'), '\u00e9?');
assert.deepEqual(
  [isUtf8(Buffer.from('\u00e9')), isUtf8(Buffer.of(0xc3)), isAscii(Buffer.of(128))],
  [true, false, false],
);

// A write stops before a character that does not fit, and touches nothing after it.
const target = Buffer.alloc(6, '.');
assert.equal(target.write('a\ud55c\ud55c', 1), 4);
assert.equal(target.toString(), '.a\ud55c.');

// Searching, comparing and copying
const letters = Buffer.from('abcabc');
assert.deepEqual(
  [letters.indexOf('c', -2), letters.lastIndexOf('ab', 2), letters.indexOf(98), letters.lastIndexOf('a', -10)],
  [5, 0, 1, -1],
);
assert.deepEqual([letters.indexOf('bc', 0, 2), letters.lastIndexOf('a', -1, 3)], [-1, 0]);
assert.equal(Buffer.of(0, 0x61, 0, 0, 0x61, 0).indexOf('a', 'utf16le'), 4);
assert.deepEqual(
  ['b', 'ab', 'a']
    .map((text) => Buffer.from(text))
    .toSorted(Buffer.compare)
    .join(),
  'a,ab,b',
);
assert.equal(letters.compare(letters, 0, 3, 3), 0);
assert.equal(letters.copy(letters, 1, 0, 4), 4);
assert.equal(letters.toString(), 'aabcac');
assert.equal(Buffer.from('abcd').swap16().toString(), 'badc');

// Numbers agree with DataView.
const numbers = Buffer.alloc(9);
const reference = new DataView(numbers.buffer);
const TYPES = [
  ['Int16', 'Int16', -12345],
  ['UInt16', 'Uint16', 54321],
  ['Int32', 'Int32', -(2 ** 31)],
  ['UInt32', 'Uint32', 0xfedcba98],
  ['Float', 'Float32', 1.5],
  ['Double', 'Float64', Math.PI],
  ['BigInt64', 'BigInt64', -5n],
  ['BigUInt64', 'BigUint64', 2n ** 63n],
];
for (const [type, viewType, value] of TYPES) {
  for (const order of ['LE', 'BE']) {
    numbers[`write${type}${order}`](value, 1);
    assert.equal(reference[`get${viewType}`](1, order === 'LE'), value);
    assert.equal(numbers[`read${type}${order}`](1), value);
    assert.throws(() => numbers[`read${type}${order}`](8), { code: 'ERR_OUT_OF_RANGE' });
  }
}
assert.equal(numbers.writeIntBE(-(2 ** 40) - 1, 0, 6), 6);
assert.equal(numbers.readIntBE(0, 6), -(2 ** 40) - 1);
assert.throws(() => numbers.writeUInt8(256), { code: 'ERR_OUT_OF_RANGE' });

// Small Buffers may share memory, so none can take it away from the others.
const [small, neighbour] = [Buffer.from('one'), Buffer.from('two')];
assert.throws(() => structuredClone(small, { transfer: [small.buffer] }), { name: 'DataCloneError' });
assert.throws(() => small.buffer.transfer(), TypeError);
assert.equal(neighbour.toString(), 'two');
const own = Buffer.alloc(3, 'x');
assert.equal(structuredClone(own, { transfer: [own.buffer] }).length, 3);
assert.equal(own.length, 0);
