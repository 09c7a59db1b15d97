// One of OpenSSL's keys, and its raw forms. CryptoKey and KeyObject both hold these, and know if it is private.

const { nodeError } = require('base/errors');

const native = binding('openssl');

const OKP_TYPES = ['ed25519', 'ed448', 'x25519', 'x448'];
const SLH_DSA_TYPES = ['sha2', 'shake'].flatMap((hash) =>
  ['128f', '128s', '192f', '192s', '256f', '256s'].map((size) => `slh-dsa-${hash}-${size}`),
);
const SEEDED_TYPES = ['ml-dsa-44', 'ml-dsa-65', 'ml-dsa-87', 'ml-kem-512', 'ml-kem-768', 'ml-kem-1024'];
const POST_QUANTUM_TYPES = [...SEEDED_TYPES, ...SLH_DSA_TYPES];
/** The types whose keys are strings of bytes, and need no parameters. */
const PLAIN_TYPES = [...OKP_TYPES, ...POST_QUANTUM_TYPES];

/** OpenSSL's name for each part. @type {Record<string, string>} */
const RAW_PARTS = { public: 'pub', private: 'priv', seed: 'seed' };

/** @type {Map<string, { name: string, width: number }>} */
const curves = new Map();

/** OpenSSL's name for it, and the length of its scalars. Throws if it is unknown. @param {string} given */
const findCurve = (given) =>
  curves.getOrInsertComputed(given, () => {
    const [name, width] = native.findCurve(given);
    return { name, width };
  });

/** Which raw part holds a private key of this type. @param {string} type */
const secretPartOf = (type) => (SEEDED_TYPES.includes(type) ? 'seed' : 'private');

/** @param {string} type @param {string} part */
function checkRawPart(type, part) {
  if ((type === 'ec' || PLAIN_TYPES.includes(type)) && (part === 'public' || part === secretPartOf(type))) return;
  throw nodeError(Error, 'ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS', `A key of type ${type} has no raw-${part} format`);
}

class AsymmetricKey {
  /** @type {string | undefined} */
  #type;
  /** @type {string | undefined} */
  #curve;

  /** @param {Resource} handle */
  constructor(handle) {
    this.handle = handle;
  }

  /** As Node names it. */
  get type() {
    return (this.#type ??= (native.keyType(this.handle) ?? '').toLowerCase().replace('dhx', 'dh'));
  }

  /** Of an EC key, by OpenSSL's name. */
  get curve() {
    return (this.#curve ??= this.text('group') ?? '');
  }

  /** The length of each half of a DSA or ECDSA signature. */
  get signatureWidth() {
    if (this.type === 'dsa') return this.number('q')?.length;
    if (this.type !== 'ec') return undefined;
    return this.curve ? findCurve(this.curve).width : this.number('order')?.length;
  }

  /** @param {string} name */
  text(name) {
    return native.keyParameter(this.handle, 'text', name);
  }

  /** @param {string} name */
  integer(name) {
    return native.keyParameter(this.handle, 'integer', name);
  }

  /** Big-endian. @param {string} name @param {number} [width] */
  number(name, width) {
    return native.keyParameter(this.handle, 'number', name, width);
  }

  /** As pkcs8 or spki. @param {boolean} isPrivate */
  toDer(isPrivate) {
    return native.encodeKey(this.handle, isPrivate ? 'pkcs8' : 'spki', isPrivate, false);
  }

  /** @param {Uint8Array} der @param {boolean} isPrivate */
  static fromDer(der, isPrivate) {
    return new AsymmetricKey(native.decodeKey(der, isPrivate ? 'pkcs8' : 'spki', isPrivate));
  }

  /** @param {string} part public, private or seed @param {string} [form] of an EC point */
  toRaw(part, form = 'uncompressed') {
    checkRawPart(this.type, part);
    const isEc = this.type === 'ec';
    let bytes =
      isEc && part === 'private'
        ? this.number('priv', this.signatureWidth)
        : native.keyParameter(this.handle, 'octets', RAW_PARTS[part]);
    if (bytes && isEc && part === 'public') bytes = native.convertPoint(this.curve, bytes, form);
    if (bytes) return bytes;
    throw nodeError(Error, 'ERR_CRYPTO_OPERATION_FAILED', `key does not have an available ${part}`);
  }

  /**
   * Undefined if the bytes are no such key.
   * @param {string} type @param {string} part @param {Uint8Array} bytes @param {string} [curve]
   */
  static fromRaw(type, part, bytes, curve = '') {
    checkRawPart(type, part);
    if (type !== 'ec') return AsymmetricKey.build(type, part !== 'public', { [RAW_PARTS[part]]: bytes });
    const { name: group, width } = findCurve(curve);
    if (part === 'public') {
      const pub = native.convertPoint(group, bytes, 'uncompressed');
      return pub && AsymmetricKey.build(type, false, { group, pub });
    }
    const pub = bytes.length === width ? native.publicPoint(group, bytes) : undefined;
    return pub && AsymmetricKey.build(type, true, { group, pub, priv: [bytes] });
  }

  /** Undefined if OpenSSL refuses. @param {string} type @param {boolean} isPrivate @param {OpenSslParams} params */
  static build(type, isPrivate, params) {
    if (Object.values(params).some((value) => value instanceof Uint8Array && value.length === 0)) return undefined;
    try {
      return new AsymmetricKey(native.buildKey(type, isPrivate, params));
    } catch (error) {
      if (error instanceof RangeError) throw error; // out of memory
      return undefined;
    }
  }
}

module.exports = { AsymmetricKey, PLAIN_TYPES, POST_QUANTUM_TYPES, findCurve, secretPartOf };
