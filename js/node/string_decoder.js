const { UTF8, UTF16, BASE64, BASE64URL, DECODER_STATE: STATE, encodingOf } = require('node/internal/encodings');
const { NO_BYTES, unfinishedUtf8, joinBytes, copyTail } = require('web/encoding');
const { toBytes } = require('base/idl');

const native = binding('text');

/** @typedef {{ encoding: string, [STATE]: { encoding: number, unfinished: Uint8Array } }} Decoder */

/** How many bytes at the end must wait for the next chunk. @param {Uint8Array} bytes @param {number} encoding */
function countUnfinished(bytes, encoding) {
  if (encoding === UTF8) return unfinishedUtf8(bytes);
  if (encoding === BASE64 || encoding === BASE64URL) return bytes.length % 3;
  if (encoding !== UTF16) return 0;
  const odd = bytes.length % 2;
  const endsInLeadSurrogate = bytes.length >= 2 && (bytes[bytes.length - odd - 1] & 0xfc) === 0xd8;
  return odd + (endsInLeadSurrogate ? 2 : 0);
}

/**
 * A function, since packages inherit from it with `StringDecoder.call(this)`.
 * @this {Decoder}
 * @param {string} [name]
 */
function StringDecoder(name) {
  const encoding = encodingOf(name || undefined);
  this.encoding = native.encodings[encoding];
  this[STATE] = { encoding, unfinished: NO_BYTES };
}

/** @this {Decoder} @param {string | ArrayBufferView} chunk */
StringDecoder.prototype.write = function write(chunk) {
  if (typeof chunk === 'string') return chunk;
  if (!ArrayBuffer.isView(chunk)) {
    const expected = 'of type string or an instance of Buffer, TypedArray, or DataView';
    throw require('base/errors').invalidType('buf', expected, chunk);
  }
  const state = this[STATE];
  const bytes = joinBytes(state.unfinished, toBytes(chunk, 'buf'));
  const heldBack = countUnfinished(bytes, state.encoding);
  state.unfinished = copyTail(bytes, heldBack);
  return native.decode(bytes, 0, bytes.length - heldBack, state.encoding);
};

/** @this {Decoder & { write(chunk: unknown): string }} @param {string | ArrayBufferView} [chunk] */
StringDecoder.prototype.end = function end(chunk) {
  const text = chunk === undefined ? '' : this.write(chunk);
  const state = this[STATE];
  const { unfinished, encoding } = state;
  state.unfinished = NO_BYTES;
  return unfinished.length ? text + native.decode(unfinished, 0, unfinished.length, encoding) : text;
};

module.exports = { StringDecoder };
