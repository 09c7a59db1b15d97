const { callFunction, defineProperty } = require('core/intrinsics');

/**
 * An enumerable property that is computed when first read, and is an ordinary one from then on.
 * @param {object} object @param {PropertyKey} key @param {() => unknown} compute
 */
function lazyProperty(object, key, compute) {
  /** @this {object} @param {unknown} value */
  function set(value) {
    defineProperty(this, key, { value, writable: true, enumerable: true, configurable: true });
  }
  function get() {
    const value = compute();
    callFunction(set, object, value);
    return value;
  }
  defineProperty(object, key, { get, set, enumerable: true, configurable: true });
}

module.exports = { lazyProperty };
