// KeyObject, and the functions that make one from a key's data.

const { defineInterface } = require('core/interface');
const { Buffer } = require('node/buffer');
const { nodeError, invalidType, invalidValue, checkObject } = require('base/errors');
const { isCryptoKey, keyOf, packKey, unpackKey, toBase64Url } = require('web/crypto/key');
const { HASH_NAMES, findHash, textOrBytes, heldKey, wrongKeyType, toBigInt } = require('node/internal/crypto/inputs');

const encodings = () => require('node/internal/crypto/key-encoding');

/** The material is the bytes of a secret key, or else an AsymmetricKey. @typedef {{ type: string, material: any }} Slots */

/** Undefined unless it is a KeyObject. @type {(value: unknown) => Slots | undefined} */
let slotsOf;
/** Only this module's functions can make a key. */
const MAKER = {};

/** @param {unknown} receiver @param {boolean} [isSecret] */
function own(receiver, isSecret) {
  const slots = slotsOf(receiver);
  if (slots && (isSecret === undefined || isSecret === (slots.type === 'secret'))) return slots;
  throw nodeError(TypeError, 'ERR_INVALID_THIS', 'Value of "this" must be of type KeyObject');
}

/** @param {unknown} a @param {unknown} b */
function areEqual(a, b) {
  const [first, second] = [slotsOf(a), slotsOf(b)];
  if (!first || first.type !== second?.type) return false;
  if (first.type === 'secret') return binding('crypto').equal(first.material, second.material);
  return binding('openssl').equalKeys(first.material.handle, second.material.handle);
}

class KeyObject {
  #slots;

  /** @param {string} type @param {unknown} handle @param {unknown} [material] */
  constructor(type, handle, material = undefined) {
    if (!['secret', 'public', 'private'].includes(type)) throw invalidValue('type', type);
    if (handle !== MAKER) throw invalidType('handle', 'of type object', handle);
    this.#slots = { type, material };
  }

  /** @param {unknown} key */
  static from(key) {
    if (!isCryptoKey(key)) throw invalidType('key', 'an instance of CryptoKey', key);
    return wrap(keyOf(key));
  }

  get type() {
    return own(this).type;
  }

  /** @param {unknown} otherKeyObject */
  equals(otherKeyObject) {
    if (!slotsOf(otherKeyObject)) throw invalidType('otherKeyObject', 'an instance of KeyObject', otherKeyObject);
    return areEqual(this, otherKeyObject);
  }

  /** @param {unknown} algorithm @param {unknown} extractable @param {unknown} keyUsages */
  toCryptoKey(algorithm, extractable, keyUsages) {
    const { importKey, toUsages } = require('web/crypto/subtle');
    const { type, material } = packKey(own(this));
    const format = type === 'secret' ? 'raw' : type === 'public' ? 'spki' : 'pkcs8';
    const params = require('web/crypto/normalize').normalize(algorithm, 'importKey');
    return importKey(params, format, new Uint8Array(material), extractable, toUsages(keyUsages));
  }

  static {
    slotsOf = (value) => (typeof value === 'object' && value !== null && #slots in value ? value.#slots : undefined);
  }
}
defineInterface(KeyObject, {
  clone: {
    module: 'node/internal/crypto/key-object',
    serialize: (key) => packKey(own(key)),
    deserialize: (state) => wrap(unpackKey(state)),
  },
});

class SecretKeyObject extends KeyObject {
  get symmetricKeySize() {
    return own(this, true).material.length;
  }

  /** @param {{ format?: string }} [options] */
  export(options = {}) {
    const { material } = own(this, true);
    checkObject(options);
    const { format = 'buffer' } = options;
    if (format === 'jwk') return { kty: 'oct', k: toBase64Url(material) };
    if (format !== 'buffer') throw invalidValue('options.format', format, "must be one of: undefined, 'buffer', 'jwk'");
    return Buffer.from(new Uint8Array(material).buffer);
  }
}

/** What a key for RSA-PSS is restricted to, if anything. OpenSSL leaves out the defaults. @param {any} key */
function restrictionsOf(key) {
  const saltLength = key.integer('saltlen');
  if (saltLength === undefined) return undefined;
  const [hashAlgorithm, mgf1HashAlgorithm] = ['digest', 'mgf1-digest'].map(
    (name) => HASH_NAMES[findHash(key.text(name) ?? '') ?? 0],
  );
  return { hashAlgorithm, mgf1HashAlgorithm, saltLength };
}

class AsymmetricKeyObject extends KeyObject {
  get asymmetricKeyType() {
    return own(this, false).material.type || undefined;
  }

  get asymmetricKeyDetails() {
    const key = own(this, false).material;
    if (key.type === 'ec') return key.curve ? { namedCurve: key.curve } : {};
    const modulusLength = key.integer('bits');
    if (key.type === 'dsa') return { modulusLength, divisorLength: toBigInt(key.number('q')).toString(2).length };
    if (!key.type.startsWith('rsa')) return {};
    return {
      modulusLength,
      publicExponent: toBigInt(key.number('e')),
      ...(key.type === 'rsa-pss' && restrictionsOf(key)),
    };
  }

  /** @param {object} options */
  export(options) {
    const { type, material } = own(this, false);
    checkObject(options);
    return encodings().keyWriter(options, type === 'private' ? type : 'public', material.type, 'options')(material);
  }
}

class PublicKeyObject extends AsymmetricKeyObject {}
class PrivateKeyObject extends AsymmetricKeyObject {}

/** @param {Slots} slots @returns {KeyObject} */
function wrap({ type, material }) {
  const Class = type === 'secret' ? SecretKeyObject : type === 'public' ? PublicKeyObject : PrivateKeyObject;
  return new Class(type, MAKER, material);
}

/** @param {unknown} key @param {string} [encoding] */
const createSecretKey = (key, encoding) =>
  wrap({ type: 'secret', material: new Uint8Array(textOrBytes(key, 'key', encoding)) });

/** @param {any} key */
function createPublicKey(key) {
  const held = heldKey(key) ?? heldKey(key?.key);
  if (held && held.type !== 'private') throw wrongKeyType(held.type, 'private');
  return wrap({ type: 'public', material: encodings().toKey(key, false) });
}

/** @param {any} key */
function createPrivateKey(key) {
  if (heldKey(key) ?? heldKey(key?.key))
    throw invalidType('key', 'of type string or an instance of ArrayBuffer, Buffer, TypedArray, or DataView', key);
  return wrap({ type: 'private', material: encodings().toKey(key, true) });
}

module.exports = { KeyObject, slotsOf, areEqual, wrap, createSecretKey, createPublicKey, createPrivateKey };
