// createCipheriv, createDecipheriv and getCipherInfo.

const { Buffer } = require('node/buffer');
const { nodeError, invalidType, invalidValue, checkType, checkInteger, checkObject } = require('base/errors');
const { findCipher } = require('web/crypto/ciphers');
const { textOrBytes, toInput, secretOf, asBuffer, callable } = require('node/internal/crypto/inputs');
const { LazyTransform } = require('node/internal/crypto/lazy-stream');
const { encodingOf } = require('node/internal/encodings');

const native = binding('openssl');

/** @typedef {import('web/crypto/ciphers').Cipher} Cipher */
/** @typedef {{ authTagLength?: number, plaintextLength?: number, encoding?: string }} Options */

const FULL_TAG = 16;
const NO_BYTES = new Uint8Array();

/** @param {string} name */
function cipherNamed(name) {
  const cipher = findCipher(name);
  if (!cipher) throw nodeError(Error, 'ERR_CRYPTO_UNKNOWN_CIPHER', 'Unknown cipher');
  return cipher;
}

/** @param {any} options @param {string} name @returns {number | undefined} */
function lengthOption(options, name) {
  const value = options?.[name] ?? undefined;
  if (value !== undefined && !(typeof value === 'number' && value >>> 0 === value))
    throw invalidValue(`options.${name}`, value);
  return value;
}

/** @param {string} mode @param {number} length */
function isTagLength(mode, length) {
  if (mode === 'gcm') return length === 4 || length === 8 || (length >= 12 && length <= FULL_TAG);
  return length <= FULL_TAG && (mode === 'ccm' ? length >= 4 && length % 2 === 0 : length >= 1);
}

/** @param {number} length */
const badTagLength = (length) =>
  nodeError(TypeError, 'ERR_CRYPTO_INVALID_AUTH_TAG', `Invalid authentication tag length: ${length}`);
/** @param {string} operation */
const invalidState = (operation) =>
  nodeError(Error, 'ERR_CRYPTO_INVALID_STATE', `Invalid state for operation ${operation}`);
const notAuthentic = () => new Error('Unsupported state or unable to authenticate data');

/** One message, on its way through a cipher. */
class Session {
  /** Until the message ends. @type {Resource | undefined} */
  #running;
  #cipher;
  #encrypts;
  /** 0 if the cipher has no tag. */
  #tagLength = 0;
  #longest = Infinity;
  #hasData = false;
  /** CCM checks the tag with the data, but the verdict is kept for the end. */
  #isForged = false;
  /** The one that was computed, or the one to check. @type {Uint8Array | undefined} */
  #tag;
  /** @type {any} */
  #decoder;

