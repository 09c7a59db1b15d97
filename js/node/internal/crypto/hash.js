// createHash, createHmac and hash.

const { Buffer } = require('node/buffer');
const { nodeError, invalidType, invalidValue } = require('base/errors');
const { hashId, textOrBytes } = require('node/internal/crypto/inputs');
const { UTF8, findEncoding, writeText } = require('node/internal/encodings');
const { Transform } = require('node/internal/stream/duplex');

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
  if (findEncoding(encoding) !== undefined) return scratch.toString(/** @type {string} */ (encoding), 0, length);
  const digest = Buffer.allocUnsafeSlow(length);
  for (let i = 0; i < length; i++) digest[i] = scratch[i];
  return digest;
}

/** @param {unknown} data @param {string} [encoding] @returns {string | ArrayBufferView} */
function toInput(data, encoding) {
  if (ArrayBuffer.isView(data)) return data;
  if (typeof data !== 'string')
    throw invalidType('data', 'of type string or an instance of Buffer, TypedArray, or DataView', data);
  return encoding === 'utf8' || findEncoding(encoding) === undefined ? data : Buffer.from(data, encoding);
}

const finalized = () => nodeError(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');

/** Most hashes get a few short inputs, and are then worked out in a single native call. */
class Computation {
  /** Made once the inputs no longer fit in `gathered`, or another hash needs that. @type {Resource | undefined} */
  #running;
  #key;
  finished = false;

  /** @param {number} id @param {string | Uint8Array} [key] @param {object} [streamOptions] */
  constructor(id, key, streamOptions) {
    this.id = id;
    this.#key = key;
    this.streamOptions = streamOptions;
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

  /** @param {object} [streamOptions] */
  copy(streamOptions) {
    if (this.finished) throw finalized();
    const twin = new Computation(this.id, this.#key, streamOptions);
    twin.#running = native.copyHash(this.#settle());
    return twin;
  }
}

const STATE = Symbol('state');

/** A Transform whose stream half is set up only if it is touched. */
class Digester {
  /** @param {Computation} computation */
  constructor(computation) {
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
Object.setPrototypeOf(Digester.prototype, Transform.prototype);

for (const side of ['_readableState', '_writableState']) {
  Object.defineProperty(Digester.prototype, side, {
    configurable: true,
    get() {
      if (!this[STATE]) return undefined;
      Transform.call(this, this[STATE].streamOptions);
      return this[side];
    },
    set(value) {
      Object.defineProperty(this, side, { value, writable: true, enumerable: true, configurable: true });
    },
  });
}

class Hash extends Digester {
  /** @param {string | Computation} algorithm @param {object} [options] */
  constructor(algorithm, options) {
    super(
      algorithm instanceof Computation
        ? algorithm
        : new Computation(hashId(algorithm, 'algorithm'), undefined, options),
    );
  }

  /** @param {string} [encoding] */
  digest(encoding) {
    const computation = this[STATE];
    if (computation.finished) throw finalized();
    return computation.finish(encoding);
  }

  /** @param {object} [options] */
  copy(options) {
    return new Hash(this[STATE].copy(options));
  }
}

class Hmac extends Digester {
  /** @param {string} algorithm @param {unknown} key @param {{ encoding?: string }} [options] */
  constructor(algorithm, key, options) {
    const isUtf8 = typeof key === 'string' && options?.encoding === undefined;
    const secret = isUtf8 ? key : new Uint8Array(textOrBytes(key, 'key', options?.encoding));
    super(new Computation(hashId(algorithm, 'hmac'), secret, options));
  }

  /** As in Node, a second digest is empty. @param {string} [encoding] */
  digest(encoding) {
    const computation = this[STATE];
    if (computation.finished) return output(0, encoding);
    return computation.finish(encoding);
  }
}

/** @param {string} algorithm @param {unknown} data @param {string | { outputEncoding?: string }} [options] */
function hash(algorithm, data, options) {
  const encoding = (typeof options === 'object' ? options?.outputEncoding : options) ?? 'hex';
  if (encoding !== 'buffer' && findEncoding(encoding) === undefined) throw invalidValue('outputEncoding', encoding);
  return output(native.digest(hashId(algorithm, 'algorithm'), undefined, toInput(data), scratch), encoding);
}

/** @param {string} algorithm @param {object} [options] */
const createHash = (algorithm, options) => new Hash(algorithm, options);

/** @param {string} algorithm @param {unknown} key @param {object} [options] */
const createHmac = (algorithm, key, options) => new Hmac(algorithm, key, options);

module.exports = { Hash, Hmac, hash, createHash, createHmac };
