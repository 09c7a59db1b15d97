// k6/crypto.

const { toArrayBuffer, toBase64, toBuffer } = require('heddle/k6/binary');
const { Buffer } = require('node/buffer');

const native = binding('crypto');

const ALGORITHMS = ['md4', 'md5', 'sha1', 'sha256', 'sha384', 'sha512', 'sha512_224', 'sha512_256', 'ripemd160'];
const MD4_BLOCK = 64;
const scratch = Buffer.alloc(64);

/** @param {any} digest @param {unknown} encoding */
function encode(digest, encoding) {
  if (encoding === 'hex' || encoding === 'base64') return digest.toString(encoding);
  if (encoding === 'base64url' || encoding === 'base64rawurl') return toBase64(digest, true, encoding === 'base64url');
  if (encoding === 'binary') return toArrayBuffer(digest);
  throw new Error(`invalid output encoding: ${encoding ?? ''}`);
}

/** @param {unknown} value */
const toInput = (value) => (typeof value === 'string' ? value : toBuffer(value));

/** Its place among the native hashes, or -1 for MD4. @param {any} algorithm */
function hashOf(algorithm) {
  if (!ALGORITHMS.includes(algorithm)) throw new Error(`invalid algorithm: ${algorithm}`);
  return native.hashes.indexOf(algorithm.replace('_', '-'));
}

/** With a key it is an HMAC, by RFC 2104. @param {Uint8Array | undefined} key @param {Uint8Array[]} parts @returns {any} */
function md4(key, parts) {
  if (key === undefined) return toBuffer(binding('load').md4(Buffer.concat(parts)));
  const block = new Uint8Array(MD4_BLOCK);
  block.set(key.length > MD4_BLOCK ? md4(undefined, [key]) : key);
  const inner = md4(undefined, [block.map((byte) => byte ^ 0x36), ...parts]);
  return md4(undefined, [block.map((byte) => byte ^ 0x5c), inner]);
}

/** @param {number} hash @param {any} key @param {unknown} input @param {unknown} encoding */
function digestOf(hash, key, input, encoding) {
  if (hash < 0) return encode(md4(key, [toBuffer(input)]), encoding);
  return encode(scratch.subarray(0, native.digest(hash, key, toInput(input), scratch)), encoding);
}

class Hasher {
  /** @type {Resource | undefined} */
  #running;
  /** These two are for MD4, which is worked out at the end. @type {Uint8Array[]} */
  #parts = [];
  /** @type {Uint8Array | undefined} */
  #key;

  /** @param {number} hash @param {Uint8Array} [key] */
  constructor(hash, key) {
    if (hash >= 0) this.#running = native.startHash(hash, key);
    else this.#key = key && new Uint8Array(key);
  }

  /** @param {unknown} input */
  update(input) {
    if (this.#running === undefined) this.#parts.push(new Uint8Array(toBuffer(input)));
    else native.updateHash(this.#running, toInput(input));
  }

  /** More may be added afterwards. @param {unknown} encoding */
  digest(encoding) {
    if (this.#running === undefined) return encode(md4(this.#key, this.#parts), encoding);
    return encode(scratch.subarray(0, native.finishHash(native.copyHash(this.#running), scratch)), encoding);
  }
}

/** @param {unknown} size */
function randomBytes(size) {
  if (!(Number(size) >= 1)) throw new RangeError('invalid size');
  const bytes = new Uint8Array(Number(size));
  native.fillRandom(bytes);
  return bytes.buffer;
}

/** @param {string} algorithm */
function oneShot(algorithm) {
  const hash = hashOf(algorithm);
  return (/** @type {unknown} */ input, /** @type {unknown} */ encoding) => digestOf(hash, undefined, input, encoding);
}

module.exports = {
  ...Object.fromEntries(ALGORITHMS.map((algorithm) => [algorithm, oneShot(algorithm)])),
  createHash: (/** @type {unknown} */ algorithm) => new Hasher(hashOf(algorithm)),
  /** @param {unknown} algorithm @param {unknown} secret */
  createHMAC: (algorithm, secret) => new Hasher(hashOf(algorithm), toBuffer(secret)),
  /** @param {unknown} algorithm @param {unknown} secret @param {unknown} input @param {unknown} encoding */
  hmac: (algorithm, secret, input, encoding) => digestOf(hashOf(algorithm), toBuffer(secret), input, encoding),
  hexEncode: (/** @type {unknown} */ input) => toBuffer(input).toString('hex'),
  randomBytes,
};