  /** @param {boolean} encrypts @param {string} name @param {unknown} key @param {unknown} iv @param {Options} [options] */
  constructor(encrypts, name, key, iv, options) {
    checkType(name, 'string', 'cipher');
    const [secret, nonce] = [secretOf(key, 'key', options?.encoding), iv === null ? NO_BYTES : textOrBytes(iv, 'iv')];
    const tagLength = lengthOption(options, 'authTagLength');
    const { handle, mode, isAuthenticated } = (this.#cipher = cipherNamed(name));
    if (isAuthenticated) {
      if (tagLength === undefined && nonce.length > 0 && (mode === 'ccm' || mode === 'ocb'))
        throw nodeError(TypeError, 'ERR_CRYPTO_INVALID_AUTH_TAG', `authTagLength required for ${name}`);
      this.#tagLength = tagLength ?? FULL_TAG;
      if (!isTagLength(mode, this.#tagLength)) throw badTagLength(this.#tagLength);
      if (mode === 'ccm') this.#longest = 2 ** (8 * (15 - nonce.length)) - 1;
    }
    this.#encrypts = encrypts;
    this.#running = native.startCipher(handle, encrypts, secret, nonce, this.#tagLength);
  }

  /** @param {string} operation */
  running(operation) {
    if (!this.#running) throw invalidState(operation);
    return this.#running;
  }

  /** @param {number} length */
  #checkLength(length) {
    if (length > this.#longest) throw nodeError(RangeError, 'ERR_CRYPTO_INVALID_MESSAGELEN', 'Invalid message length');
  }

  /** @param {Uint8Array} data @param {number | undefined} messageLength */
  addData(data, messageLength) {
    if (this.#tagLength === 0 || this.#hasData) throw invalidState('setAAD');
    const isCcm = this.#cipher.mode === 'ccm';
    if (isCcm && messageLength === undefined)
      throw nodeError(TypeError, 'ERR_MISSING_ARGS', 'options.plaintextLength required for CCM mode with AAD');
    this.#checkLength(messageLength ?? 0);
    native.addCipherData(this.running('setAAD'), data, isCcm ? messageLength : undefined);
  }

  /** @param {ArrayBufferView} data */
  update(data) {
    if (!this.#running) throw new Error('Trying to add data in unsupported state');
    this.#checkLength(data.byteLength);
    this.#hasData = true;
    try {
      return native.updateCipher(this.#running, data);
    } catch (error) {
      if (this.#encrypts || this.#cipher.mode !== 'ccm') throw error;
      this.#isForged = true;
      return new Uint8Array();
    }
  }

  finish() {
    // CCM makes or checks its tag only when it is given data.
    if (this.#running && !this.#hasData && this.#cipher.mode === 'ccm') this.update(NO_BYTES);
    const running = this.running('final');
    this.#running = undefined;
    if (this.#tagLength === 0) return native.finishCipher(running, 0);
    if (this.#encrypts) {
      const end = native.finishCipher(running, this.#tagLength);
      this.#tag = end.slice(-this.#tagLength);
      return end.slice(0, -this.#tagLength);
    }
    if (!this.#tag || this.#isForged) throw notAuthentic();
    try {
      return native.finishCipher(running, 0);
    } catch {
      throw notAuthentic();
    }
  }

  getTag() {
    if (!this.#tag) throw invalidState('getAuthTag');
    return asBuffer(this.#tag.slice());
  }

  /** @param {Uint8Array} tag */
  setTag(tag) {
    if (this.#tagLength === 0 || this.#tag) throw invalidState('setAuthTag');
    if (tag.length !== this.#tagLength) throw badTagLength(tag.length);
    native.setCipherTag(this.running('setAuthTag'), tag);
    this.#tag = tag;
  }

  /** A character may span two calls. @param {Uint8Array} bytes @param {string | undefined} encoding @param {boolean} isLast */
  output(bytes, encoding, isLast) {
    if (!encoding || encoding === 'buffer') return asBuffer(bytes);
    const decoder = (this.#decoder ??= new (require('node/string_decoder').StringDecoder)(encoding));
    if (encodingOf(encoding) !== encodingOf(decoder.encoding))
      throw invalidValue('outputEncoding', encoding, `cannot be changed from '${decoder.encoding}'`);
    return isLast ? decoder.end(asBuffer(bytes)) : decoder.write(asBuffer(bytes));
  }
}

const SESSION = Symbol('session');

class Cipherer extends LazyTransform {
  /** @param {Session} session @param {Options} [options] */
  constructor(session, options) {
    super(options);
    this[SESSION] = session;
  }

  /** @param {unknown} data @param {string} [inputEncoding] @param {string} [outputEncoding] */
  update(data, inputEncoding, outputEncoding) {
    const input = toInput(data, inputEncoding);
    return this[SESSION].output(
      this[SESSION].update(typeof input === 'string' ? Buffer.from(input) : input),
      outputEncoding,
      false,
    );
  }

  /** @param {string} [outputEncoding] */
  final(outputEncoding) {
    return this[SESSION].output(this[SESSION].finish(), outputEncoding, true);
  }

  /** @param {unknown} [isOn] */
  setAutoPadding(isOn = true) {
    native.setCipherPadding(this[SESSION].running('setAutoPadding'), Boolean(isOn));
    return this;
  }

  /** @param {unknown} data @param {Options} [options] */
  setAAD(data, options) {
    this[SESSION].addData(textOrBytes(data, 'aadbuf', options?.encoding), lengthOption(options, 'plaintextLength'));
    return this;
  }

  /** @param {unknown} chunk @param {string} encoding @param {(error: unknown, data?: unknown) => void} done */
  _transform(chunk, encoding, done) {
    settle(done, () => this.update(chunk, encoding));
  }

  /** @param {(error: unknown, data?: unknown) => void} done */
  _flush(done) {
    settle(done, () => this.final());
  }
}

/** @param {(error: unknown, data?: unknown) => void} done @param {() => unknown} step */
function settle(done, step) {
  let data;
  try {
    data = step();
  } catch (error) {
    return done(error);
  }
  done(null, data);
}

class Cipheriv extends Cipherer {
  /** @param {string} cipher @param {unknown} key @param {unknown} iv @param {Options} [options] */
  constructor(cipher, key, iv, options) {
    super(new Session(true, cipher, key, iv, options), options);
  }

  getAuthTag() {
    return this[SESSION].getTag();
  }
}

class Decipheriv extends Cipherer {
  /** @param {string} cipher @param {unknown} key @param {unknown} iv @param {Options} [options] */
  constructor(cipher, key, iv, options) {
    super(new Session(false, cipher, key, iv, options), options);
  }

  /** @param {unknown} tag @param {string} [encoding] */
  setAuthTag(tag, encoding) {
    this[SESSION].setTag(textOrBytes(tag, 'buffer', encoding));
    return this;
  }
}

/** @param {Cipher} cipher @param {number} keyLength @param {number} ivLength */
function takesLengths(cipher, keyLength, ivLength) {
  if (keyLength !== cipher.keyLength || ivLength < 0 || ivLength > 1024) return false;
  try {
    const [key, iv] = [keyLength, ivLength].map((length) => Uint8Array.from({ length }, (_, index) => index));
    return Boolean(native.startCipher(cipher.handle, true, key, iv, FULL_TAG));
  } catch {
    return false;
  }
}

/** @param {string | number} nameOrNid @param {{ keyLength?: number, ivLength?: number }} [options] */
function getCipherInfo(nameOrNid, options = {}) {
  if (typeof nameOrNid !== 'string' && typeof nameOrNid !== 'number')
    throw invalidType('nameOrNid', 'of type string or number', nameOrNid);
  checkObject(options);
  if (options.keyLength !== undefined) checkInteger(options.keyLength, 'options.keyLength');
  if (options.ivLength !== undefined) checkInteger(options.ivLength, 'options.ivLength');
  const cipher = findCipher(nameOrNid);
  if (!cipher) return undefined;
  const { name, nid, mode, blockSize } = cipher;
  const { keyLength = cipher.keyLength, ivLength = cipher.ivLength } = options;
  if ((keyLength !== cipher.keyLength || ivLength !== cipher.ivLength) && !takesLengths(cipher, keyLength, ivLength))
    return undefined;
  return { mode, name, nid, ...(mode !== 'stream' && { blockSize }), ...(ivLength > 0 && { ivLength }), keyLength };
}

module.exports = {
  Cipheriv: callable(Cipheriv),
  Decipheriv: callable(Decipheriv),
  /** @type {(...args: ConstructorParameters<typeof Cipheriv>) => Cipheriv} */
  createCipheriv: (cipher, key, iv, options) => new Cipheriv(cipher, key, iv, options),
  /** @type {(...args: ConstructorParameters<typeof Decipheriv>) => Decipheriv} */
  createDecipheriv: (cipher, key, iv, options) => new Decipheriv(cipher, key, iv, options),
  getCipherInfo,
  cipherNamed,
};
