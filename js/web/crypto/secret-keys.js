// Keys that are one secret, and the algorithms that hash with them: HMAC, PBKDF2 and HKDF.

const { domError, checkUsages, checkJwk, jwkBytes, toBase64Url } = require('web/crypto/key');
const { HASHES, INLINE_BYTES, perform, after, digest } = require('web/crypto/operations');

const native = binding('crypto');

/** @typedef {import('web/crypto/key').Key} Key */
/** @typedef {import('web/crypto/normalize').Params} Params */
/** @typedef {import('web/crypto/normalize').Algorithm} Algorithm */
/** @typedef {import('web/crypto/operations').Done} Done */

/** PBKDF2 with more rounds than this goes to the pool. */
const INLINE_ROUNDS = 256;

/** @param {string} format @param {string} name */
const unsupportedFormat = (format, name) => domError('NotSupportedError', `${name} keys have no ${format} format`);

/**
 * Generation, import and export, for keys that are random bytes.
 * @param {object} kind
 * @param {string[]} kind.allowed usages
 * @param {string} kind.use in a JSON Web Key
 * @param {(params: Params) => number} kind.bits how long a new key is
 * @param {(params: Params, bits: number) => Key['algorithm']} kind.describe throws if no key has that many bits
 * @param {(algorithm: Key['algorithm']) => string | undefined} kind.alg in a JSON Web Key
 * @returns {Algorithm}
 */
function randomKeys({ allowed, use, bits, describe, alg }) {
  /** @type {NonNullable<Algorithm['importKey']>} */
  function importKey(params, format, data, extractable, usages) {
    checkUsages(usages, allowed, params.name);
    if (format !== 'raw' && format !== 'jwk') throw unsupportedFormat(format, params.name);
    const material = format === 'jwk' ? jwkBytes(data, 'k') : data;
    const algorithm = describe(params, material.length * 8);
    if (format === 'jwk') checkJwk(data, { kty: 'oct', use, algs: [alg(algorithm) ?? data.alg] }, extractable, usages);
    material[material.length - 1] &= 0xff << (material.length * 8 - Number(algorithm.length));
    return { type: 'secret', algorithm, extractable, usages, material };
  }
  return {
    importKey,
    keyBits: bits,
    generateKey(params, extractable, usages) {
      checkUsages(usages, allowed, params.name);
      return importKey(params, 'raw', native.randomJob(Math.ceil(bits(params) / 8), undefined), extractable, usages);
    },
    exportKey(format, { material, algorithm }) {
      if (format === 'raw') return new Uint8Array(material);
      if (format !== 'jwk') throw unsupportedFormat(format, algorithm.name);
      return { ...(alg(algorithm) && { alg: alg(algorithm) }), kty: 'oct', k: toBase64Url(material) };
    },
  };
}

/** @param {Key} key @param {Uint8Array} data */
const mac = (key, data) => digest(/** @type {{ name: string }} */ (key.algorithm.hash).name, key.material, data);

/** @type {Algorithm} */
const HMAC = {
  ...randomKeys({
    allowed: ['sign', 'verify'],
    use: 'sig',
    alg: ({ hash }) => (hash?.name.startsWith('SHA-') ? hash.name.replace('SHA-', 'HS') : undefined),
    bits({ hash, length = HASHES[hash].blockBits }) {
      if (length === 0) throw domError('OperationError', 'An HMAC key cannot have length 0');
      return length;
    },
    describe({ name, hash, length }, bits) {
      if (bits === 0) throw domError('DataError', 'An HMAC key cannot be empty');
      if (length > bits || length <= bits - 8) throw domError('DataError', `The key has ${bits} bits, not ${length}`);
      return { name, length: length ?? bits, hash: { name: hash } };
    },
  }),
  sign: (_params, key, data) => mac(key, data),
  verify(_params, key, signature, data) {
    const claimed = data.length > INLINE_BYTES ? new Uint8Array(signature) : signature;
    return after(mac(key, data), (actual) => native.equal(actual, claimed));
  },
};

/**
 * @param {(params: Params, secret: Uint8Array, length: number) => import('web/crypto/normalize').Output} derive
 * @returns {Algorithm}
 */
const derivation = (derive) => ({
  keyBits: () => null,
  importKey({ name }, format, material, extractable, usages) {
    if (format !== 'raw') throw unsupportedFormat(format, name);
    checkUsages(usages, ['deriveKey', 'deriveBits'], name);
    if (extractable) throw domError('SyntaxError', `${name} keys cannot be extractable`);
    return { type: 'secret', algorithm: { name }, extractable, usages, material };
  },
  deriveBits(params, key, bits) {
    if (bits === null || bits % 8 !== 0) throw domError('OperationError', 'The length must be a multiple of 8');
    return derive(params, key.material, bits / 8);
  },
});

const PBKDF2 = derivation(({ hash, salt, iterations }, password, length) => {
  if (iterations === 0) throw domError('OperationError', 'iterations cannot be 0');
  const isLong = iterations * Math.ceil(length / 32) > INLINE_ROUNDS;
  return perform(isLong, (/** @type {Done} */ done) =>
    native.pbkdf2(HASHES[hash].id, password, salt, iterations, length, done),
  );
});

const HKDF = derivation(({ hash, salt, info }, secret, length) =>
  perform(false, () => native.hkdf(HASHES[hash].id, secret, salt, info, length)),
);

module.exports = { HMAC, PBKDF2, HKDF, randomKeys };
