// createHash, createHmac and hash.

const { Buffer } = require('node/buffer');
const { nodeError, invalidValue, checkType, checkInteger, checkObject } = require('base/errors');
const { HASH_NAMES, hashId, toInput, secretOf, callable } = require('node/internal/crypto/inputs');
const { LazyTransform } = require('node/internal/crypto/lazy-stream');
const { UTF8, findEncoding, writeText } = require('node/internal/encodings');

const native = binding('crypto');
const scratch = Buffer.alloc(64);
/** Short inputs are gathered here, since copying them is cheaper than a native call, let alone a native handle. */
const gathered = Buffer.alloc(4096);
const SHORT_INPUT = 1536;
let gatheredLength = 0;
/** Whose inputs those are. @type {Computation | undefined} */
let gatherer;

/**
 * The digest that is in `scratch`. An unknown encoding gives a Buffer.
 * @param {number} length
 * @param {unknown} encoding
 */
function output(length, encoding) {
  if (typeof encoding === 'object' && encoding !== null) encoding = `${encoding}`;
  if (findEncoding(encoding) !== undefined) return scratch.toString(/** @type {string} */ (encoding), 0, length);
  const digest = Buffer.allocUnsafeSlow(length);
  for (let i = 0; i < length; i++) digest[i] = scratch[i];
  return digest;
}

/**
 * The length that the options ask of SHAKE. Any other hash takes only its own.
 * @param {number} id @param {{ outputLength?: number } | undefined} options
 */
function outputLengthOf(id, options) {
  const length = options?.outputLength;
  if (length === undefined) return undefined;
  checkInteger(length, 'options.outputLength', 0, 2 ** 32 - 1);
  if (HASH_NAMES[id].startsWith('shake')) return length;
  if (length === native.digest(id, undefined, '', scratch)) return undefined;
  const message = `Output length ${length} is invalid for ${HASH_NAMES[id]}, which does not support XOF`;
  throw nodeError(Error, 'ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH', message);
}

