// Hashes and ciphers are streams, but most are never used as one.

const { Transform } = require('node/internal/stream/duplex');

const OPTIONS = Symbol('stream options');

/** A Transform whose stream half is set up only if it is touched. */
class LazyTransform {
  /** @param {object} [options] */
  constructor(options) {
    this[OPTIONS] = options;
  }
}
Object.setPrototypeOf(LazyTransform.prototype, Transform.prototype);

for (const side of ['_readableState', '_writableState']) {
  Object.defineProperty(LazyTransform.prototype, side, {
    configurable: true,
    get() {
      if (!(OPTIONS in this)) return undefined;
      Transform.call(this, this[OPTIONS]);
      return this[side];
    },
    set(value) {
      Object.defineProperty(this, side, { value, writable: true, enumerable: true, configurable: true });
    },
  });
}

module.exports = { LazyTransform };
