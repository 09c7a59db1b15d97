// Key agreement and key encapsulation.

const { nodeError, invalidType, invalidValue, checkType, checkInteger, checkObject } = require('base/errors');
const { AsymmetricKey, findCurve } = require('web/crypto/asymmetric-key');
const inputs = require('node/internal/crypto/inputs');
const { toKey } = require('node/internal/crypto/key-encoding');

const { isBytes, bytesOf, textOrBytes, asBuffer, encoded, toBigInt, fromBigInt, runJob, callable } = inputs;
const native = binding('openssl');

const MAX_INT = 2 ** 31 - 1;
const NUMBER_TYPES = 'of type number or string or an instance of ArrayBuffer, Buffer, TypedArray, or DataView';

/** A copy. @param {unknown} value @param {string} name @param {string} [encoding] */
const keep = (value, name, encoding) => new Uint8Array(textOrBytes(value, name, encoding));

/** A copy, without leading zeros. @param {Uint8Array} bytes @param {string} [encoding] */
const showNumber = (bytes, encoding) => encoded(bytes.slice(Math.max(bytes.findIndex(Boolean), 0)), encoding);

/** @param {string} message */
const invalidState = (message) => nodeError(Error, 'ERR_CRYPTO_INVALID_STATE', message);
/** @param {string} message */
const failed = (message) => nodeError(Error, 'ERR_CRYPTO_OPERATION_FAILED', message);
const badGenerator = () => nodeError(Error, 'ERR_OSSL_DH_BAD_GENERATOR', 'Invalid generator: bad generator');

const STATE = Symbol('state');

/** One side of an exchange in a finite field. */
class Party {
  /** @param {Uint8Array} prime @param {Uint8Array} generator @param {number} [faults] */
  constructor(prime, generator, faults) {
    /** @type {{ prime: Uint8Array, generator: Uint8Array, faults?: number, privateKey?: Uint8Array, publicKey?: Uint8Array }} */
    this[STATE] = { prime, generator, faults };
  }

  /** Testing the prime is slow, so it waits until someone asks. */
  get verifyError() {
    const state = this[STATE];
    return (state.faults ??= native.checkGroup(state.prime, state.generator, undefined));
  }

  /** @param {string} [encoding] */
  generateKeys(encoding) {
    const state = this[STATE];
    [state.privateKey, state.publicKey] = native.groupKeys(state.prime, state.generator, state.privateKey);
    return encoded(state.publicKey.slice(), encoding);
  }

  /** @param {unknown} key @param {string} [inputEncoding] @param {string} [outputEncoding] */
  computeSecret(key, inputEncoding, outputEncoding) {
    const [{ prime, generator, privateKey }, peer] = [this[STATE], textOrBytes(key, 'key', inputEncoding)];
    if (!privateKey) throw invalidState('Cannot compute shared secret without a private key');
    return encoded(native.groupSecret(prime, generator, privateKey, peer), outputEncoding);
  }

  /** @param {string} [encoding] */
  getPrime(encoding) {
    return showNumber(this[STATE].prime, encoding);
  }

  /** @param {string} [encoding] */
  getGenerator(encoding) {
    return showNumber(this[STATE].generator, encoding);
  }

  /** @param {string} [encoding] */
  getPublicKey(encoding) {
    if (!this[STATE].publicKey) throw invalidState('No public key - did you forget to generate one?');
    return encoded(this[STATE].publicKey.slice(), encoding);
  }

  /** @param {string} [encoding] */
  getPrivateKey(encoding) {
    if (!this[STATE].privateKey) throw invalidState('No private key - did you forget to generate one?');
    return showNumber(this[STATE].privateKey, encoding);
  }
}

