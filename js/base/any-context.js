// `instanceof` for the built-in classes, where the value may come from a node:vm context.

/** @param {unknown} value @param {string} name of a kind of value */
const isForeign = (value, name) =>
  typeof value === 'object' && !(value instanceof Object) && require('base/kinds').kindOf(value) === name;

module.exports = {
  /** @param {unknown} value @returns {value is ArrayBuffer} */
  isArrayBuffer: (value) => value instanceof ArrayBuffer || isForeign(value, 'ArrayBuffer'),
  /** @param {unknown} value @returns {value is SharedArrayBuffer} */
  isSharedArrayBuffer: (value) => value instanceof SharedArrayBuffer || isForeign(value, 'SharedArrayBuffer'),
  /** @param {unknown} value @returns {value is Uint8Array} */
  isUint8Array: (value) =>
    value instanceof Uint8Array ||
    (isForeign(value, 'TypedArray') && Reflect.get(Object(value), Symbol.toStringTag) === 'Uint8Array'),
  /** @param {unknown} value @returns {value is RegExp} */
  isRegExp: (value) => value instanceof RegExp || isForeign(value, 'RegExp'),
  /** @param {unknown} value @returns {value is Date} */
  isDate: (value) => value instanceof Date || isForeign(value, 'Date'),
  /** @param {unknown} value @returns {value is Error} */
  isError: (value) => value instanceof Error || isForeign(value, 'Error'),
};
