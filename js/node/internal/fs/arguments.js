// Checks the arguments of node:fs, and converts them for the natives and back.

const anyContext = require('base/any-context');
const {
  O_RDONLY,
  O_WRONLY,
  O_RDWR,
  O_CREAT,
  O_EXCL,
  O_TRUNC,
  O_APPEND,
  O_SYNC,
} = require('node/internal/fs/constants');

const INT32_MAX = 2 ** 31 - 1;
const UINT32_MAX = 2 ** 32 - 1;

const errors = () => require('base/errors');
/** @type {typeof import('node/buffer').Buffer | undefined} */
let loadedBuffer;
/** Scripts that read only text never load it. */
const bufferClass = () => (loadedBuffer ??= require('node/buffer').Buffer);

/**
 * The options of any function, not yet checked.
 * @typedef {Readonly<Record<string, any>>} Options
 * @typedef {string | null | undefined} Encoding
 */

/** @type {Options} */
const NO_OPTIONS = Object.freeze({});
/** @type {Options} */
const UTF8_OPTIONS = Object.freeze({ encoding: 'utf8' });

/** @param {any} value @param {string} name @param {number} min @param {number} max @returns {number} */
function toInteger(value, name, min, max) {
  if (!(Number.isInteger(value) && value >= min && value <= max)) errors().checkInteger(value, name, min, max);
  return value;
}

/** @param {any} path @returns {FsPath} */
function toPath(path, name = 'path') {
  if (typeof path !== 'string' && !anyContext.isUint8Array(path)) {
    if (!path?.href || !path.protocol) {
      throw errors().invalidType(name, 'of type string or an instance of Buffer or URL', path);
    }
    path = require('node/url').fileURLToPath(path);
  }
  if (typeof path === 'string' ? path.includes('\0') : path.includes(0)) {
    throw errors().invalidValue(name, path, 'must be a string, Uint8Array, or URL without null bytes');
  }
  return path;
}

/** @param {FsPath} path */
const pathText = (path) => (typeof path === 'string' ? path : bufferClass().from(path).toString());

/** @param {unknown} fd */
const toFd = (fd) => toInteger(fd, 'fd', 0, INT32_MAX);

/** @param {unknown} target a path or a descriptor */
const toTarget = (target) => (typeof target === 'number' && target === (target | 0) ? toFd(target) : toPath(target));

/** @param {Encoding} encoding */
const isUtf8 = (encoding) => encoding === 'utf8' || encoding === 'utf-8';

/** @param {Encoding} encoding */
function checkEncoding(encoding) {
  if (!encoding || isUtf8(encoding) || encoding === 'buffer' || bufferClass().isEncoding(encoding)) return;
  throw errors().invalidValue('encoding', encoding, 'is invalid encoding');
}

/** @param {any} options an object, an encoding, or nothing @returns {Options} */
function toOptions(options) {
  if (options == null || typeof options === 'function') return NO_OPTIONS;
  if (options === 'utf8') return UTF8_OPTIONS;
  if (typeof options === 'string') options = { encoding: options };
  else if (typeof options !== 'object') throw errors().invalidType('options', 'one of type string or object', options);
  checkEncoding(options.encoding);
  if (options.signal !== undefined) errors().checkSignal(options.signal, 'options.signal');
  return options;
}

/** A copy of the options that can be spread: it has the inherited ones as its own. @param {unknown} given */
function toOwnOptions(given) {
  const options = toOptions(given);
  /** @type {Record<string, any>} */
  const copy = {};
  for (const key in options) copy[key] = options[key];
  return copy;
}

/** @param {Options | undefined} options @param {string} key @returns {boolean} */
function toSwitch(options, key, fallback = false) {
  const value = options?.[key];
  if (value === undefined) return fallback;
  if (typeof value !== 'boolean') errors().checkType(value, 'boolean', `options.${key}`);
  return value;
}