class DiffieHellman extends Party {
  /** @param {any} sizeOrKey @param {any} [keyEncoding] @param {any} [generator] @param {string} [generatorEncoding] */
  constructor(sizeOrKey, keyEncoding, generator, generatorEncoding) {
    if (typeof sizeOrKey === 'number') checkInteger(sizeOrKey, 'sizeOrKey', -MAX_INT - 1, MAX_INT);
    else if (typeof sizeOrKey !== 'string' && !isBytes(sizeOrKey))
      throw invalidType('sizeOrKey', NUMBER_TYPES, sizeOrKey);
    if (keyEncoding && keyEncoding !== 'buffer' && !require('node/buffer').Buffer.isEncoding(keyEncoding))
      [keyEncoding, generator, generatorEncoding] = [undefined, keyEncoding, generator];
    generator ||= 2;
    if (typeof generator === 'number') checkInteger(generator, 'generator', -MAX_INT - 1, MAX_INT);
    else if (typeof generator !== 'string' && !isBytes(generator))
      throw invalidType('generator', NUMBER_TYPES, generator);
    const base =
      typeof generator === 'number'
        ? fromBigInt(Math.max(generator, 0))
        : keep(generator, 'generator', generatorEncoding);
    if (toBigInt(base) < 2n) throw badGenerator();
    const prime =
      typeof sizeOrKey === 'number'
        ? native.generateGroup(Math.max(sizeOrKey, 0), Number(toBigInt(base)), undefined)
        : keep(sizeOrKey, 'sizeOrKey', keyEncoding || undefined);
    if (typeof generator !== 'number' && toBigInt(base) >= toBigInt(prime)) throw badGenerator();
    super(prime, base);
  }

  /** @param {unknown} key @param {string} [encoding] */
  setPublicKey(key, encoding) {
    this[STATE].publicKey = keep(key, 'key', encoding);
    return this;
  }

  /** @param {unknown} key @param {string} [encoding] */
  setPrivateKey(key, encoding) {
    this[STATE].privateKey = keep(key, 'key', encoding);
    return this;
  }
}

class DiffieHellmanGroup extends Party {
  /** @param {string} name */
  constructor(name) {
    checkType(name, 'string', 'name');
    super(native.groupPrime(name), Uint8Array.of(2), 0);
  }
}

/** @param {string} curve @param {Uint8Array} point @param {string} [format] */
function convertPoint(curve, point, format) {
  if (format && !['compressed', 'uncompressed', 'hybrid'].includes(format))
    throw nodeError(TypeError, 'ERR_CRYPTO_ECDH_INVALID_FORMAT', `Invalid ECDH format: ${format}`);
  const converted = native.convertPoint(curve, point, format || 'uncompressed');
  if (!converted) throw failed('Failed to convert Buffer to EC_POINT');
  return converted;
}

class ECDH {
  #curve;
  /** @type {InstanceType<typeof AsymmetricKey> | undefined} */
  #key;
  /** Set apart from the key only by `setPublicKey`. @type {Uint8Array | undefined} */
  #point;

  /** @param {string} curve */
  constructor(curve) {
    checkType(curve, 'string', 'curve');
    this.#curve = findCurve(curve).name;
  }

  /** @param {unknown} key @param {string} curve @param {string} [inputEncoding] @param {string} [outputEncoding] @param {string} [format] */
  static convertKey(key, curve, inputEncoding, outputEncoding, format) {
    const point = textOrBytes(key, 'key', inputEncoding);
    checkType(curve, 'string', 'curve');
    return encoded(convertPoint(curve, point, format), outputEncoding);
  }

  /** @param {string} [encoding] @param {string} [format] */
  generateKeys(encoding, format) {
    this.#key = new AsymmetricKey(native.generateKey('ec', undefined, { group: this.#curve }, undefined));
    this.#point = undefined;
    return this.getPublicKey(encoding, format);
  }

