// Making keys and primes.

const {
  nodeError,
  invalidType,
  invalidValue,
  outOfRange,
  checkType,
  checkInteger,
  checkObject,
  checkOneOf,
} = require('base/errors');
const { AsymmetricKey, PLAIN_TYPES, findCurve } = require('web/crypto/asymmetric-key');
const inputs = require('node/internal/crypto/inputs');
const { keyWriter } = require('node/internal/crypto/key-encoding');
const { wrap } = require('node/internal/crypto/key-object');

const { HASH_NAMES, hashId, bytesOf, incompatibleOptions, fromBigInt, toBigInt, runJob, needCallback } = inputs;
const native = binding('openssl');

const MAX_INT = 2 ** 31 - 1;
const MAX_UINT = 2 ** 32 - 1;

/** @typedef {Record<string, any>} Options */
/** @typedef {[domain: 'given' | 'generated' | undefined, params: OpenSslParams | undefined]} Recipe */

/** @param {Options} options @param {string} name @param {number} max @returns {number | undefined} */
function optionalInteger(options, name, max) {
  const value = options[name] ?? undefined;
  if (value !== undefined) checkInteger(value, `options.${name}`, 0, max);
  return value;
}

/** @param {Options} options */
function rsaParams(options) {
  const bits = options.modulusLength;
  checkInteger(bits, 'options.modulusLength', 0, MAX_UINT);
  return {
    bits,
    e: /** @type {[Uint8Array]} */ ([fromBigInt(optionalInteger(options, 'publicExponent', MAX_UINT) ?? 65537)]),
  };
}

/** `hashAlgorithm` was once called `hash`. @param {Options} options @param {string} old @param {string} [complaint] */
function pssHash(options, old, complaint) {
  const current = `${old}Algorithm`;
  if (options[old] !== undefined && (options[current] ?? options[old]) !== options[old])
    throw invalidValue(`options.${old}`, options[old]);
  const name = options[current] === undefined ? old : current;
  return options[name] === undefined ? undefined : hashId(options[name], `options.${name}`, complaint);
}

/** @type {Record<string, (options: Options) => Recipe>} */
const RECIPES = {
  rsa: (options) => [undefined, rsaParams(options)],
  'rsa-pss'(options) {
    const params = rsaParams(options);
    const [hash, maskHash = hash] = [pssHash(options, 'hash'), pssHash(options, 'mgf1Hash', 'Invalid MGF1 digest')];
    const hashLength = hash === undefined ? hash : binding('crypto').digest(hash, undefined, '', new Uint8Array(64));
    const saltlen = optionalInteger(options, 'saltLength', MAX_INT) ?? hashLength;
    return [
      undefined,
      { ...params, digest: HASH_NAMES[hash ?? -1], 'mgf1-digest': HASH_NAMES[maskHash ?? -1], saltlen },
    ];
  },
  dsa(options) {
    checkInteger(options.modulusLength, 'options.modulusLength', 0, MAX_UINT);
    return ['generated', { pbits: options.modulusLength, qbits: optionalInteger(options, 'divisorLength', MAX_INT) }];
  },
  ec({ namedCurve, paramEncoding }) {
    checkType(namedCurve, 'string', 'options.namedCurve');
    if (!['named', 'explicit'].includes(paramEncoding ?? 'named'))
      throw invalidValue('options.paramEncoding', paramEncoding);
    return [
      undefined,
      { group: findCurve(namedCurve).name, encoding: paramEncoding === 'explicit' ? paramEncoding : undefined },
    ];
  },
  dh(options) {
    const [first, second] = ['group', 'prime', 'primeLength', 'generator'].filter((name) => options[name] != null);
    if (second && (first === 'group' || second !== 'generator')) throw incompatibleOptions(first, second);
    const generator = optionalInteger(options, 'generator', MAX_INT) ?? 2;
    if (first === 'primeLength')
      return [
        'generated',
        { type: 'generator', pbits: optionalInteger(options, first, MAX_INT), 'safeprime-generator': generator },
      ];
    if (first === 'group') checkType(options.group, 'string', 'options.group');
    else if (first !== 'prime')
      throw nodeError(
        TypeError,
        'ERR_MISSING_OPTION',
        'At least one of the group, prime, or primeLength options is required',
      );
    const prime = first === 'group' ? native.groupPrime(options.group) : bytesOf(options.prime, 'options.prime');
    return ['given', { p: [prime], g: [fromBigInt(generator)] }];
  },
};

/** @param {Options | undefined} options @param {'public' | 'private'} half @param {string} type */
function writerFor(options, half, type) {
  const [encoding, name] = [options?.[`${half}KeyEncoding`], `options.${half}KeyEncoding`];
  if (encoding == null) return (/** @type {unknown} */ material) => wrap({ type: half, material });
  if (typeof encoding !== 'object') throw invalidValue(name, encoding);
  return keyWriter(encoding, half, type, name);
}