const finalized = () => nodeError(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');

/** Most hashes get a few short inputs, and are then worked out in a single native call. */
class Computation {
  /** Made once the inputs no longer fit in `gathered`, or another hash needs that. @type {Resource | undefined} */
  #running;
  #key;
  #outputLength;
  finished = false;

  /** @param {number} id @param {string | Uint8Array} [key] @param {number} [outputLength] */
  constructor(id, key, outputLength) {
    this.id = id;
    this.#key = key;
    this.#outputLength = outputLength;
  }

  /** @param {string | ArrayBufferView} input */
  absorb(input) {
    if (this.finished) throw finalized();
    const isText = typeof input === 'string';
    const most = isText ? input.length * 3 : input.byteLength;
    if (most > SHORT_INPUT || !(isText || (input instanceof Uint8Array && most > 0))) {
      native.updateHash(this.#settle(), input);
      return;
    }
    if (gatherer !== this || gatheredLength + most > gathered.length) {
      if (gatherer !== undefined) gatherer.#settle();
      // oxlint-disable-next-line typescript/no-this-alias
      gatherer = this;
      gatheredLength = 0;
    }
    if (!isText) gathered.set(input, gatheredLength);
    gatheredLength += isText ? writeText(input, gathered, gatheredLength, gathered.length, UTF8) : most;
  }

  /** The native handle, once it has had all the input so far. */
  #settle() {
    const running = (this.#running ??= native.startHash(this.id, this.#key));
    if (gatherer === this) {
      native.updateHash(running, gathered, gatheredLength);
      gatherer = undefined;
    }
    return running;
  }

  /** @param {unknown} [encoding] */
  result(encoding) {
    if (this.#outputLength !== undefined) {
      const digest = Buffer.allocUnsafeSlow(this.#outputLength);
      if (digest.length > 0) native.squeezeHash(this.#settle(), digest);
      return findEncoding(encoding) === undefined ? digest : digest.toString(/** @type {string} */ (encoding));
    }
    if (this.#running) return output(native.finishHash(this.#settle(), scratch), encoding);
    const count = gatherer === this ? gatheredLength : 0;
    return output(native.digest(this.id, this.#key, gathered, scratch, count), encoding);
  }

  /** The result, after which no input is taken. @param {unknown} [encoding] */
  finish(encoding) {
    this.finished = true;
    const digest = this.result(encoding);
    if (gatherer === this) gatherer = undefined;
    return digest;
  }

  /** @param {object} [options] */
  copy(options) {
    if (this.finished) throw finalized();
    const twin = new Computation(this.id, this.#key, outputLengthOf(this.id, options));
    twin.#running = native.copyHash(this.#settle());
    return twin;
  }
}

const STATE = Symbol('state');

class Digester extends LazyTransform {
  /** @param {Computation} computation @param {object} [options] */
  constructor(computation, options) {
    super(options);
    this[STATE] = computation;
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    this[STATE].absorb(toInput(data, encoding));
    return this;
  }

  /** @param {unknown} chunk @param {string} encoding @param {() => void} done */
  _transform(chunk, encoding, done) {
    this.update(chunk, encoding);
    done();
  }

  /** @param {(error: null, digest: unknown) => void} done */
  _flush(done) {
    done(null, this[STATE].result());
  }
}

/** @param {string} algorithm @param {object} [options] */
function startHash(algorithm, options) {
  const id = hashId(algorithm, 'algorithm', 'Digest method not supported');
  return new Computation(id, undefined, outputLengthOf(id, options));
}

class Hash extends Digester {
  /** @param {string | Computation} algorithm @param {object} [options] */
  constructor(algorithm, options) {
    super(algorithm instanceof Computation ? algorithm : startHash(algorithm, options), options);
  }

  /** @param {string} [encoding] */
  digest(encoding) {
    const computation = this[STATE];
    if (computation.finished) throw finalized();
    return computation.finish(encoding);
  }

  /** @param {object} [options] */
  copy(options) {
    return new Hash(this[STATE].copy(options), options);
  }
}

class Hmac extends Digester {
  /** @param {string} algorithm @param {unknown} key @param {{ encoding?: string }} [options] */
  constructor(algorithm, key, options) {
    const id = hashId(algorithm, 'hmac');
    const isUtf8 = typeof key === 'string' && options?.encoding === undefined;
    super(new Computation(id, isUtf8 ? key : new Uint8Array(secretOf(key, 'key', options?.encoding))), options);
  }

  /** As in Node, a second digest is empty. @param {string} [encoding] */
  digest(encoding) {
    const computation = this[STATE];
    if (computation.finished) return output(0, encoding);
    return computation.finish(encoding);
  }
}

/** @param {string} algorithm @param {unknown} data @param {any} [options] an encoding, or outputEncoding and outputLength */
function hash(algorithm, data, options) {
  const hasOptions = options != null && typeof options !== 'string';
  if (hasOptions) checkObject(options);
  const encoding = (hasOptions ? options.outputEncoding : options) ?? 'hex';
  checkType(encoding, 'string', 'outputEncoding');
  if (encoding !== 'buffer' && findEncoding(encoding) === undefined) throw invalidValue('outputEncoding', encoding);
  if (hasOptions && options.outputLength !== undefined)
    return new Hash(algorithm, options).update(data).digest(encoding);
  return output(native.digest(hashId(algorithm, 'algorithm'), undefined, toInput(data), scratch), encoding);
}

/** @param {string} algorithm @param {object} [options] */
const createHash = (algorithm, options) => new Hash(algorithm, options);

/** @param {string} algorithm @param {unknown} key @param {object} [options] */
const createHmac = (algorithm, key, options) => new Hmac(algorithm, key, options);

module.exports = { Hash: callable(Hash), Hmac: callable(Hmac), hash, createHash, createHmac, Computation };
