// The argument checks and conversions that the parts of node:crypto share.

const { loaded } = require('core/require');
const { Buffer } = require('node/buffer');
const { kindOf } = require('base/kinds');
const { nodeError, invalidType, invalidValue, checkType } = require('base/errors');
const { findEncoding } = require('node/internal/encodings');

const HASH_NAMES = binding('crypto').hashes;
const HASH_IDS = new Map([...HASH_NAMES.map((name, id) => /** @type {const} */ ([name, id])), ['dss1', 0]]);
const BYTE_TYPES = 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView';

/** Common spellings, such as SHA-256 and RSA-SHA256, are known without starting OpenSSL. @param {string} name */
const findHash = (name) =>
  HASH_IDS.get(name) ??
  HASH_IDS.get(
    name
      .toLowerCase()
      .replace(/^rsa-/, '')
      .replace(/^sha2?-/, 'sha')
      .replace('/', '-'),
  ) ??
  binding('openssl').findHash(name);

/** @param {string} name @param {string} argument */
function hashId(name, argument, complaint = 'Invalid digest') {
  checkType(name, 'string', argument);
  const id = findHash(name);
  if (id === undefined) throw nodeError(TypeError, 'ERR_CRYPTO_INVALID_DIGEST', `${complaint}: ${name}`);
  return id;
}

/** @param {unknown} value @returns {value is ArrayBufferView | ArrayBufferLike} */
const isBytes = (value) => ArrayBuffer.isView(value) || ['ArrayBuffer', 'SharedArrayBuffer'].includes(kindOf(value));

/** A view, not a copy. @param {unknown} value @param {string} name @returns {Uint8Array} */
function bytesOf(value, name, expected = BYTE_TYPES) {
  if (value instanceof Uint8Array) return value;
  if (!isBytes(value)) throw invalidType(name, expected, value);
  if (ArrayBuffer.isView(value)) return require('base/idl').toBytes(value, name);
  return value.byteLength ? new Uint8Array(value) : new Uint8Array();
}

/** @param {unknown} value @param {string} name @param {string} [encoding] @returns {Uint8Array} */
const textOrBytes = (value, name, encoding) =>
  typeof value === 'string'
    ? Buffer.from(value, encoding === 'buffer' ? undefined : encoding)
    : bytesOf(value, name, `of type string or ${BYTE_TYPES}`);

/** What `update` takes. Text stays text if it is UTF-8. @param {unknown} data @param {string} [encoding] */
function toInput(data, encoding) {
  if (ArrayBuffer.isView(data)) return data;
  if (typeof data !== 'string')
    throw invalidType('data', 'of type string or an instance of Buffer, TypedArray, or DataView', data);
  if (encoding === 'utf8' || findEncoding(encoding) === undefined) return data;
  if (data.length % 2 && encoding?.toLowerCase() === 'hex')
    throw invalidValue('encoding', encoding, `is invalid for data of length ${data.length}`);
  return Buffer.from(data, encoding);
}

/** The type and material of a KeyObject or CryptoKey. Neither exists before its module has loaded. @param {unknown} value */
function heldKey(value) {
  const web = loaded('web/crypto/key');
  /** @type {{ type: string, material: any } | undefined} */
  const key = web?.isCryptoKey(value) ? web.keyOf(value) : loaded('node/internal/crypto/key-object')?.slotsOf(value);
  return key;
}

/** @param {string} type @param {string} expected */
const wrongKeyType = (type, expected) =>
  nodeError(TypeError, 'ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE', `Invalid key object type ${type}, expected ${expected}.`);

/** @param {unknown} value @param {string} name @param {string} [encoding] @returns {Uint8Array} */
function secretOf(value, name, encoding) {
  const key = value instanceof Uint8Array ? undefined : heldKey(value);
  if (key && key.type !== 'secret') throw wrongKeyType(key.type, 'secret');
  return key ? key.material : textOrBytes(value, name, encoding);
}

/** @param {string} first @param {string} second */
const incompatibleOptions = (first, second) =>
  nodeError(
    TypeError,
    'ERR_INCOMPATIBLE_OPTION_PAIR',
    `Option "${first}" cannot be used in combination with option "${second}"`,
  );

/** Takes the bytes over. @param {Uint8Array} bytes */
const asBuffer = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** Takes the bytes over. @param {Uint8Array} bytes @param {string} [encoding] */
const encoded = (bytes, encoding) =>
  encoding && encoding !== 'buffer' ? asBuffer(bytes).toString(encoding) : asBuffer(bytes);

/** @param {Uint8Array} bytes big-endian */
const toBigInt = (bytes) => BigInt(`0x0${bytes.toHex()}`);

/** @param {bigint | number} number not negative */
function fromBigInt(number) {
  const hex = number.toString(16);
  return Uint8Array.fromHex(hex.length % 2 ? `0${hex}` : hex);
}

/**
 * Runs a native job on the pool if there is a callback, and else here.
 * @template T, U
 * @param {unknown} callback @param {(done: NativeCallback<T> | undefined) => T} job @param {(value: T) => U} convert
 * @returns {any}
 */
function runJob(callback, job, convert) {
  if (callback === undefined) return convert(job(undefined));
  const done = needCallback(callback);
  job((error, value) => {
    if (error) return done(error);
    let result;
    try {
      result = convert(value);
    } catch (failure) {
      return done(failure);
    }
    done(null, result);
  });
}

/** @param {any} callback @returns {(error: unknown, ...results: any[]) => void} */
function needCallback(callback) {
  checkType(callback, 'function', 'callback');
  return callback;
}

/** Node's classes can also be called without `new`, as old code does. @template {Function} T @param {T} Class @returns {T} */
function callable(Class) {
  const outer = new Proxy(Class, { apply: (_target, _this, args) => Reflect.construct(Class, args) });
  return Object.defineProperty(Class.prototype, 'constructor', { value: outer }).constructor;
}

module.exports = {
  HASH_NAMES,
  findHash,
  hashId,
  isBytes,
  bytesOf,
  textOrBytes,
  toInput,
  heldKey,
  wrongKeyType,
  secretOf,
  incompatibleOptions,
  asBuffer,
  encoded,
  toBigInt,
  fromBigInt,
  runJob,
  needCallback,
  callable,
};