/** The flags of each name, which is then opened for reading or writing, or for both if it ends in a plus. */
const FLAGS = {
  __proto__: null,
  r: 0,
  rs: O_SYNC,
  sr: O_SYNC,
  w: O_CREAT | O_TRUNC,
  wx: O_CREAT | O_TRUNC | O_EXCL,
  xw: O_CREAT | O_TRUNC | O_EXCL,
  a: O_CREAT | O_APPEND,
  ax: O_CREAT | O_APPEND | O_EXCL,
  xa: O_CREAT | O_APPEND | O_EXCL,
  as: O_CREAT | O_APPEND | O_SYNC,
  sa: O_CREAT | O_APPEND | O_SYNC,
};

/** @param {unknown} flags */
function toFlags(flags) {
  if (flags == null) return O_RDONLY;
  if (typeof flags === 'number') return toInteger(flags, 'flags', -INT32_MAX - 1, INT32_MAX);
  const name = typeof flags === 'string' ? flags : '';
  const isBoth = name.endsWith('+');
  const known = FLAGS[/** @type {'r'} */ (isBoth ? name.slice(0, -1) : name)];
  if (known === undefined) throw errors().invalidValue('flags', flags);
  return known | (isBoth ? O_RDWR : known & O_CREAT ? O_WRONLY : O_RDONLY);
}

/** @param {unknown} mode @param {number} [fallback] */
function toMode(mode, fallback, name = 'mode') {
  if (typeof mode !== 'string') return toInteger(mode ?? fallback, name, 0, UINT32_MAX);
  if (/^[0-7]+$/.test(mode)) return toInteger(parseInt(mode, 8), name, 0, UINT32_MAX);
  throw errors().invalidValue(name, mode, 'must be a 32-bit unsigned integer or an octal string');
}

/** A user or group, or -1 to leave it. @param {unknown} id @param {string} name */
const toId = (id, name) => toInteger(id, name, -1, UINT32_MAX);

/** @param {unknown} time @returns {number} seconds since 1970 */
function toSeconds(time, name = 'time') {
  if (typeof time === 'string' && !Number.isNaN(Number(time))) return Number(time);
  if (typeof time === 'number' && Number.isFinite(time)) return time < 0 ? Date.now() / 1000 : time;
  if (anyContext.isDate(time)) return time.getTime() / 1000;
  throw errors().invalidType(name, 'an instance of Date or an Time in seconds', time);
}

/**
 * @param {unknown} data
 * @param {Encoding} encoding
 * @returns {string | ArrayBufferView} a string stands for its UTF-8
 */
function toData(data, encoding, name = 'data') {
  if (typeof data === 'string') return !encoding || isUtf8(encoding) ? data : bufferClass().from(data, encoding);
  if (ArrayBuffer.isView(data)) return data;
  throw errors().invalidType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', data);
}

/**
 * What a native gave, in the encoding that was asked for.
 * @param {string | ArrayBuffer} output
 * @param {Encoding} encoding
 */
function fromOutput(output, encoding) {
  if (typeof output === 'string') return output;
  const bytes = bufferClass().from(output);
  return !encoding || encoding === 'buffer' ? bytes : bytes.toString(encoding);
}

/**
 * A name, in the encoding that was asked for.
 * @param {string} text
 * @param {Encoding} encoding
 * @param {string} [source]
 */
function fromText(text, encoding, source = 'utf8') {
  if (!encoding || encoding === source) return text;
  const bytes = bufferClass().from(text, source);
  return encoding === 'buffer' ? bytes : bytes.toString(encoding);
}

module.exports = {
  INT32_MAX,
  bufferClass,
  checkEncoding,
  fromOutput,
  fromText,
  isUtf8,
  pathText,
  toData,
  toFd,
  toFlags,
  toId,
  toInteger,
  toMode,
  toOptions,
  toOwnOptions,
  toPath,
  toSeconds,
  toSwitch,
  toTarget,
};
