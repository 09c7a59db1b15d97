// node:crypto: hashes, HMAC, random numbers and key derivation. Ciphers and key objects are not built.

const { refusals } = require('node/internal/modules/unbuilt');

const native = binding('crypto');

const UNBUILT =
  'Certificate Cipheriv Decipheriv DiffieHellman DiffieHellmanGroup ECDH KeyObject Sign Verify X509Certificate ' +
  'argon2 argon2Sync checkPrime checkPrimeSync createCipheriv createDecipheriv createDiffieHellman ' +
  'createDiffieHellmanGroup createECDH createMac createPrivateKey createPublicKey createSecretKey createSign ' +
  'createVerify decapsulate diffieHellman encapsulate generateKey generateKeyPair generateKeyPairSync ' +
  'generateKeySync generatePrime generatePrimeSync getCipherInfo getDiffieHellman getMacs parsePKCS12 ' +
  'privateDecrypt privateEncrypt publicDecrypt publicEncrypt secureHeapUsed setEngine setFips sign verify';

const webcrypto = () => require('web/crypto').crypto;

/** @param {ArrayBufferView | ArrayBufferLike} a @param {ArrayBufferView | ArrayBufferLike} b */
function timingSafeEqual(a, b) {
  const { bytesOf } = require('node/internal/crypto/inputs');
  if (bytesOf(a, 'buf1').length === bytesOf(b, 'buf2').length) return native.equal(a, b);
  const { nodeError } = require('base/errors');
  throw nodeError(RangeError, 'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length');
}

module.exports = {
  ...refusals('crypto', UNBUILT),
  ...require('node/internal/crypto/hash'),
  ...require('node/internal/crypto/random'),
  ...require('node/internal/crypto/derive'),
  timingSafeEqual,
  getHashes: () => native.hashes.toSorted(),
  getCiphers: () => [],
  getCurves: () => [],
  getFips: () => 0,
  constants: {},
  /** @template T @param {T} array */
  getRandomValues: (array) => webcrypto().getRandomValues(array),
  get webcrypto() {
    return webcrypto();
  },
  get subtle() {
    return webcrypto().subtle;
  },
};
