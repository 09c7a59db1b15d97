// The bytes that SubtleCrypto takes: a BufferSource, which Web IDL does not let be shared.

const anyContext = require('base/any-context');
const idl = require('base/idl');

/** Another thread could change shared bytes between a check and their use. @param {unknown} value @param {string} what */
function toBytes(value, what) {
  if (anyContext.isSharedArrayBuffer(ArrayBuffer.isView(value) ? value.buffer : value)) {
    const message = `${what} is in a SharedArrayBuffer, which is not allowed. Copy it with new Uint8Array(view)`;
    throw Object.assign(new TypeError(message), { code: 'ERR_INVALID_ARG_TYPE' });
  }
  return idl.toBytes(value, what);
}

module.exports = { toBytes };
