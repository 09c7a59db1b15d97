// Web IDL's argument checks and conversions: https://webidl.spec.whatwg.org/#js-type-mapping
// Brand checks need nothing here: every interface keeps its state in #private fields.

const { defineInterface, requireArguments, checkInternal, INTERNAL } = require('core/interface');
const { callFunction, toWellFormed } = require('core/intrinsics');

/** @param {unknown} value @returns {value is object} */
const isObject = (value) => (typeof value === 'object' && value !== null) || typeof value === 'function';

/** @param {unknown} value */
const toDOMString = (value) => `${value}`;

/** @param {unknown} value */
const toUSVString = (value) => toWellFormed(`${value}`);

/** @param {any} value @param {string} what */
function toDouble(value, what) {
  const number = +value;
  if (!Number.isFinite(number)) throw new TypeError(`${what} is not a finite number`);
  return number;
}

/** An unsigned integer with [EnforceRange]. @param {unknown} value @param {string} what */
function toEnforcedInteger(value, what, max = Number.MAX_SAFE_INTEGER) {
  const integer = Math.trunc(toDouble(value, what)) + 0;
  if (integer < 0 || integer > max) throw new TypeError(`${what} is outside the range 0 to ${max}`);
  return integer;
}

/**
 * @template {string} T
 * @param {unknown} value @param {readonly T[]} choices @param {string} what
 */
function toEnum(value, choices, what) {
  const choice = /** @type {T} */ (`${value}`);
  for (let i = 0; i < choices.length; i++) if (choices[i] === choice) return choice;
  throw new TypeError(`${what} must be one of ${choices.join(', ')}, not "${choice}"`);
}

const NO_MEMBERS = { __proto__: null };

/** Read its members once each, in alphabetical order. @param {unknown} value @param {string} what @returns {any} */
function toDictionary(value, what) {
  if (value == null) return NO_MEMBERS;
  if (!isObject(value)) throw new TypeError(`${what} is not an object`);
  return value;
}

/**
 * @template T
 * @param {any} value @param {(item: any) => T} convert @param {string} what
 */
function toSequence(value, convert, what) {
  const iterate = isObject(value) ? /** @type {any} */ (value)[Symbol.iterator] : undefined;
  if (typeof iterate !== 'function') throw new TypeError(`${what} is not iterable`);
  const items = [];
  const iterator = callFunction(iterate, value);
  for (let step = iterator.next(); !step.done; step = iterator.next()) items[items.length] = convert(step.value);
  return items;
}

/** @param {unknown} value @param {string} what @returns {(...args: any[]) => any} */
function toCallback(value, what) {
  if (typeof value !== 'function') throw new TypeError(`${what} is not a function`);
  return /** @type {any} */ (value);
}

/** A view of a BufferSource's bytes, not a copy; empty if it is detached. @param {unknown} value @param {string} what */
function toBytes(value, what) {
  if (value instanceof Uint8Array) return value;
  if (ArrayBuffer.isView(value)) {
    return value.buffer.byteLength
      ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
      : new Uint8Array();
  }
  if (require('base/any-context').isArrayBuffer(value) || require('base/any-context').isSharedArrayBuffer(value)) {
    return value.byteLength ? new Uint8Array(value) : new Uint8Array();
  }
  throw new TypeError(`${what} is not an ArrayBuffer or a view of one`);
}

module.exports = {
  defineInterface,
  requireArguments,
  checkInternal,
  INTERNAL,
  isObject,
  toDOMString,
  toUSVString,
  toDouble,
  toEnforcedInteger,
  toEnum,
  toDictionary,
  toSequence,
  toCallback,
  toBytes,
};
