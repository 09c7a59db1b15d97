// SubtleCrypto: the steps that are the same for every algorithm.

const anyContext = require('base/any-context');
const idl = require('base/idl');
const { toBytes } = require('web/crypto/bytes');
const { USAGES, keyOf, wrapKey, domError } = require('web/crypto/key');
const { normalize, algorithmOf } = require('web/crypto/normalize');
const { after, digest } = require('web/crypto/operations');

/** @typedef {import('web/crypto/key').Key} Key */
/** @typedef {import('web/crypto/normalize').Params} Params */

const JWK_TEXT_MEMBERS = 'alg crv d dp dq e k kty n p q qi use x y'.split(' ');

/** @param {unknown} receiver @param {number} given @param {number} needed @param {string} method */
function checkCall(receiver, given, needed, method) {
  if (receiver !== subtle) throw new TypeError('Illegal invocation: expected crypto.subtle');
  if (given < needed) idl.requireArguments(given, needed, `SubtleCrypto.${method}`);
}

/** @param {unknown} value */
const toFormat = (value) => idl.toEnum(value, ['raw', 'pkcs8', 'spki', 'jwk'], 'The key format');

/** In their canonical order, each once. @param {unknown} value */
function toUsages(value) {
  const given = idl.toSequence(value, (usage) => idl.toEnum(usage, USAGES, 'A key usage'), 'keyUsages');
  return USAGES.filter((usage) => given.includes(usage));
}

/** @param {unknown} value */
function toJwk(value) {
  if (ArrayBuffer.isView(value) || anyContext.isArrayBuffer(value))
    throw new TypeError('A JSON Web Key is an object, not bytes');
  const given = idl.toDictionary(value, 'The JSON Web Key');
  /** @type {Record<string, unknown>} */
  const jwk = {};
  for (const member of JWK_TEXT_MEMBERS) if (given[member] !== undefined) jwk[member] = `${given[member]}`;
  if (given.ext !== undefined) jwk.ext = Boolean(given.ext);
  if (given.key_ops !== undefined) jwk.key_ops = idl.toSequence(given.key_ops, idl.toDOMString, 'key_ops');
  return jwk;
}

/** @param {Uint8Array<ArrayBuffer>} bytes which fill their buffer */
const bufferOf = (bytes) => bytes.buffer;

/**
 * The algorithm, if `key` may be used with it in this way.
 * @param {Params} params
 * @param {Key} key
 * @param {string} usage
 */
function permitted({ name }, key, usage) {
  if (key.algorithm.name !== name)
    throw domError('InvalidAccessError', `The key is for ${key.algorithm.name}, not ${name}`);
  if (!key.usages.includes(usage)) throw domError('InvalidAccessError', `The key's usages do not include ${usage}`);
  return algorithmOf(name);
}

/** @param {Key} key */
function publish(key) {
  if (key.type !== 'public' && key.usages.length === 0)
    throw domError('SyntaxError', `A ${key.type} key needs a usage`);
  return wrapKey(key);
}

/**
 * @param {Params} params
 * @param {string} format
 * @param {unknown} data
 * @param {unknown} extractable
 * @param {string[]} usages
 */
const importKey = (params, format, data, extractable, usages) =>
  publish(algorithmOf(params.name).importKey(params, format, data, Boolean(extractable), usages));

/** @param {string} format @param {Key} key */
function exportKey(format, key) {
  const { name } = key.algorithm;
  const encode = algorithmOf(name).exportKey;
  if (!encode) throw domError('NotSupportedError', `${name} keys cannot be exported`);
  if (!key.extractable) throw domError('InvalidAccessError', 'The key is not extractable');
  const exported = encode(format, key);
  return exported instanceof Uint8Array ? exported : { key_ops: key.usages.slice(), ext: true, ...exported };
}

/** Spaces fill it to a multiple of `unit`. @param {object} jwk @param {number} unit */
function printJwk(jwk, unit) {
  const text = JSON.stringify(jwk);
  return new (require('web/encoding').TextEncoder)().encode(text.padEnd(Math.ceil(text.length / unit) * unit));
}

/** @param {Uint8Array} bytes */
function parseJwk(bytes) {
  try {
    return toJwk(JSON.parse(new (require('web/encoding').TextDecoder)().decode(bytes)));
  } catch {
    throw domError('DataError', 'The unwrapped data is not a JSON Web Key');
  }
}

/**
 * @param {'encrypt' | 'decrypt' | 'sign'} operation
 * @param {unknown} algorithm
 * @param {unknown} cryptoKey
 * @param {unknown} data
 */
function applyKey(operation, algorithm, cryptoKey, data) {
  const key = keyOf(cryptoKey);
  const params = normalize(algorithm, operation);
  const bytes = toBytes(data, 'The data');
  return after(permitted(params, key, operation)[operation](params, key, bytes), bufferOf);
}

class SubtleCrypto {
  /** @param {unknown} [token] */
  constructor(token = undefined) {
    idl.checkInternal(token);
  }

  /** @param {unknown} algorithm @param {unknown} data */
  async digest(algorithm, data) {
    checkCall(this, arguments.length, 2, 'digest');
    return after(digest(normalize(algorithm, 'digest').name, undefined, toBytes(data, 'The data')), bufferOf);
  }

  /** @param {unknown} algorithm @param {unknown} key @param {unknown} data */
  async encrypt(algorithm, key, data) {
    checkCall(this, arguments.length, 3, 'encrypt');
    return applyKey('encrypt', algorithm, key, data);
  }

  /** @param {unknown} algorithm @param {unknown} key @param {unknown} data */
  async decrypt(algorithm, key, data) {
    checkCall(this, arguments.length, 3, 'decrypt');
    return applyKey('decrypt', algorithm, key, data);
  }

