// Reading node:zlib's options and inputs, and shaping its results.

const anyContext = require('base/any-context');
const { Buffer, kMaxLength } = require('node/buffer');
const { checkInteger, checkType, invalidType, nodeError, notBuilt, outOfRange } = require('base/errors');
const { Coder, MODES } = require('web/compression/coder');
const { toBytes } = require('base/idl');

/** @typedef {Record<string, any>} Options */

/** The keys of deflate's parameters and of zstd's promised length, as natives/compression numbers them. */
const [WINDOW_BITS, LEVEL, MEM_LEVEL, STRATEGY, PLEDGED_SIZE] = [0, 1, 2, 3, -1];
const EMIT_METADATA = 3;

/**
 * @template T
 * @param {unknown} value @param {string} name @param {number} min @param {number} max @param {T} fallback
 */
function numberIn(value, name, min, max, fallback) {
  if (value === undefined || Number.isNaN(value)) return fallback;
  if (typeof value !== 'number') throw invalidType(name, 'of type number', value);
  if (!Number.isFinite(value)) throw outOfRange(name, 'a finite number', value);
  if (value >= min && value <= max) return Math.trunc(value);
  throw outOfRange(name, max === Infinity ? `>= ${min}` : `>= ${min} and <= ${max}`, value);
}

/** @param {unknown} value */
const isBinary = (value) =>
  ArrayBuffer.isView(value) || anyContext.isArrayBuffer(value) || anyContext.isSharedArrayBuffer(value);

/** @param {unknown} value @param {string} name */
function toInput(value, name) {
  if (typeof value === 'string') return /** @type {Uint8Array} */ (Buffer.from(value));
  if (isBinary(value)) return toBytes(value, name);
  throw invalidType(name, 'of type string or an instance of Buffer, TypedArray, DataView, or ArrayBuffer', value);
}

/** @param {number} mode @param {Options} options */
function deflateParameters(mode, { windowBits, level, memLevel, strategy }) {
  const readsHeader = mode === MODES.INFLATE || mode === MODES.GUNZIP || mode === MODES.UNZIP;
  const asHeaderSays = readsHeader && (windowBits == null || windowBits === 0);
  return [
    WINDOW_BITS,
    asHeaderSays ? 0 : numberIn(windowBits, 'options.windowBits', mode === MODES.GZIP ? 9 : 8, 15, 15),
    LEVEL,
    numberIn(level, 'options.level', -1, 9, -1),
    MEM_LEVEL,
    numberIn(memLevel, 'options.memLevel', 1, 9, 8),
    STRATEGY,
    numberIn(strategy, 'options.strategy', 0, 4, 0),
  ];
}

/** @param {number} mode @param {Options} options */
function numberedParameters(mode, { params, pledgedSrcSize }) {
  const [library, lastKey] = mode < MODES.ZSTD_COMPRESS ? ['Brotli', 8] : ['zstd', 402];
  const parameters = Object.entries(params ?? {}).flatMap(([name, value]) => {
    const key = Number(name);
    if (!Number.isInteger(key) || `${key}` !== name || key < 0 || key > lastKey) {
      const code = `ERR_${library.toUpperCase()}_INVALID_PARAM`;
      throw nodeError(RangeError, code, `${name} is not a valid ${library} parameter`);
    }
    if (typeof value !== 'number' && typeof value !== 'boolean') {
      throw invalidType('options.params[key]', 'of type number', value);
    }
    return [key, Number(value)];
  });
  if (mode === MODES.ZSTD_COMPRESS && pledgedSrcSize !== undefined) {
    checkInteger(pledgedSrcSize, 'options.pledgedSrcSize', 0);
    parameters.push(PLEDGED_SIZE, pledgedSrcSize);
  }
  return parameters;
}

/** Checks the options, and starts a coder by them. @param {number} mode @param {Options} options */
function configure(mode, options) {
  const isDeflate = mode < MODES.BROTLI_DECODE;
  const isBrotli = !isDeflate && mode < MODES.ZSTD_COMPRESS;
  const lastFlush = isDeflate ? 5 : isBrotli ? EMIT_METADATA : 2;
  const chunkSize = numberIn(options.chunkSize, 'options.chunkSize', 64, Infinity, undefined);
  const flush = numberIn(options.flush, 'options.flush', 0, lastFlush, 0);
  const finishFlush = numberIn(options.finishFlush, 'options.finishFlush', 0, lastFlush, undefined);
  // A flush may write an empty block of metadata. As an option it would turn the data itself into metadata.
  if (isBrotli && [flush, finishFlush].includes(EMIT_METADATA)) throw notBuilt('brotli metadata with contents');
  const maxOutputLength = numberIn(options.maxOutputLength, 'options.maxOutputLength', 1, kMaxLength, kMaxLength);
  const parameters = isDeflate ? deflateParameters(mode, options) : numberedParameters(mode, options);
  const { dictionary, rejectGarbageAfterEnd: isStrict = false } = options;
  checkType(isStrict, 'boolean', 'options.rejectGarbageAfterEnd');
  if (dictionary !== undefined && !isBinary(dictionary)) {
    throw invalidType('options.dictionary', 'an instance of Buffer, TypedArray, DataView, or ArrayBuffer', dictionary);
  }
  const coder = new Coder(mode, !isStrict, parameters, dictionary && toBytes(dictionary, 'options.dictionary'));
  return { coder, chunkSize, flush, lastFlush, finishFlush: finishFlush ?? coder.finish, maxOutputLength, isStrict };
}

/** @typedef {ReturnType<typeof configure>} Settings */

/** The error, if there is data after the end and the options forbid that. @param {Settings} settings */
function trailingJunk({ coder, isStrict }) {
  if (!isStrict || coder.hasMore || coder.unread === 0) return undefined;
  const message = 'Trailing junk found after the end of the compressed stream';
  return nodeError(TypeError, 'ERR_TRAILING_JUNK_AFTER_STREAM_END', message);
}

/** @param {Uint8Array | undefined} piece */
const toBuffer = (piece) => (piece ? Buffer.from(piece.buffer, piece.byteOffset, piece.length) : Buffer.alloc(0));

/** zstd's errors arrive with only a number. @param {any} error */
function named(error) {
  if (error.code !== 'ZSTD_error') return error;
  const { constants } = require('node/zlib/constants');
  const name = Object.keys(constants).find((key) => key.startsWith('ZSTD_error_') && constants[key] === error.errno);
  return Object.assign(error, { code: name ?? 'ZSTD_error_GENERIC' });
}

module.exports = { configure, named, numberIn, toBuffer, toInput, trailingJunk };