  /** @param {unknown} key @param {string} [inputEncoding] @param {string} [outputEncoding] */
  computeSecret(key, inputEncoding, outputEncoding) {
    const point = textOrBytes(key, 'key', inputEncoding);
    if (!this.#key || (this.#point && !binding('crypto').equal(this.#point, this.#key.toRaw('public'))))
      throw nodeError(RangeError, 'ERR_CRYPTO_INVALID_KEYPAIR', 'Invalid key pair');
    const peer = AsymmetricKey.fromRaw('ec', 'public', point, this.#curve);
    if (!peer)
      throw nodeError(Error, 'ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY', 'Public key is not valid for specified curve');
    return encoded(native.deriveSecret(this.#key.handle, peer.handle, undefined, undefined), outputEncoding);
  }

  /** @param {string} [encoding] @param {string} [format] */
  getPublicKey(encoding, format) {
    const point = this.#point ?? this.#key?.toRaw('public');
    if (!point)
      throw Object.assign(new Error('Failed to get ECDH public key'), { code: 'ERR_CRYPTO_OPERATION_FAILED' });
    return encoded(convertPoint(this.#curve, point, format), encoding);
  }

  /** @param {string} [encoding] */
  getPrivateKey(encoding) {
    if (!this.#key)
      throw Object.assign(new Error('Failed to get ECDH private key'), { code: 'ERR_CRYPTO_OPERATION_FAILED' });
    return showNumber(this.#key.toRaw('private'), encoding);
  }

  /** @param {unknown} key @param {string} [encoding] */
  setPublicKey(key, encoding) {
    this.#point = convertPoint(this.#curve, textOrBytes(key, 'key', encoding));
    return this;
  }

  /** @param {unknown} key @param {string} [encoding] */
  setPrivateKey(key, encoding) {
    const scalar = textOrBytes(key, 'key', encoding);
    const pub = native.publicPoint(this.#curve, scalar);
    const built = pub && AsymmetricKey.build('ec', true, { group: this.#curve, pub, priv: [scalar] });
    if (!built)
      throw nodeError(RangeError, 'ERR_CRYPTO_INVALID_KEYTYPE', 'Private key is not valid for specified curve.');
    [this.#key, this.#point] = [built, undefined];
    return this;
  }
}

/** @param {{ privateKey?: unknown, publicKey?: unknown }} options @param {unknown} [callback] */
function diffieHellman(options, callback) {
  checkObject(options);
  const { privateKey, publicKey } = options;
  if (privateKey === undefined) throw invalidValue('options.privateKey', privateKey);
  if (publicKey === undefined) throw invalidValue('options.publicKey', publicKey);
  const [own, peer] = [toKey(privateKey, true, 'options.privateKey'), toKey(publicKey, false, 'options.publicKey')];
  if (own.type !== peer.type || !['dh', 'ec', 'x25519', 'x448'].includes(own.type))
    throw nodeError(
      Error,
      'ERR_CRYPTO_INCOMPATIBLE_KEY',
      `Incompatible key types for Diffie-Hellman: ${own.type} and ${peer.type}`,
    );
  const params = own.type === 'dh' ? { pad: 1 } : undefined;
  return runJob(
    callback,
    (/** @type {NativeCallback<OwnBytes> | undefined} */ done) =>
      native.deriveSecret(own.handle, peer.handle, params, done),
    asBuffer,
  );
}

/** @param {InstanceType<typeof AsymmetricKey>} key */
const kemParams = ({ type }) => (type === 'rsa' ? { operation: 'RSASVE' } : undefined);

/** @param {unknown} given @param {unknown} [callback] */
function encapsulate(given, callback) {
  const key = toKey(given, false);
  return runJob(
    callback,
    (/** @type {NativeCallback<[OwnBytes, OwnBytes]> | undefined} */ done) =>
      native.encapsulate(key.handle, kemParams(key), done),
    ([ciphertext, secret]) => ({ sharedKey: asBuffer(secret), ciphertext: asBuffer(ciphertext) }),
  );
}

/** @param {unknown} given @param {unknown} ciphertext @param {unknown} [callback] */
function decapsulate(given, ciphertext, callback) {
  const [key, bytes] = [toKey(given, true), bytesOf(ciphertext, 'ciphertext')];
  return runJob(
    callback,
    (/** @type {NativeCallback<OwnBytes> | undefined} */ done) =>
      native.applyKey(key.handle, 'decapsulate', kemParams(key), bytes, done),
    asBuffer,
  );
}

/** @param {string} name */
const getDiffieHellman = (name) => new DiffieHellmanGroup(name);

module.exports = {
  DiffieHellman: callable(DiffieHellman),
  DiffieHellmanGroup: callable(DiffieHellmanGroup),
  ECDH: callable(ECDH),
  createDiffieHellman: (/** @type {ConstructorParameters<typeof DiffieHellman>} */ ...args) =>
    new DiffieHellman(...args),
  createDiffieHellmanGroup: getDiffieHellman,
  getDiffieHellman,
  createECDH: (/** @type {string} */ curve) => new ECDH(curve),
  diffieHellman,
  encapsulate,
  decapsulate,
};
