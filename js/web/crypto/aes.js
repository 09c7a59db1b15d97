// AES in the modes GCM, CBC, CTR and KW.

const { findCipher } = require('web/crypto/ciphers');
const { domError } = require('web/crypto/key');
const { INLINE_BYTES, perform } = require('web/crypto/operations');
const { randomKeys } = require('web/crypto/secret-keys');

const native = binding('openssl');

/** @typedef {import('web/crypto/key').Key} Key */
/** @typedef {import('web/crypto/normalize').Params} Params */
/** @typedef {import('web/crypto/normalize').Algorithm} Algorithm */
/** @typedef {(iv: Uint8Array, data: Uint8Array, additional?: Uint8Array, tagBytes?: number) => import('web/crypto/normalize').Output} Run */

const KEY_BITS = [128, 192, 256];
const TAG_BITS = [32, 64, 96, 104, 112, 120, 128];
const BLOCK = 16;
const NO_BYTES = new Uint8Array();
/** RFC 3394. */
const WRAP_IV = new Uint8Array(8).fill(0xa6);

/** @param {number} length @param {string} errorName */
function checkBits(length, errorName) {
  if (!KEY_BITS.includes(length)) throw domError(errorName, `An AES key has 128, 192 or 256 bits, not ${length}`);
  return length;
}

/** @param {boolean} isFit @param {string} message */
function demand(isFit, message) {
  if (!isFit) throw domError('OperationError', message);
}

/**
 * @param {string} mode
 * @param {(params: Params, data: Uint8Array, run: Run) => import('web/crypto/normalize').Output} apply
 * @returns {Algorithm}
 */
function aes(mode, apply) {
  /** By the key's length. @type {Record<number, Resource | undefined>} */
  const ciphers = {};
  /** @param {boolean} encrypt @returns {Algorithm['encrypt']} */
  const direction =
    (encrypt) =>
    (params, { material: key }, whole) =>
      apply(params, whole, (iv, data, additional = NO_BYTES, tagBytes = 0) => {
        const bits = key.length * 8;
        const cipher = (ciphers[bits] ??= findCipher(
          mode === 'KW' ? `aes${bits}-wrap` : `aes-${bits}-${mode}`,
        )?.handle);
        return perform(
          data.length + additional.length > 4 * INLINE_BYTES,
          (/** @type {import('web/crypto/operations').Done} */ done) =>
            native.crypt(/** @type {Resource} */ (cipher), encrypt, key, iv, tagBytes, additional, data, done),
        );
      });
  return {
    ...randomKeys({
      allowed: [...(mode === 'KW' ? [] : ['encrypt', 'decrypt']), 'wrapKey', 'unwrapKey'],
      use: 'enc',
      alg: ({ length }) => `A${length}${mode}`,
      bits: ({ length }) => checkBits(length, 'OperationError'),
      describe: ({ name }, length) => ({ name, length: checkBits(length, 'DataError') }),
    }),
    encrypt: direction(true),
    decrypt: direction(false),
  };
}

const GCM = aes('GCM', ({ iv, additionalData, tagLength = 128 }, data, run) => {
  if (!TAG_BITS.includes(tagLength)) demand(false, `tagLength must be one of ${TAG_BITS.join(', ')}`);
  return run(iv, data, additionalData, tagLength / 8);
});

const CBC = aes('CBC', ({ iv }, data, run) => run(iv, data));

/** OpenSSL counts with the whole block. Here only its last `length` bits count, and then start again from zero. */
const CTR = aes('CTR', ({ counter, length }, data, run) => {
  demand(counter.length === BLOCK, 'The counter must have 16 bytes');
  demand(length > 0 && length <= 128, 'The length must be from 1 to 128');
  const [start, period] = [BigInt(`0x${counter.toHex()}`), 1n << BigInt(length)];
  demand(Math.ceil(data.length / BLOCK) <= period, 'The data is so long that the counter would repeat');
  const untilWrap = Number(period - (start % period)) * BLOCK;
  if (data.length <= untilWrap) return run(counter, data);
  const wrapped = Uint8Array.fromHex((start - (start % period)).toString(16).padStart(2 * BLOCK, '0'));
  return Promise.all([run(counter, data.subarray(0, untilWrap)), run(wrapped, data.subarray(untilWrap))]).then(
    ([head, tail]) => {
      const joined = new Uint8Array(head.length + tail.length);
      joined.set(head);
      joined.set(tail, head.length);
      return joined;
    },
  );
});

const KW = aes('KW', (_params, data, run) => {
  demand(data.length >= 16 && data.length % 8 === 0, 'AES-KW takes a multiple of 8 bytes, and at least 16');
  return run(WRAP_IV, data);
});

module.exports = { GCM, CBC, CTR, KW };
