// The argument checks that the parts of node:crypto share.

const { Buffer } = require('node/buffer');
const { nodeError, invalidType, checkType } = require('base/errors');

const HASH_IDS = new Map(binding('crypto').hashes.map((name, id) => [name, id]));

/** Also takes OpenSSL's other spellings, such as SHA-256 and RSA-SHA256. @param {string} name */
const findHash = (name) =>
  HASH_IDS.get(name) ??
  HASH_IDS.get(
    name
      .toLowerCase()
      .replace(/^rsa-/, '')
      .replace(/^sha2?-/, 'sha')
      .replace('/', '-'),
  );

/** @param {string} name @param {string} argument */
function hashId(name, argument) {
  checkType(name, 'string', argument);
  const id = findHash(name);
  if (id === undefined) throw nodeError(TypeError, 'ERR_CRYPTO_INVALID_DIGEST', `Invalid digest: ${name}`);
  return id;
}

/** A view, not a copy. @param {unknown} value @param {string} name */
function bytesOf(value, name) {
  if (value instanceof Uint8Array) return value;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer || value instanceof SharedArrayBuffer) {
    return require('base/idl').toBytes(value, name);
  }
  throw invalidType(name, 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', value);
}

/** @param {unknown} value @param {string} name @param {string} [encoding] @returns {Uint8Array} */
const textOrBytes = (value, name, encoding) =>
  typeof value === 'string' ? Buffer.from(value, encoding) : bytesOf(value, name);

module.exports = { hashId, bytesOf, textOrBytes };
