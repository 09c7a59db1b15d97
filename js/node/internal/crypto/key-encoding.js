// The options that say how an asymmetric key is written, and the many ways in which one can be given.

const { Buffer } = require('node/buffer');
const { nodeError, invalidType, invalidValue, checkType, checkObject } = require('base/errors');
const { AsymmetricKey, PLAIN_TYPES } = require('web/crypto/asymmetric-key');
const { isBytes, bytesOf, textOrBytes, heldKey, wrongKeyType, asBuffer } = require('node/internal/crypto/inputs');

const native = binding('openssl');

/** @typedef {InstanceType<typeof AsymmetricKey>} Pair */

const KEY_TYPES = 'of type string or an instance of ArrayBuffer, Buffer, TypedArray, DataView, KeyObject, or CryptoKey';
const STRUCTURES = { private: ['pkcs1', 'pkcs8', 'sec1'], public: ['pkcs1', 'spki'] };
const RAW_FORMATS = { private: ['raw-private', 'raw-seed'], public: ['raw-public'] };

/** Programs often give the same PEM text to every call, and parsing it takes longer than signing. @type {Map<string, Pair>[]} */
const recentKeys = [new Map(), new Map()];
const RECENT_KEYS = 8;
const LONGEST_RECENT = 16384;

/** @param {string} encoding @param {string} fault */
const incompatible = (encoding, fault) =>
  nodeError(Error, 'ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS', `The selected key encoding ${encoding} ${fault}.`);

/** @param {string} text @param {boolean} needsPrivate */
function parsePem(text, needsPrivate) {
  const recent = recentKeys[Number(needsPrivate)];
  const key = recent.get(text) ?? new AsymmetricKey(native.decodeKey(Buffer.from(text), undefined, needsPrivate));
  if (text.length <= LONGEST_RECENT) recent.set(text, key);
  if (recent.size > RECENT_KEYS) recent.delete(/** @type {string} */ (recent.keys().next().value));
  return key;
}

/** @param {Record<string, any>} options @param {string} name */
function parseRaw({ key, format, asymmetricKeyType: type, namedCurve }, name) {
  const bytes = bytesOf(key, `${name}.key`);
  checkType(type, 'string', `${name}.asymmetricKeyType`);
  if (!['rsa', 'rsa-pss', 'dsa', 'dh', 'ec', ...PLAIN_TYPES].includes(type))
    throw invalidValue(`${name}.asymmetricKeyType`, type);
  if (type === 'ec') checkType(namedCurve, 'string', `${name}.namedCurve`);
  const parsed = AsymmetricKey.fromRaw(type, format.slice('raw-'.length), bytes, namedCurve);
  if (!parsed) throw nodeError(TypeError, 'ERR_INVALID_ARG_VALUE', 'Invalid key data');
  return parsed;
}

/**
 * Where a public key is needed, a private key or a certificate will also do.
 * @param {any} given @param {boolean} needsPrivate @param {string} [name]
 * @returns {Pair}
 */
function toKey(given, needsPrivate, name = 'key') {
  if (typeof given === 'string') return parsePem(given, needsPrivate);
  const held = heldKey(given) ?? heldKey(given?.key);
  if (held?.type === 'private' || (held?.type === 'public' && !needsPrivate)) return held.material;
  if (held) throw wrongKeyType(held.type, needsPrivate ? 'private' : 'private or public');
  if (typeof given !== 'object' || given === null) throw invalidType(name, KEY_TYPES, given);
  const {
    key,
    format = 'pem',
    type,
    encoding,
    passphrase,
  } = isBytes(given) ? /** @type {any} */ ({ key: given }) : given;
  if (format === 'jwk') {
    checkObject(key, `${name}.key`);
    return require('web/crypto/jwk').fromJwk(key, needsPrivate, (text) => Buffer.from(text, 'base64'));
  }
  if (RAW_FORMATS.private.includes(format) || (format === 'raw-public' && !needsPrivate)) return parseRaw(given, name);
  if (format !== 'pem' && format !== 'der') throw invalidValue(`${name}.format`, format);
  if (typeof key !== 'string' && !isBytes(key)) throw invalidType(`${name}.key`, KEY_TYPES, key);
  const isKnown = STRUCTURES.private.includes(type) || (type === 'spki' && !needsPrivate);
  if (!isKnown && (format === 'der' || type !== undefined)) throw invalidValue(`${name}.type`, type);
  if (passphrase !== undefined && typeof passphrase !== 'string' && !isBytes(passphrase))
    throw invalidValue(`${name}.passphrase`, passphrase);
  const bytes = textOrBytes(key, name, encoding);
  if (format === 'pem' && passphrase === undefined && bytes.length <= LONGEST_RECENT) {
    const text = asBuffer(bytes).toString();
    if (!text.includes('\ufffd')) return parsePem(text, needsPrivate);
  }
  const secret = passphrase === undefined ? undefined : textOrBytes(passphrase, 'passphrase', encoding);
  return new AsymmetricKey(native.decodeKey(bytes, format === 'der' ? type : undefined, needsPrivate, secret));
}

/**
 * Checks the options now, and gives the function that writes a key in that way.
 * @param {Record<string, any>} options @param {'public' | 'private'} half @param {string} keyType @param {string} name
 * @returns {(key: Pair) => unknown}
 */
function keyWriter({ format, type, cipher, passphrase, encoding }, half, keyType, name) {
  const isPrivate = half === 'private';
  const isEncrypted = isPrivate && (cipher != null || passphrase !== undefined);
  if (format === 'jwk' || RAW_FORMATS[half].includes(format)) {
    if (isEncrypted) throw incompatible(format, 'does not support encryption');
    if (format === 'jwk') return (key) => require('web/crypto/jwk').toJwk(key, isPrivate);
    if (keyType === 'ec' && !isPrivate && ![undefined, 'compressed', 'uncompressed'].includes(type))
      throw invalidValue(`${name}.type`, type, "must be one of: 'compressed', 'uncompressed'");
    return (key) => asBuffer(key.toRaw(format.slice('raw-'.length), type));
  }
  if (format !== 'pem' && format !== 'der') throw invalidValue(`${name}.format`, format);
  if (!STRUCTURES[half].includes(type)) throw invalidValue(`${name}.type`, type);
  if (type === 'pkcs1' && keyType !== 'rsa') throw incompatible(type, 'can only be used for RSA keys');
  if (type === 'sec1' && keyType !== 'ec') throw incompatible(type, 'can only be used for EC keys');
  /** @type {[Resource?, Uint8Array?]} */
  let protection = [];
  if (isEncrypted) {
    if (cipher == null) throw invalidValue(`${name}.cipher`, cipher, 'is required when a passphrase is specified');
    if (typeof cipher !== 'string') throw invalidValue(`${name}.cipher`, cipher);
    if (format === 'der' && type !== 'pkcs8') throw incompatible(type, 'does not support encryption');
    if (typeof passphrase !== 'string' && !isBytes(passphrase)) throw invalidValue(`${name}.passphrase`, passphrase);
    const { handle } = require('node/internal/crypto/cipher').cipherNamed(cipher);
    protection = [handle, new Uint8Array(textOrBytes(passphrase, 'passphrase', encoding))];
  }
  return (key) => {
    const bytes = asBuffer(native.encodeKey(key.handle, type, isPrivate, format === 'pem', ...protection));
    return format === 'pem' ? bytes.toString() : bytes;
  };
}

module.exports = { toKey, keyWriter };
