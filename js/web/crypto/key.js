// CryptoKey, and the checks that keys of every algorithm go through.

const { defineInterface, checkInternal, INTERNAL } = require('core/interface');

/**
 * @typedef {object} Key
 * @property {'secret' | 'public' | 'private'} type
 * @property {{ name: string, hash?: { name: string }, length?: number, namedCurve?: string, modulusLength?: number,
 *   publicExponent?: Uint8Array }} algorithm
 * @property {boolean} extractable
 * @property {string[]} usages
 * @property {any} material the bytes of a secret key, or else an AsymmetricKey
 */

const USAGES = ['encrypt', 'decrypt', 'sign', 'verify', 'deriveKey', 'deriveBits', 'wrapKey', 'unwrapKey'];

/** @param {string} name @param {string} message */
const domError = (name, message) => new (require('base/dom-exception').DOMException)(message, name);

/** @type {(value: unknown) => Key} */
let keyOf;
/** @type {(value: unknown) => boolean} */
let isCryptoKey;

class CryptoKey {
  #key;
  // Scripts get copies, so that changing them changes nothing.
  /** @type {object | undefined} */
  #shownAlgorithm;
  /** @type {string[] | undefined} */
  #shownUsages;

  /** @param {unknown} [token] @param {Key} [key] */
  constructor(token = undefined, key = undefined) {
    checkInternal(token);
    this.#key = /** @type {Key} */ (key);
  }

  get type() {
    return this.#key.type;
  }

  get extractable() {
    return this.#key.extractable;
  }

  get algorithm() {
    if (this.#shownAlgorithm) return this.#shownAlgorithm;
    const shown = (this.#shownAlgorithm = { ...this.#key.algorithm });
    if (shown.hash) shown.hash = { ...shown.hash };
    if (shown.publicExponent) shown.publicExponent = shown.publicExponent.slice();
    return shown;
  }

  get usages() {
    return (this.#shownUsages ??= this.#key.usages.slice());
  }

  /** @param {number} _depth @param {object} options @param {(value: unknown, options: object) => string} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](_depth, options, inspect) {
    const { type, extractable, algorithm, usages } = this;
    return `CryptoKey ${inspect({ type, extractable, algorithm, usages }, options)}`;
  }

  static {
    isCryptoKey = (value) => typeof value === 'object' && value !== null && #key in value;
    keyOf = (value) => {
      if (!isCryptoKey(value)) throw new TypeError('The key is not a CryptoKey');
      return /** @type {CryptoKey} */ (value).#key;
    };
  }
}

/** @param {Key} key */
const wrapKey = (key) => new CryptoKey(INTERNAL, key);

/** A native handle belongs to one agent, so its key is cloned as DER. @template {{ type: string, material: any }} T @param {T} key */
const packKey = (key) =>
  key.type === 'secret' ? key : { ...key, material: key.material.toDer(key.type === 'private') };

/** @template {{ type: string, material: any }} T @param {T} key */
function unpackKey(key) {
  if (key.type === 'secret') return key;
  const { AsymmetricKey } = require('web/crypto/asymmetric-key');
  return { ...key, material: AsymmetricKey.fromDer(key.material, key.type === 'private') };
}

defineInterface(CryptoKey, {
  clone: {
    module: 'web/crypto/key',
    serialize: (cryptoKey) => packKey(keyOf(cryptoKey)),
    deserialize: (state) => wrapKey(unpackKey(state)),
  },
});

/** @param {string[]} usages @param {string[]} allowed @param {string} name */
function checkUsages(usages, allowed, name) {
  const wrong = usages.find((usage) => !allowed.includes(usage));
  if (wrong) throw domError('SyntaxError', `This ${name} key cannot be used to ${wrong}`);
}

/** @param {Uint8Array} bytes */
const toBase64Url = (bytes) => bytes.toBase64({ alphabet: 'base64url', omitPadding: true });

/** @param {string} text */
const fromBase64Url = (text) => Uint8Array.fromBase64(text, { alphabet: 'base64url' });

/** The bytes of one member of a JSON Web Key. @param {Record<string, any>} jwk @param {string} member */
function jwkBytes(jwk, member) {
  try {
    return fromBase64Url(jwk[member]);
  } catch {
    throw domError('DataError', `The JSON Web Key's "${member}" is missing or is not base64url`);
  }
}

/**
 * @param {Record<string, any>} jwk
 * @param {{ kty: string, use: string, crv?: string, algs?: string[] }} expected
 * @param {boolean} extractable @param {string[]} usages
 */
function checkJwk(jwk, { kty, use, crv, algs }, extractable, usages) {
  const operations = jwk.key_ops ?? usages;
  const fits = {
    kty: jwk.kty === kty,
    crv: crv === undefined || jwk.crv === crv,
    alg: jwk.alg === undefined || algs === undefined || algs.includes(jwk.alg),
    use: jwk.use === undefined || jwk.use === use || usages.length === 0,
    key_ops: usages.every((usage) => operations.includes(usage)) && !(jwk.key_ops?.length > new Set(operations).size),
    ext: jwk.ext !== false || !extractable,
  };
  for (const [member, ok] of Object.entries(fits)) {
    if (!ok) throw domError('DataError', `The JSON Web Key's "${member}" does not fit the requested key`);
  }
}

module.exports = {
  CryptoKey,
  USAGES,
  isCryptoKey,
  keyOf,
  wrapKey,
  packKey,
  unpackKey,
  domError,
  checkUsages,
  checkJwk,
  jwkBytes,
  toBase64Url,
  fromBase64Url,
};
