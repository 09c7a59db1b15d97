// Signatures, and encryption with RSA keys.

const { nodeError, invalidValue, checkType } = require('base/errors');
const { Computation } = require('node/internal/crypto/hash');
const inputs = require('node/internal/crypto/inputs');
const { toKey } = require('node/internal/crypto/key-encoding');
const { LazyTransform } = require('node/internal/crypto/lazy-stream');

const { HASH_NAMES, findHash, hashId, bytesOf, textOrBytes, toInput, asBuffer, encoded, runJob, callable } = inputs;
const native = binding('openssl');

/** @typedef {import('node/internal/crypto/key-encoding').Pair} Pair */

const [PKCS1, PKCS1_OAEP, PKCS1_PSS] = [1, 4, 6];
/** The longest salt when signing, and any when verifying. */
const ANY_SALT = -2;
const LONGEST_CONTEXT = 255;
/** The types of key that sign the message itself, and not a digest. */
const SIGNS_WHOLE = /^(ed|ml-dsa|slh-dsa)/;

/** @param {any} given @param {string} name @returns {number | undefined} */
function integerOption(given, name) {
  const value = given?.[name];
  if (value !== undefined && !(typeof value === 'number' && value === (value | 0)))
    throw invalidValue(`options.${name}`, value);
  return value;
}

/** @param {string} type @param {unknown} given @returns {OpenSslParams | undefined} */
function contextParams(type, given) {
  const context = bytesOf(given, 'options.context');
  if (context.length > LONGEST_CONTEXT)
    throw nodeError(RangeError, 'ERR_OUT_OF_RANGE', 'context string must be at most 255 bytes');
  if (context.length === 0) return undefined;
  if (!SIGNS_WHOLE.test(type))
    throw nodeError(Error, 'ERR_CRYPTO_OPERATION_FAILED', 'Context parameter is unsupported');
  return { instance: type === 'ed25519' ? 'Ed25519ctx' : undefined, 'context-string': context };
}

/** The key, and how the options beside it say to sign. @param {any} given @param {boolean} signs @param {string} [name] */
function schemeOf(given, signs, name) {
  if (signs && !given) throw nodeError(Error, 'ERR_CRYPTO_SIGN_KEY_REQUIRED', 'No key provided to sign');
  const [padding, saltLength] = [integerOption(given, 'padding'), integerOption(given, 'saltLength')];
  const { dsaEncoding = 'der', context } = given ?? {};
  if (dsaEncoding !== 'der' && dsaEncoding !== 'ieee-p1363') throw invalidValue('options.dsaEncoding', dsaEncoding);
  const key = toKey(given, signs, name);
  let params = context === undefined ? undefined : contextParams(key.type, context);
  if (key.type === 'rsa-pss' || (key.type === 'rsa' && padding !== undefined)) {
    const mode = padding ?? PKCS1_PSS;
    // A key that states a salt length keeps to it.
    const saltlen = saltLength ?? (key.integer('saltlen') === undefined ? ANY_SALT : undefined);
    params = { 'pad-mode': mode, saltlen: mode === PKCS1_PSS ? saltlen : undefined };
  }
  return { key, params, width: dsaEncoding === 'der' ? undefined : key.signatureWidth };
}

/** @param {any} algorithm */
const optionalHash = (algorithm) => (algorithm == null ? undefined : hashId(algorithm, 'algorithm'));

/** @param {unknown} algorithm @param {unknown} data @param {unknown} given @param {unknown} [callback] */
function sign(algorithm, data, given, callback) {
  const [hash, message, { key, params, width }] = [
    optionalHash(algorithm),
    textOrBytes(data, 'data'),
    schemeOf(given, true),
  ];
  return runJob(
    callback,
    (/** @type {NativeCallback<OwnBytes> | undefined} */ done) =>
      native.sign(key.handle, hash, false, params, width, message, done),
    asBuffer,
  );
}

/** @param {unknown} algorithm @param {unknown} data @param {unknown} given @param {unknown} signature @param {unknown} [callback] */
function verify(algorithm, data, given, signature, callback) {
  const [hash, message, claimed] = [
    optionalHash(algorithm),
    textOrBytes(data, 'data'),
    textOrBytes(signature, 'signature'),
  ];
  const { key, params, width } = schemeOf(given, false);
  return runJob(
    callback,
    (/** @type {NativeCallback<boolean> | undefined} */ done) =>
      native.verify(key.handle, hash, false, params, width, message, claimed, done),
    Boolean,
  );
}

