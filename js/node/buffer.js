const anyContext = require('base/any-context');
const { lazyProperty } = require('core/lazy');
const { Buffer, MAX_LENGTH } = require('node/internal/buffer');
const { errors, checkBytes } = require('node/internal/buffer/view');
const { UTF8, LATIN1, ASCII, UTF16, findEncoding } = require('node/internal/encodings');

const native = binding('text');

/** @param {any} input */
function checkedInput(input) {
  if (ArrayBuffer.isView(input) || anyContext.isArrayBuffer(input) || anyContext.isSharedArrayBuffer(input))
    return input;
  throw errors().invalidType('input', 'an instance of ArrayBuffer, Buffer, or TypedArray', input);
}

/**
 * Characters that the new encoding lacks become `?`.
 * @param {Uint8Array} source
 * @param {string} from
 * @param {string} to
 */
function transcode(source, from, to) {
  checkBytes(source, 'source');
  const [reader = -1, writer = -1] = [findEncoding(from), findEncoding(to)];
  if (![reader, writer].every((encoding) => [UTF8, LATIN1, ASCII, UTF16].includes(encoding))) {
    throw errors().nodeError(Error, 'U_ILLEGAL_ARGUMENT_ERROR', `Unable to transcode Buffer from ${from} to ${to}`);
  }
  const text = native.decode(source, 0, source.length, reader);
  if (writer === UTF8 || writer === UTF16) return Buffer.from(text, to);
  return Buffer.from(text.replace(writer === ASCII ? /[\x80-\u{10ffff}]/gu : /[\u0100-\u{10ffff}]/gu, '?'), to);
}

/** @param {unknown} url */
function resolveObjectURL(url) {
  const entry = require('web/blob/object-url').resolveObjectUrl(`${url}`);
  return entry && new (require('web/blob').Blob)([entry.bytes], { type: entry.type });
}

let inspectMaxBytes = 50;

module.exports = {
  Buffer,
  resolveObjectURL,
  transcode,
  /** @param {unknown} input */
  isUtf8: (input) => native.isUtf8(checkedInput(input)),
  /** @param {unknown} input */
  isAscii: (input) => native.isAscii(checkedInput(input)),
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: native.maxStringLength,
  constants: Object.freeze({ MAX_LENGTH, MAX_STRING_LENGTH: native.maxStringLength }),
  get INSPECT_MAX_BYTES() {
    return inspectMaxBytes;
  },
  set INSPECT_MAX_BYTES(count) {
    errors().checkType(count, 'number', 'INSPECT_MAX_BYTES');
    if (!(count >= 0)) throw errors().outOfRange('INSPECT_MAX_BYTES', '>= 0', count);
    inspectMaxBytes = count;
  },
};

lazyProperty(module.exports, 'atob', () => require('web/base64').atob);
lazyProperty(module.exports, 'btoa', () => require('web/base64').btoa);
lazyProperty(module.exports, 'Blob', () => require('web/blob').Blob);
lazyProperty(module.exports, 'File', () => require('web/blob').File);
