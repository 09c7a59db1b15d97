// What Web Crypto's algorithms share: hashes, and the choice between this thread and the I/O pool.

const { domError } = require('web/crypto/key');

const native = binding('crypto');

/** @typedef {NativeCallback<Uint8Array<ArrayBuffer>> | undefined} Done */

/** Below this many bytes, a trip to the pool costs more than it frees. */
const INLINE_BYTES = 64 * 1024;

/** @type {Record<string, { id: number, blockBits: number }>} */
const HASHES = {
  'SHA-1': { id: native.hashes.indexOf('sha1'), blockBits: 512 },
  'SHA-256': { id: native.hashes.indexOf('sha256'), blockBits: 512 },
  'SHA-384': { id: native.hashes.indexOf('sha384'), blockBits: 1024 },
  'SHA-512': { id: native.hashes.indexOf('sha512'), blockBits: 1024 },
  'SHA3-256': { id: native.hashes.indexOf('sha3-256'), blockBits: 1088 },
  'SHA3-384': { id: native.hashes.indexOf('sha3-384'), blockBits: 832 },
  'SHA3-512': { id: native.hashes.indexOf('sha3-512'), blockBits: 576 },
};

/** @param {any} error */
const operationError = (error) => domError('OperationError', error.message);

/**
 * Runs a native job, here if it is short. Its failure becomes an OperationError.
 * @template T
 * @param {boolean} isLong @param {(done: NativeCallback<T> | undefined) => T} job
 * @returns {T | Promise<T>}
 */
function perform(isLong, job) {
  if (isLong)
    return new Promise((resolve, reject) =>
      job((error, value) => (error ? reject(operationError(error)) : resolve(value))),
    );
  try {
    return job(undefined);
  } catch (error) {
    throw operationError(error);
  }
}

/** @template T, U @param {T | Promise<T>} value @param {(value: T) => U} next @returns {U | Promise<U>} */
const after = (value, next) => (value instanceof Promise ? value.then(next) : next(value));

const scratch = new Uint8Array(64);

/** @param {string} hash @param {Uint8Array | undefined} key makes it an HMAC @param {Uint8Array} data */
function digest(hash, key, data) {
  const { id } = HASHES[hash];
  if (data.length <= INLINE_BYTES) return scratch.slice(0, native.digest(id, key, data, scratch));
  return perform(true, (/** @type {Done} */ done) => native.digestJob(id, key, data, done));
}

module.exports = { HASHES, INLINE_BYTES, perform, after, digest };
