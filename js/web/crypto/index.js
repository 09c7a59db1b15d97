// The `crypto` global: https://w3c.github.io/webcrypto/. `subtle` loads when it is first used.

const { defineInterface, requireArguments, checkInternal, INTERNAL } = require('core/interface');

const native = binding('crypto');

const MAX_RANDOM_BYTES = 65536;
const UUID_LENGTH = 36;

/** A batch of UUIDs, of which those before `uuidsEnd` are unused. */
let uuids = '';
let uuidsEnd = 0;

/** @param {unknown} receiver */
function check(receiver) {
  if (receiver === crypto) return;
  throw Object.assign(new TypeError('Illegal invocation: expected the crypto object'), { code: 'ERR_INVALID_THIS' });
}

class Crypto {
  /** @param {unknown} [key] */
  constructor(key = undefined) {
    checkInternal(key);
  }

  get subtle() {
    check(this);
    return require('web/crypto/subtle').subtle;
  }

  /** @template T @param {T} array */
  getRandomValues(array) {
    check(this);
    requireArguments(arguments.length, 1, 'Crypto.getRandomValues');
    const isView = ArrayBuffer.isView(array);
    const isFloat = array instanceof Float64Array || array instanceof Float32Array || array instanceof Float16Array;
    if (!isView || isFloat || array instanceof DataView) {
      const message = 'getRandomValues needs a typed array of integers';
      throw isView
        ? new (require('base/dom-exception').DOMException)(message, 'TypeMismatchError')
        : new TypeError(message);
    }
    if (array.byteLength > MAX_RANDOM_BYTES) {
      const { QuotaExceededError } = require('base/dom-exception');
      throw new QuotaExceededError(`getRandomValues fills at most ${MAX_RANDOM_BYTES} bytes, not ${array.byteLength}`);
    }
    native.fillRandom(array);
    return array;
  }

  randomUUID() {
    check(this);
    if (uuidsEnd === 0) uuidsEnd = (uuids = native.randomUuids()).length;
    uuidsEnd -= UUID_LENGTH;
    return uuids.slice(uuidsEnd, uuidsEnd + UUID_LENGTH);
  }
}
defineInterface(Crypto);

const crypto = new Crypto(INTERNAL);

module.exports = {
  Crypto,
  crypto,
  get CryptoKey() {
    return require('web/crypto/key').CryptoKey;
  },
  get SubtleCrypto() {
    return require('web/crypto/subtle').SubtleCrypto;
  },
};
