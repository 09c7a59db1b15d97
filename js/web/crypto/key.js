// CryptoKey, and the checks that keys of every algorithm go through.

const { defineInterface, checkInternal, INTERNAL } = require('core/interface');

/**
 * @typedef {object} Key
 * @property {'secret' | 'public' | 'private'} type
 * @property {{ name: string, hash?: { name: string }, length?: number, namedCurve?: string }} algorithm
 * @property {boolean} extractable
 * @property {string[]} usages
 * @property {Uint8Array} material the secret bytes; of a public key, its point
 * @property {Uint8Array} [point] the public half of a pair
 */

const USAGES = ['encrypt', 'decrypt', 'sign', 'verify', 'deriveKey', 'deriveBits', 'wrapKey', 'unwrapKey'];

/** @param {string} name @param {string} message */
const domError = (name, message) => new (require('base/dom-exception').DOMException)(message, name);

/** @type {(value: unknown) => Key} */
let keyOf;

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
    const { algorithm } = this.#key;
    return (this.#shownAlgorithm ??= { ...algorithm, ...(algorithm.hash && { hash: { ...algorithm.hash } }) });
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
    keyOf = (value) => {
      if (typeof value !== 'object' || value === null || !(#key in value))
        throw new TypeError('The key is not a CryptoKey');
      return value.#key;
    };
  }
}

/** @param {Key} key */
const wrapKey = (key) => new CryptoKey(INTERNAL, key);

defineInterface(CryptoKey, { clone: { module: 'web/crypto/key', serialize: keyOf, deserialize: wrapKey } });

/** @param {string[]} usages @param {string[]} allowed @param {string} name */
function checkUsages(usages, allowed, name) {
  const wrong = usages.find((usage) => !allowed.includes(usage));
  if (wrong) throw domError('SyntaxError', `This ${name} key cannot be used to ${wrong}`);
}

/** @param {Uint8Array} bytes */
const toBase64Url = (bytes) => bytes.toBase64({ alphabet: 'base64url', omitPadding: true });

/** The bytes of one member of a JSON Web Key. @param {Record<string, any>} jwk @param {string} member */
function jwkBytes(jwk, member) {
  try {
    return Uint8Array.fromBase64(jwk[member], { alphabet: 'base64url' });
  } catch {
    throw domError('DataError', `The JSON Web Key's "${member}" is missing or is not base64url`);
  }
}

/**
 * @param {Record<string, any>} jwk
 * @param {{ kty: string, use: string, crv?: string, algs: string[] }} expected
 * @param {boolean} extractable @param {string[]} usages
 */
function checkJwk(jwk, { kty, use, crv, algs }, extractable, usages) {
  const operations = jwk.key_ops ?? usages;
  const fits = {
    kty: jwk.kty === kty,
    crv: crv === undefined || jwk.crv === crv,
    alg: jwk.alg === undefined || algs.includes(jwk.alg),
    use: jwk.use === undefined || jwk.use === use || usages.length === 0,
    key_ops: usages.every((usage) => operations.includes(usage)) && !(jwk.key_ops?.length > new Set(operations).size),
    ext: jwk.ext !== false || !extractable,
  };
  for (const [member, ok] of Object.entries(fits)) {
    if (!ok) throw domError('DataError', `The JSON Web Key's "${member}" does not fit the requested key`);
  }
}

module.exports = { CryptoKey, USAGES, keyOf, wrapKey, domError, checkUsages, checkJwk, jwkBytes, toBase64Url };
