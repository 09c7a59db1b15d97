// node:punycode (RFC 3492). Unlike node:url's functions, it neither maps nor checks a name.

const native = binding('text');

/** @param {string} text */
function encode(text) {
  const encoded = native.encodePunycode(`${text}`);
  if (encoded === undefined) throw new RangeError('Overflow: input needs wider integers to process');
  return encoded;
}

/** @param {string} text */
function decode(text) {
  const decoded = native.decodePunycode(`${text}`);
  if (decoded !== undefined) return decoded;
  const hasWideBase = /[\x80-\uffff]/.test(text.slice(0, text.lastIndexOf('-') + 1));
  throw new RangeError(hasWideBase ? 'Illegal input >= 0x80 (not a basic code point)' : 'Invalid input');
}

/** Leaves the local part of an email address as it is. @param {string} name @param {(label: string) => string} convert */
function mapLabels(name, convert) {
  const start = name.indexOf('@') + 1;
  const labels = name.slice(start).split(/[.\u3002\uff0e\uff61]/);
  return name.slice(0, start) + labels.map(convert).join('.');
}

module.exports = {
  version: '2.1.0',
  ucs2: {
    decode: (/** @type {string} */ text) => Array.from(text, (character) => character.codePointAt(0)),
    encode: (/** @type {number[]} */ points) => points.map((point) => String.fromCodePoint(point)).join(''),
  },
  decode,
  encode,
  toASCII: (/** @type {string} */ name) =>
    mapLabels(name, (label) => (/[\x80-\uffff]/.test(label) ? `xn--${encode(label)}` : label)),
  toUnicode: (/** @type {string} */ name) =>
    mapLabels(name, (label) => (label.startsWith('xn--') ? decode(label.slice(4).toLowerCase()) : label)),
};