/** @param {string} type @param {any} options @param {unknown} callback */
function makePair(type, options, callback) {
  checkType(type, 'string', 'type');
  const isPlain = PLAIN_TYPES.includes(type);
  if (!isPlain && !Object.hasOwn(RECIPES, type)) throw invalidValue('type', type, 'must be a supported key type');
  if (!isPlain || options !== undefined) checkObject(options);
  const [writePublic, writePrivate] = [writerFor(options, 'public', type), writerFor(options, 'private', type)];
  const [domain, params] = isPlain ? [] : RECIPES[type](options);
  return runJob(
    callback,
    (/** @type {NativeCallback<Resource> | undefined} */ done) => native.generateKey(type, domain, params, done),
    (handle) => {
      const key = new AsymmetricKey(handle);
      return { publicKey: writePublic(key), privateKey: writePrivate(key) };
    },
  );
}

/** @param {string} type @param {unknown} options @param {unknown} [callback] */
function generateKeyPair(type, options, callback) {
  if (typeof options === 'function') [options, callback] = [undefined, options];
  const done = needCallback(callback);
  makePair(type, options, (/** @type {unknown} */ error, /** @type {Options} */ pair) =>
    error ? done(error) : done(null, pair.publicKey, pair.privateKey),
  );
}
Object.defineProperty(generateKeyPair, Symbol.for('nodejs.util.promisify.custom'), {
  value: (/** @type {string} */ type, /** @type {unknown} */ options) =>
    new Promise((resolve, reject) =>
      makePair(type, options, (/** @type {unknown} */ error, /** @type {unknown} */ pair) =>
        error ? reject(error) : resolve(pair),
      ),
    ),
});

/** @param {string} type @param {any} options @param {unknown} callback */
function makeSecret(type, options, callback) {
  checkType(type, 'string', 'type');
  checkObject(options);
  const { length } = options;
  if (type === 'hmac') checkInteger(length, 'options.length', 8, MAX_INT);
  else if (type !== 'aes') throw invalidValue('type', type, 'must be a supported key type');
  else checkOneOf(length, 'options.length', [128, 192, 256]);
  return runJob(
    callback,
    (/** @type {NativeCallback<OwnBytes> | undefined} */ done) =>
      binding('crypto').randomJob(Math.floor(length / 8), done),
    (material) => wrap({ type: 'secret', material }),
  );
}

/** @param {unknown} value @param {string} name */
function toNumberBytes(value, name) {
  if (typeof value === 'bigint' && value < 0) throw outOfRange(name, '>= 0', value);
  if (typeof value === 'bigint') return fromBigInt(value);
  if (inputs.isBytes(value)) return bytesOf(value, name);
  throw invalidType(name, 'of type bigint or an instance of ArrayBuffer, TypedArray, Buffer, or DataView', value);
}

/** @param {number} size @param {Options} [options] @param {unknown} [callback] */
function makePrime(size, options = {}, callback = undefined) {
  checkInteger(size, 'size', 1, MAX_INT);
  checkObject(options);
  const { safe = false, bigint = false } = options;
  checkType(safe, 'boolean', 'options.safe');
  checkType(bigint, 'boolean', 'options.bigint');
  const [add, rem] = ['add', 'rem'].map((name) =>
    options[name] === undefined ? undefined : toNumberBytes(options[name], `options.${name}`),
  );
  return runJob(
    callback,
    (/** @type {NativeCallback<OwnBytes> | undefined} */ done) => native.generatePrime(size, safe, add, rem, done),
    (prime) => (bigint ? toBigInt(prime) : prime.buffer),
  );
}

/** @param {unknown} candidate @param {Options} [options] @param {unknown} [callback] */
function testPrime(candidate, options = {}, callback = undefined) {
  const bytes = toNumberBytes(candidate, 'candidate');
  checkObject(options);
  const { checks = 0 } = options;
  checkInteger(checks, 'options.checks', 0, MAX_INT);
  return runJob(
    callback,
    (/** @type {NativeCallback<boolean> | undefined} */ done) => native.checkPrime(bytes, checks, done),
    Boolean,
  );
}

/** The form whose options may be left out before the callback. @param {(first: any, options: any, callback: unknown) => unknown} run */
const withCallback =
  (run) => (/** @type {unknown} */ first, /** @type {unknown} */ options, /** @type {unknown} */ callback) =>
    void (typeof options === 'function' ? run(first, undefined, options) : run(first, options, needCallback(callback)));

/** @param {(first: any, options: any, callback: unknown) => unknown} run */
const withoutCallback = (run) => (/** @type {unknown} */ first, /** @type {unknown} */ options) =>
  run(first, options, undefined);

module.exports = {
  generateKeyPair,
  generateKeyPairSync: withoutCallback(makePair),
  generateKey: withCallback(makeSecret),
  generateKeySync: withoutCallback(makeSecret),
  generatePrime: withCallback(makePrime),
  generatePrimeSync: withoutCallback(makePrime),
  checkPrime: withCallback(testPrime),
  checkPrimeSync: withoutCallback(testPrime),
};
