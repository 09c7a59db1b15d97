// The encodings of Buffer. Each is known by its index in the native list.

const native = binding('text');

const [UTF8, LATIN1, ASCII, UTF16, HEX, BASE64, BASE64URL] = native.encodings.keys();

const BY_NAME = new Map([
  ...native.encodings.map((name, encoding) => /** @type {const} */ ([name, encoding])),
  ['utf-8', UTF8],
  ['binary', LATIN1],
  ['utf-16le', UTF16],
  ['ucs2', UTF16],
  ['ucs-2', UTF16],
]);

/** Where a StringDecoder keeps the bytes of an unfinished character. */
const DECODER_STATE = Symbol('decoder');

/** Up to this length a loop here beats a native call. */
const SHORT_TEXT = 12;
/** What a fast call of `write` gives for a buffer that cannot be written to. */
const IMMUTABLE = 2 ** 32 - 1;

/** The commonest names are compared first, which is quicker than looking them up. @param {unknown} name */
function findEncoding(name) {
  if (typeof name !== 'string') return undefined;
  if (name === 'utf8') return UTF8;
  if (name === 'hex') return HEX;
  return name === 'base64' ? BASE64 : (BY_NAME.get(name) ?? BY_NAME.get(name.toLowerCase()));
}

/** UTF-8 unless named. @param {unknown} name */
function encodingOf(name) {
  if (name === undefined) return UTF8;
  const encoding = findEncoding(`${name}`);
  if (encoding !== undefined) return encoding;
  throw require('base/errors').nodeError(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`);
}

/** Exact for well-formed text, and never too little. @param {string} text @param {number} encoding */
function byteLengthOf(text, encoding) {
  const { length } = text;
  switch (encoding) {
    case UTF8:
      return native.utf8Length(text);
    case UTF16:
      return length * 2;
    case HEX:
      return length >>> 1;
    case BASE64:
    case BASE64URL: {
      const padding = length < 2 || text[length - 1] !== '=' ? 0 : text[length - 2] === '=' ? 2 : 1;
      return ((length - padding) * 3) >>> 2;
    }
    default:
      return length;
  }
}

/**
 * Writes as many whole characters as fit, and gives the count of bytes.
 * @param {string} text @param {Uint8Array} bytes @param {number} start @param {number} end @param {number} encoding
 */
function writeText(text, bytes, start, end, encoding) {
  const { length } = text;
  if (length <= SHORT_TEXT && encoding <= ASCII && start + length <= end) {
    let i = 0;
    for (let code; i < length && (code = text.charCodeAt(i)) < 0x80; i++) bytes[start + i] = code;
    if (i === length) return length;
  }
  const written = native.write(text, bytes, start, end, encoding);
  if (written === IMMUTABLE) throw require('base/errors').immutableBuffer();
  return written;
}

module.exports = {
  UTF8,
  LATIN1,
  ASCII,
  UTF16,
  BASE64,
  BASE64URL,
  DECODER_STATE,
  findEncoding,
  encodingOf,
  byteLengthOf,
  writeText,
};
