// Bytes as k6's modules take and give them.

const { isArrayBuffer, isUint8Array } = require('node/util/types');
const { Buffer } = require('node/buffer');

/** A string counts as its UTF-8. @param {unknown} value @returns {any} a Buffer, which may share the value's memory */
function toBuffer(value) {
  if (typeof value === 'string' || isArrayBuffer(value)) return Buffer.from(/** @type {any} */ (value));
  const view = /** @type {Uint8Array} */ (value);
  if (isUint8Array(value)) return Buffer.from(view.buffer, view.byteOffset, view.length);
  throw new TypeError(`invalid type ${value === null ? 'null' : typeof value}, expected a string or an ArrayBuffer`);
}

/** A copy, since a small Buffer is part of a larger one. @param {Uint8Array} bytes */
const toArrayBuffer = (bytes) => new Uint8Array(bytes).buffer;

/** @param {any} buffer @param {boolean} isForUrls @param {boolean} isPadded */
function toBase64(buffer, isForUrls, isPadded) {
  /** @type {string} */
  const text = buffer.toString(isForUrls ? 'base64url' : 'base64');
  return isPadded
    ? text.padEnd(Math.ceil(buffer.length / 3) * 4, '=')
    : text.slice(0, Math.ceil((buffer.length * 4) / 3));
}

module.exports = { toArrayBuffer, toBase64, toBuffer };
