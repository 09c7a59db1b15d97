// k6/encoding.

const { toArrayBuffer, toBase64, toBuffer } = require('heddle/k6/binary');
const { Buffer } = require('node/buffer');

/** As in k6, an unknown encoding is `std`. @param {unknown} encoding */
const isForUrls = (encoding) => encoding === 'url' || encoding === 'rawurl';
/** @param {unknown} encoding */
const isPadded = (encoding) => encoding !== 'rawstd' && encoding !== 'rawurl';

/** @param {unknown} input @param {unknown} [encoding] */
const b64encode = (input, encoding) => toBase64(toBuffer(input), isForUrls(encoding), isPadded(encoding));

/** Where it stops being base64, or -1. Buffer would skip over that. @param {string} text @param {unknown} encoding */
function findMistake(text, encoding) {
  const found = text.search(isForUrls(encoding) ? /[^\w-]/ : /[^A-Za-z\d+/]/);
  const digits = found < 0 ? text.length : found;
  const over = digits % 4;
  const padding = isPadded(encoding) && over > 1 ? '='.repeat(4 - over) : '';
  if (over !== 1 && text.slice(digits) === padding) return -1;
  if (found < 0) return digits - over;
  if (!padding || text[digits] !== '=') return digits;
  return text.startsWith(padding, digits) ? digits + padding.length : digits + Number(digits + 1 === text.length);
}

/** @param {unknown} input @param {unknown} [encoding] @param {unknown} [format] `s` for a string */
function b64decode(input, encoding, format) {
  const text = `${input ?? ''}`.replace(/[\r\n]/g, '');
  const mistake = findMistake(text, encoding);
  if (mistake >= 0) throw new Error(`illegal base64 data at input byte ${mistake}`);
  const bytes = Buffer.from(text, 'base64');
  return format === 's' ? bytes.toString() : toArrayBuffer(bytes);
}

module.exports = { b64encode, b64decode };
