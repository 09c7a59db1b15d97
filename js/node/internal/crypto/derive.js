// pbkdf2, scrypt and hkdf.

const { queueTask } = require('core/loop');
const { Buffer } = require('node/buffer');
const { nodeError, outOfRange, checkType, checkInteger } = require('base/errors');
const { hashId, textOrBytes } = require('node/internal/crypto/inputs');

const native = binding('crypto');

const MAX_INT = 2 ** 31 - 1;
const MAX_HKDF_INFO = 1024;

/** @typedef {(error: Error | null, key?: any) => void} Callback */
/** @typedef {NativeCallback<Uint8Array<ArrayBuffer>> | undefined} Done */

/** @param {Callback} callback @returns {Done} */
function asBuffer(callback) {
  checkType(callback, 'function', 'callback');
  return (error, key) => (error ? callback(error) : callback(null, Buffer.from(key.buffer)));
}

/** @param {any[]} args @param {Done} done */
function runPbkdf2([password, salt, iterations, length, digest], done) {
  const hash = hashId(digest, 'digest');
  checkInteger(iterations, 'iterations', 1, MAX_INT);
  checkInteger(length, 'keylen', 0, MAX_INT);
  return native.pbkdf2(hash, textOrBytes(password, 'password'), textOrBytes(salt, 'salt'), iterations, length, done);
}

/** @param {Record<string, any>} options @param {string} short @param {string} long @param {number} fallback */
function scryptOption(options, short, long, fallback) {
  if (options[short] !== undefined && options[long] !== undefined) {
    throw nodeError(
      TypeError,
      'ERR_INCOMPATIBLE_OPTION_PAIR',
      `Option "${short}" cannot be used with option "${long}"`,
    );
  }
  const value = options[short] ?? options[long] ?? 0;
  checkInteger(value, short, 0, 2 ** 32 - 1);
  return value || fallback;
}

/** @param {any[]} args @param {Done} done */
function runScrypt([password, salt, length, options], done) {
  const inputs = /** @type {const} */ ([textOrBytes(password, 'password'), textOrBytes(salt, 'salt')]);
  checkInteger(length, 'keylen', 0, MAX_INT);
  const cost = scryptOption(options ?? {}, 'N', 'cost', 16384);
  const r = scryptOption(options ?? {}, 'r', 'blockSize', 8);
  const p = scryptOption(options ?? {}, 'p', 'parallelization', 1);
  checkInteger(options?.maxmem ?? 0, 'maxmem', 0);
  const maxmem = options?.maxmem || 32 * 2 ** 20;
  const logN = 31 - Math.clz32(cost);
  const memory = 128 * r * (cost + p + 2);
  const fault =
    (cost < 2 || 2 ** logN !== cost ? 'N must be a power of two above 1' : '') ||
    (logN >= 16 * r || r * p >= 2 ** 30 ? 'N or p is too large for r' : '') ||
    (memory > maxmem ? `memory limit exceeded: they need ${memory} bytes, and maxmem is ${maxmem}` : '');
  if (fault) throw nodeError(RangeError, 'ERR_CRYPTO_INVALID_SCRYPT_PARAMS', `Invalid scrypt params: ${fault}`);
  return native.scrypt(...inputs, logN, r, p, length, done);
}

/** @param {string} digest @param {unknown} key @param {unknown} salt @param {unknown} info @param {number} length */
function hkdfSync(digest, key, salt, info, length) {
  const hash = hashId(digest, 'digest');
  const inputs = /** @type {const} */ ([textOrBytes(key, 'ikm'), textOrBytes(salt, 'salt'), textOrBytes(info, 'info')]);
  checkInteger(length, 'length', 0);
  if (inputs[2].length > MAX_HKDF_INFO) throw outOfRange('info', `at most ${MAX_HKDF_INFO} bytes`, inputs[2].length);
  const hashLength = native.digest(hash, undefined, '', new Uint8Array(64));
  if (length > 255 * hashLength) throw nodeError(RangeError, 'ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length');
  return native.hkdf(hash, ...inputs, length).buffer;
}

/** @type {(digest: string, key: unknown, salt: unknown, info: unknown, length: number, callback: Callback) => void} */
function hkdf(digest, key, salt, info, length, callback) {
  const derived = hkdfSync(digest, key, salt, info, length);
  checkType(callback, 'function', 'callback');
  queueTask(() => callback(null, derived));
}

module.exports = {
  /** @param {any[]} args password, salt, iterations, keylen, digest, callback */
  pbkdf2: (...args) => void runPbkdf2(args, asBuffer(args.pop())),
  /** @param {any[]} args */
  pbkdf2Sync: (...args) => Buffer.from(runPbkdf2(args, undefined).buffer),
  /** @param {any[]} args password, salt, keylen, optional options, callback */
  scrypt: (...args) => void runScrypt(args, asBuffer(args.pop())),
  /** @param {any[]} args */
  scryptSync: (...args) => Buffer.from(runScrypt(args, undefined).buffer),
  hkdf,
  hkdfSync,
};