  /** @param {unknown} algorithm @param {unknown} key @param {unknown} data */
  async sign(algorithm, key, data) {
    checkCall(this, arguments.length, 3, 'sign');
    return applyKey('sign', algorithm, key, data);
  }

  /** @param {unknown} algorithm @param {unknown} cryptoKey @param {unknown} signature @param {unknown} data */
  async verify(algorithm, cryptoKey, signature, data) {
    checkCall(this, arguments.length, 4, 'verify');
    const key = keyOf(cryptoKey);
    const params = normalize(algorithm, 'verify');
    const [claimed, signed] = [toBytes(signature, 'The signature'), toBytes(data, 'The data')];
    return permitted(params, key, 'verify').verify(params, key, claimed, signed);
  }

  /** @param {unknown} algorithm @param {unknown} extractable @param {unknown} keyUsages */
  async generateKey(algorithm, extractable, keyUsages) {
    checkCall(this, arguments.length, 3, 'generateKey');
    const usages = toUsages(keyUsages);
    const params = normalize(algorithm, 'generateKey');
    const made = await algorithmOf(params.name).generateKey(params, Boolean(extractable), usages);
    return 'type' in made
      ? publish(made)
      : { publicKey: publish(made.publicKey), privateKey: publish(made.privateKey) };
  }

  /** @param {unknown} algorithm @param {unknown} baseKey @param {any} [length] */
  async deriveBits(algorithm, baseKey, length = null) {
    checkCall(this, arguments.length, 2, 'deriveBits');
    const key = keyOf(baseKey);
    const bits = length === null ? null : idl.toEnforcedInteger(length, 'The length', 2 ** 32 - 1);
    const params = normalize(algorithm, 'deriveBits');
    return after(permitted(params, key, 'deriveBits').deriveBits(params, key, bits), bufferOf);
  }

  /**
   * @param {unknown} algorithm @param {unknown} baseKey @param {unknown} derivedKeyType
   * @param {unknown} extractable @param {unknown} keyUsages
   */
  async deriveKey(algorithm, baseKey, derivedKeyType, extractable, keyUsages) {
    checkCall(this, arguments.length, 5, 'deriveKey');
    const [key, usages] = [keyOf(baseKey), toUsages(keyUsages)];
    const params = normalize(algorithm, 'deriveBits');
    const [wanted, size] = [normalize(derivedKeyType, 'importKey'), normalize(derivedKeyType, 'keyBits')];
    const secret = permitted(params, key, 'deriveKey').deriveBits(params, key, algorithmOf(size.name).keyBits(size));
    return importKey(wanted, 'raw', await secret, extractable, usages);
  }

  /**
   * @param {unknown} keyFormat @param {unknown} keyData @param {unknown} algorithm
   * @param {unknown} extractable @param {unknown} keyUsages
   */
  async importKey(keyFormat, keyData, algorithm, extractable, keyUsages) {
    checkCall(this, arguments.length, 5, 'importKey');
    const [format, usages] = [toFormat(keyFormat), toUsages(keyUsages)];
    const params = normalize(algorithm, 'importKey');
    const data = format === 'jwk' ? toJwk(keyData) : new Uint8Array(toBytes(keyData, 'The key data'));
    return importKey(params, format, data, extractable, usages);
  }

  /** @param {unknown} format @param {unknown} key */
  async exportKey(format, key) {
    checkCall(this, arguments.length, 2, 'exportKey');
    const exported = exportKey(toFormat(format), keyOf(key));
    return exported instanceof Uint8Array ? exported.buffer : exported;
  }

  /** @param {unknown} keyFormat @param {unknown} cryptoKey @param {unknown} wrappingKey @param {unknown} algorithm */
  async wrapKey(keyFormat, cryptoKey, wrappingKey, algorithm) {
    checkCall(this, arguments.length, 4, 'wrapKey');
    const [format, key, wrapper] = [toFormat(keyFormat), keyOf(cryptoKey), keyOf(wrappingKey)];
    const params = normalize(algorithm, 'wrapKey');
    const { encrypt } = permitted(params, wrapper, 'wrapKey');
    const exported = exportKey(format, key);
    const bytes = exported instanceof Uint8Array ? exported : printJwk(exported, params.name === 'AES-KW' ? 8 : 1);
    return after(encrypt(params, wrapper, bytes), bufferOf);
  }

  /**
   * @param {unknown} keyFormat @param {unknown} wrappedKey @param {unknown} unwrappingKey
   * @param {unknown} algorithm @param {unknown} keyAlgorithm @param {unknown} extractable
   * @param {unknown} keyUsages
   */
  async unwrapKey(keyFormat, wrappedKey, unwrappingKey, algorithm, keyAlgorithm, extractable, keyUsages) {
    checkCall(this, arguments.length, 7, 'unwrapKey');
    const [format, wrapper, usages] = [toFormat(keyFormat), keyOf(unwrappingKey), toUsages(keyUsages)];
    const [params, wanted] = [normalize(algorithm, 'unwrapKey'), normalize(keyAlgorithm, 'importKey')];
    const bytes = await permitted(params, wrapper, 'unwrapKey').decrypt(
      params,
      wrapper,
      toBytes(wrappedKey, 'The wrapped key'),
    );
    return importKey(wanted, format, format === 'jwk' ? parseJwk(bytes) : bytes, extractable, usages);
  }
}
idl.defineInterface(SubtleCrypto);

const subtle = new SubtleCrypto(idl.INTERNAL);

module.exports = { SubtleCrypto, subtle, importKey, toUsages };
