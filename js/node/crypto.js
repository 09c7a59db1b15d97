// node:crypto. Hashes and random numbers load with it, and each other part when it is first used.

const { lazyProperty } = require('core/lazy');
const { refusals } = require('node/internal/modules/unbuilt');
const { Hash, Hmac, hash, createHash, createHmac } = require('node/internal/crypto/hash');
const random = require('node/internal/crypto/random');

const native = binding('crypto');

/** Each part's exports. */
const PARTS = {
  cipher: 'Cipheriv Decipheriv createCipheriv createDecipheriv getCipherInfo',
  derive: 'argon2 argon2Sync hkdf hkdfSync pbkdf2 pbkdf2Sync scrypt scryptSync',
  exchange:
    'DiffieHellman DiffieHellmanGroup ECDH createDiffieHellman createDiffieHellmanGroup createECDH decapsulate ' +
    'diffieHellman encapsulate getDiffieHellman',
  generate:
    'checkPrime checkPrimeSync generateKey generateKeyPair generateKeyPairSync generateKeySync generatePrime ' +
    'generatePrimeSync',
  'key-object': 'KeyObject createPrivateKey createPublicKey createSecretKey',
  signature:
    'Sign Verify createSign createVerify privateDecrypt privateEncrypt publicDecrypt publicEncrypt sign verify',
  x509: 'Certificate X509Certificate',
};

/** @param {string[]} names */
const sorted = (names) => [...new Set(names)].sort();

/** @param {unknown} isOn */
function setFips(isOn) {
  if (!isOn) return;
  const { nodeError } = require('base/errors');
  throw nodeError(Error, 'ERR_CRYPTO_FIPS_UNAVAILABLE', 'Cannot set FIPS mode: heddle has no FIPS provider');
}

const webcrypto = () => require('web/crypto').crypto;

/** @param {ArrayBufferView | ArrayBufferLike} a @param {ArrayBufferView | ArrayBufferLike} b */
function timingSafeEqual(a, b) {
  const { bytesOf } = require('node/internal/crypto/inputs');
  if (bytesOf(a, 'buf1').length === bytesOf(b, 'buf2').length) return native.equal(a, b);
  const { nodeError } = require('base/errors');
  throw nodeError(RangeError, 'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length');
}

module.exports = {
  // `createMac` and `getMacs` are absent, since packages ask whether they exist and have another way.
  ...refusals('crypto', 'parsePKCS12 setEngine'),
  ...random,
  Hash,
  Hmac,
  hash,
  createHash,
  createHmac,
  timingSafeEqual,
  getHashes: () => sorted([...native.hashes, ...binding('openssl').hashNames()]),
  getCiphers: () =>
    sorted(
      binding('openssl')
        .cipherNames()
        .map((name) => name.toLowerCase()),
    ),
  getCurves: () => sorted(binding('openssl').curveNames()),
  getFips: () => 0,
  setFips,
  /** OpenSSL's secure heap is not set up. */
  secureHeapUsed: () => ({ total: 0, used: 0, utilization: NaN, min: 0 }),
  get constants() {
    return require('node/internal/crypto/constants');
  },
  /** @template T @param {T} array */
  getRandomValues: (array) => webcrypto().getRandomValues(array),
  get webcrypto() {
    return webcrypto();
  },
  get subtle() {
    return webcrypto().subtle;
  },
};

for (const [part, names] of Object.entries(PARTS)) {
  for (const name of names.split(' '))
    lazyProperty(module.exports, name, () => /** @type {any} */ (require(`node/internal/crypto/${part}`))[name]);
}

// Old names, which packages still call.
for (const name of ['prng', 'pseudoRandomBytes', 'rng'])
  Object.defineProperty(module.exports, name, { value: random.randomBytes, writable: true, configurable: true });
