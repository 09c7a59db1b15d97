// The random* functions of node:crypto.

const { queueTask, nextTick } = require('core/loop');
const { Buffer } = require('node/buffer');
const { invalidType, outOfRange, checkType, checkInteger } = require('base/errors');
const { bytesOf } = require('node/internal/crypto/inputs');
const { crypto } = require('web/crypto');

const native = binding('crypto');

const MAX_SIZE = 2 ** 31 - 1;
const UUID_LENGTH = 36;
const MAX_RANGE = 2 ** 48 - 1;
/** Up to this many bytes, a trip to the pool costs more than it frees. */
const INLINE_BYTES = 64 * 1024;

/** @template T @typedef {(error: Error | null, result?: T) => void} Callback */

/** @param {any} value @param {string} name @param {number} max */
function toSize(value, name, max) {
  checkType(value, 'number', name);
  if (!(value >= 0 && value <= max)) throw outOfRange(name, `>= 0 && <= ${max}`, value);
  return Math.trunc(value);
}

/**
 * The bytes to fill. Offset and size count elements.
 * @param {any} target
 * @param {unknown} [offset]
 * @param {unknown} [size]
 */
function rangeOf(target, offset = 0, size = undefined) {
  const bytes = bytesOf(target, 'buf');
  const width = target.BYTES_PER_ELEMENT ?? 1;
  const start = toSize(offset, 'offset', bytes.length / width) * width;
  const length =
    size === undefined ? bytes.length - start : toSize(size, 'size', (bytes.length - start) / width) * width;
  return length === bytes.length ? bytes : bytes.subarray(start, start + length);
}

/** @template T @param {Uint8Array} bytes @param {T} result @param {Callback<T>} callback */
function fillThenCall(bytes, result, callback) {
  checkType(callback, 'function', 'callback');
  if (bytes.length <= INLINE_BYTES) {
    native.fillRandom(bytes);
    return void queueTask(() => callback(null, result));
  }
  native.randomJob(bytes.length, (error, random) => {
    if (error) return callback(error);
    if (bytes.length === random.length) bytes.set(random); // else it was detached meanwhile
    callback(null, result);
  });
}

/** @template T @param {T} target @param {number} [offset] @param {number} [size] */
function randomFillSync(target, offset, size) {
  native.fillRandom(rangeOf(target, offset, size));
  return target;
}

/** @param {unknown} target @param {any[]} rest offset and size, both optional, then the callback */
function randomFill(target, ...rest) {
  const callback = rest.pop();
  fillThenCall(rangeOf(target, rest[0], rest[1]), target, callback);
}

/** @param {number} size @param {Callback<Uint8Array>} [callback] */
function randomBytes(size, callback) {
  const bytes = Buffer.allocUnsafeSlow(toSize(size, 'size', MAX_SIZE));
  if (callback !== undefined) return fillThenCall(bytes, bytes, callback);
  native.fillRandom(bytes);
  return bytes;
}

const words = new Uint32Array(128);
let wordsLeft = 0;

function random48() {
  if (wordsLeft === 0) {
    native.fillRandom(words);
    wordsLeft = words.length;
  }
  return (words[--wordsLeft] >>> 16) * 2 ** 32 + words[--wordsLeft];
}

/** @param {any} first @param {any} [second] @param {any} [third] */
function randomInt(first, second, third) {
  const fromZero = second === undefined || typeof second === 'function';
  const [min, max, callback] = fromZero ? [0, first, second] : [first, second, third];
  if (callback !== undefined) checkType(callback, 'function', 'callback');
  if (!Number.isSafeInteger(min)) throw invalidType('min', 'a safe integer', min);
  if (!Number.isSafeInteger(max)) throw invalidType('max', 'a safe integer', max);
  if (max <= min) throw outOfRange('max', `greater than the value of "min" (${min})`, max);
  const range = max - min;
  checkInteger(range, 'max - min', 1, MAX_RANGE);
  // Draws from the incomplete last round of `range` are thrown away, since they would favour low values.
  const limit = Math.floor(2 ** 48 / range) * range;
  let draw = random48();
  while (draw >= limit) draw = random48();
  const value = min + (draw % range);
  return callback ? void nextTick(callback, undefined, value) : value;
}

/** @param {{ disableEntropyCache?: boolean }} [options] */
function randomUUID(options) {
  if (options !== undefined) checkType(options, 'object', 'options');
  if (options?.disableEntropyCache === undefined) return crypto.randomUUID();
  checkType(options.disableEntropyCache, 'boolean', 'options.disableEntropyCache');
  if (options.disableEntropyCache) return native.randomUuids().slice(0, UUID_LENGTH);
  return crypto.randomUUID();
}

/** @param {object} [options] */
function randomUUIDv7(options) {
  const time = Date.now().toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID(options).slice(15)}`;
}

module.exports = { randomBytes, randomFill, randomFillSync, randomInt, randomUUID, randomUUIDv7 };
