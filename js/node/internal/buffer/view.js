// The class that every Buffer really has, and the argument checks that its parts share.

class View extends Uint8Array {
  /** @param {any} [source] @param {number} [offset] @param {number} [length] */
  // Spelled out because the default constructor spreads its arguments, which is slower.
  // oxlint-disable-next-line no-useless-constructor
  constructor(source, offset, length) {
    super(source, offset, length);
  }
}

const errors = () => require('base/errors');

/** @param {unknown} value @returns {value is Uint8Array} */
const isBytes = (value) =>
  ArrayBuffer.isView(value) && /** @type {Uint8Array} */ (value)[Symbol.toStringTag] === 'Uint8Array';

/** @param {unknown} value @param {string} name @returns {asserts value is Uint8Array} */
function checkBytes(value, name) {
  if (!isBytes(value)) throw errors().invalidType(name, 'an instance of Buffer or Uint8Array', value);
}

/** @param {any} value @param {string} name */
function checkIndex(value, name, max = Number.MAX_SAFE_INTEGER) {
  if (!Number.isInteger(value) || value < 0 || value > max) errors().checkInteger(value, name, 0, max);
}

/** @param {string} [name] */
function outOfBounds(name) {
  const message = name ? `"${name}" is outside of buffer bounds` : 'Attempt to access memory outside buffer bounds';
  return errors().nodeError(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', message);
}

/** Up to this many bytes a loop beats making a view of them. */
const SHORT_COPY = 48;

/**
 * The ranges may overlap.
 * @param {Uint8Array} source @param {number} start @param {number} count @param {Uint8Array} target @param {number} at
 */
function copyBytes(source, start, count, target, at) {
  if (count <= 0) return;
  if (count === source.length) target.set(source, at);
  else if (count > SHORT_COPY || source.buffer === target.buffer) {
    target.set(new Uint8Array(source.buffer, source.byteOffset + start, count), at);
  } else for (let i = 0; i < count; i++) target[at + i] = source[start + i];
}

module.exports = { View, errors, isBytes, checkBytes, checkIndex, outOfBounds, copyBytes };
