// https://encoding.spec.whatwg.org/#api

const { defineInterface, requireArguments, toBytes, toDictionary } = require('base/idl');

const native = binding('text');

const NO_BYTES = new Uint8Array();

/** @param {string} text */
const encodeUtf8 = (text) => new Uint8Array(native.encodeUtf8(text));

/** The standard's "UTF-8 decode", which drops a leading BOM. @param {ArrayBufferView | ArrayBufferLike} bytes */
const decodeUtf8 = (bytes, keepBom = false) => /** @type {string} */ (native.decodeUtf8(bytes, keepBom, false));

/**
 * How many bytes at the end are the start of a UTF-8 character that more bytes could finish.
 * @param {Uint8Array} bytes
 */
function unfinishedUtf8(bytes) {
  const { length } = bytes;
  let count = 1;
  while (count < 3 && count < length && (bytes[length - count] & 0xc0) === 0x80) count++;
  const lead = length ? bytes[length - count] : 0;
  if (lead < 0xc2 || lead > 0xf4 || count >= (lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4)) return 0;
  if (count === 1) return 1;
  const second = bytes[length - count + 1];
  const lowest = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
  const highest = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
  return second >= lowest && second <= highest ? count : 0;
}

/** @param {Uint8Array} first @param {Uint8Array} second */
function joinBytes(first, second) {
  if (!first.length) return second;
  const joined = new Uint8Array(native.allocate(first.length + second.length));
  joined.set(first);
  if (second.length) joined.set(second, first.length);
  return joined;
}

/** A copy of the last bytes, since the caller may reuse its memory. @param {Uint8Array} bytes @param {number} count */
const copyTail = (bytes, count) => (count ? new Uint8Array(bytes.subarray(bytes.length - count)) : NO_BYTES);

class TextEncoder {
  #encoding = 'utf-8';

  get encoding() {
    return this.#encoding;
  }

  encode(input = '') {
    void this.#encoding;
    return encodeUtf8(`${input}`);
  }

  /** @param {string} source @param {Uint8Array} destination */
  encodeInto(source, destination) {
    void this.#encoding;
    requireArguments(arguments.length, 2, 'TextEncoder.encodeInto');
    const text = `${source}`;
    if (!ArrayBuffer.isView(destination) || destination[Symbol.toStringTag] !== 'Uint8Array') {
      throw require('base/errors').invalidType('dest', 'an instance of Uint8Array', destination);
    }
    const counts = native.encodeUtf8Into(text, destination);
    if (counts >= 0) return { read: text.length, written: counts };
    if (Number.isNaN(counts)) throw require('base/errors').immutableBuffer();
    return { read: ~counts >>> 2, written: destination.length - (~counts & 3) };
  }
}

/**
 * @param {ErrorConstructor | RangeErrorConstructor | TypeErrorConstructor} Class
 * @param {string} code
 * @param {string} message
 */
const codedError = (Class, code, message) => require('base/errors').nodeError(Class, code, message);

class TextDecoder {
  #encoding;
  #fatal;
  #ignoreBOM;
  /** @type {Resource | undefined} In the middle of a stream, unless it is UTF-8. */
  #decoder;
  /** In the middle of a UTF-8 stream: the start of a character, and whether any text has been given out. */
  #unfinished = NO_BYTES;
  #hasBegun = false;

  /** @param {unknown} [label] @param {unknown} [options] */
  constructor(label = 'utf-8', options = undefined) {
    const labelText = `${label}`;
    const members = toDictionary(options, 'TextDecoder: options');
    this.#fatal = Boolean(members.fatal);
    this.#ignoreBOM = Boolean(members.ignoreBOM);
    const encoding = labelText === 'utf-8' ? labelText : native.encodingName(labelText);
    if (!encoding)
      throw codedError(RangeError, 'ERR_ENCODING_NOT_SUPPORTED', `The "${labelText}" encoding is not supported`);
    this.#encoding = encoding;
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /** @param {unknown} [input] @param {unknown} [options] */
  decode(input = NO_BYTES, options = undefined) {
    const encoding = this.#encoding;
    const bytes = toBytes(input, 'TextDecoder.decode: input');
    const hasMore = options !== undefined && Boolean(toDictionary(options, 'TextDecoder.decode: options').stream);
    const text = encoding === 'utf-8' ? this.#decodeUtf8(bytes, hasMore) : this.#decodeOther(bytes, hasMore);
    if (text !== undefined) return text;
    throw codedError(
      TypeError,
      'ERR_ENCODING_INVALID_ENCODED_DATA',
      `The encoded data was not valid for encoding ${encoding}`,
    );
  }

  /** @param {Uint8Array} chunk @param {boolean} hasMore */
  #decodeUtf8(chunk, hasMore) {
    const bytes = joinBytes(this.#unfinished, chunk);
    const heldBack = hasMore ? unfinishedUtf8(bytes) : 0;
    const whole = heldBack ? bytes.subarray(0, -heldBack) : bytes;
    const text = native.decodeUtf8(whole, this.#ignoreBOM || this.#hasBegun, this.#fatal);
    this.#unfinished = copyTail(bytes, text === undefined ? 0 : heldBack);
    this.#hasBegun = hasMore && (this.#hasBegun || (text !== undefined && whole.length > 0));
    return text;
  }

  /** @param {Uint8Array} bytes @param {boolean} hasMore */
  #decodeOther(bytes, hasMore) {
    if (!hasMore && !this.#decoder) return native.decodeWhole(this.#encoding, this.#ignoreBOM, bytes, this.#fatal);
    const decoder = this.#decoder ?? native.createDecoder(this.#encoding, this.#ignoreBOM);
    this.#decoder = hasMore ? decoder : undefined;
    return native.decodeChunk(decoder, !hasMore, bytes, this.#fatal);
  }
}

defineInterface(TextEncoder);
defineInterface(TextDecoder);

module.exports = { TextEncoder, TextDecoder, encodeUtf8, decodeUtf8, NO_BYTES, unfinishedUtf8, joinBytes, copyTail };