const COMPUTATION = Symbol('computation');

/** Hashes what is written to it. */
class Signer extends LazyTransform {
  /** @param {string} algorithm @param {object} [options] */
  constructor(algorithm, options) {
    super({ ...options, readable: false });
    this[COMPUTATION] = new Computation(hashId(algorithm, 'algorithm'));
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    unfinished(this).absorb(toInput(data, encoding));
    return this;
  }

  /** @param {unknown} chunk @param {string} encoding @param {() => void} done */
  _write(chunk, encoding, done) {
    this.update(chunk, encoding);
    done();
  }
}

/** @param {Signer} signer */
function unfinished(signer) {
  if (signer[COMPUTATION].finished) throw nodeError(Error, 'ERR_CRYPTO_INVALID_STATE', 'Not initialised');
  return signer[COMPUTATION];
}

/** @param {Signer} signer @param {ReturnType<typeof schemeOf>} scheme @returns {SignatureInput} */
function finish(signer, { key, params, width }) {
  if (SIGNS_WHOLE.test(key.type))
    throw nodeError(Error, 'ERR_CRYPTO_UNSUPPORTED_OPERATION', 'Unsupported crypto operation');
  const computation = unfinished(signer);
  return [key.handle, computation.id, true, params, width, /** @type {Uint8Array} */ (computation.finish())];
}

class Sign extends Signer {
  /** @param {unknown} privateKey @param {string} [encoding] */
  sign(privateKey, encoding) {
    return encoded(native.sign(...finish(this, schemeOf(privateKey, true, 'privateKey')), undefined), encoding);
  }
}

class Verify extends Signer {
  /** @param {unknown} key @param {unknown} signature @param {string} [encoding] */
  verify(key, signature, encoding) {
    const claimed = textOrBytes(signature, 'signature', encoding);
    return native.verify(...finish(this, schemeOf(key, false)), claimed, undefined);
  }
}

/** @param {any} name */
function oaepDigest(name) {
  checkType(name, 'string', 'key.oaepHash');
  const hash = findHash(name);
  if (hash === undefined) throw nodeError(Error, 'ERR_OSSL_EVP_INVALID_DIGEST', 'Invalid digest used');
  return HASH_NAMES[hash];
}

/** @param {string} operation @param {boolean} needsPrivate @param {number} usualPadding */
const rsa = (operation, needsPrivate, usualPadding) => (/** @type {any} */ given, /** @type {unknown} */ buffer) => {
  const { oaepHash, oaepLabel, encoding } = given ?? {};
  const digest = oaepHash === undefined ? undefined : oaepDigest(oaepHash);
  const label = oaepLabel === undefined ? undefined : textOrBytes(oaepLabel, 'key.oaepLabel', encoding);
  const key = toKey(given, needsPrivate, needsPrivate ? 'privateKey' : 'key');
  const padding = integerOption(given, 'padding') || usualPadding;
  const params = {
    'pad-mode': padding,
    ...(padding === PKCS1_OAEP && { digest, 'oaep-label': label?.length ? label : undefined }),
  };
  if (!key.type.startsWith('rsa'))
    throw nodeError(
      Error,
      'ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE',
      `A key of type ${key.type} cannot encrypt or decrypt`,
    );
  return asBuffer(native.applyKey(key.handle, operation, params, textOrBytes(buffer, 'buffer', encoding), undefined));
};

module.exports = {
  sign,
  verify,
  Sign: callable(Sign),
  Verify: callable(Verify),
  createSign: (/** @type {string} */ algorithm, /** @type {object} */ options) => new Sign(algorithm, options),
  createVerify: (/** @type {string} */ algorithm, /** @type {object} */ options) => new Verify(algorithm, options),
  publicEncrypt: rsa('encrypt', false, PKCS1_OAEP),
  privateDecrypt: rsa('decrypt', true, PKCS1_OAEP),
  privateEncrypt: rsa('sign', true, PKCS1),
  publicDecrypt: rsa('recover', false, PKCS1),
};
