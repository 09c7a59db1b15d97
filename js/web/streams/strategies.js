// Queuing strategies, and the reading of the dictionaries that the stream constructors take.

const { defineInterface, isObject, toCallback, toDictionary } = require('base/idl');

// Each is a method named `size`, so it cannot be constructed.
const { size: sizeInBytes } = { size: (/** @type {ArrayBufferView} */ chunk) => chunk.byteLength };
const { size: sizeOfOne } = { size: () => 1 };

/** @param {unknown} init */
function requiredMark(init) {
  const { highWaterMark } = toDictionary(init, 'The argument');
  if (highWaterMark === undefined) throw new TypeError('A queuing strategy needs a highWaterMark');
  return +highWaterMark;
}

class ByteLengthQueuingStrategy {
  #highWaterMark;
  #size = sizeInBytes;

  /** @param {unknown} init */
  constructor(init) {
    this.#highWaterMark = requiredMark(init);
  }

  get highWaterMark() {
    return this.#highWaterMark;
  }

  get size() {
    return this.#size;
  }
}

class CountQueuingStrategy {
  #highWaterMark;
  #size = sizeOfOne;

  /** @param {unknown} init */
  constructor(init) {
    this.#highWaterMark = requiredMark(init);
  }

  get highWaterMark() {
    return this.#highWaterMark;
  }

  get size() {
    return this.#size;
  }
}

defineInterface(ByteLengthQueuingStrategy);
defineInterface(CountQueuingStrategy);

/** @param {unknown} value @param {string} what */
const optionalCallback = (value, what) => (value === undefined ? undefined : toCallback(value, what));

/** An underlying source, sink or transformer. @param {unknown} value @param {string} what */
function toUnderlying(value, what) {
  if (value !== undefined && !isObject(value)) throw new TypeError(`${what} is not an object`);
  return toDictionary(value, what);
}

/** @typedef {{ highWaterMark: number | undefined, size: ((chunk: unknown) => number) | undefined }} Strategy */

/** @param {unknown} value @returns {Strategy} */
function toStrategy(value) {
  const members = toDictionary(value, 'The strategy');
  const mark = members.highWaterMark;
  return { highWaterMark: mark === undefined ? mark : +mark, size: optionalCallback(members.size, 'strategy.size') };
}

/** @param {Strategy} strategy @param {number} fallback */
function markOf({ highWaterMark }, fallback) {
  if (highWaterMark === undefined) return fallback;
  if (!(highWaterMark >= 0)) throw new RangeError(`highWaterMark must be 0 or more, not ${highWaterMark}`);
  return highWaterMark;
}

module.exports = {
  ByteLengthQueuingStrategy,
  CountQueuingStrategy,
  optionalCallback,
  toUnderlying,
  toStrategy,
  markOf,
};
