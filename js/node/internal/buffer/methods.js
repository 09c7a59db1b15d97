// A Buffer's methods, but for those that read and write numbers.

const { UTF8, UTF16, encodingOf, byteLengthOf, writeText } = require('node/internal/encodings');
const { View, errors, isBytes, checkBytes, checkIndex, outOfBounds, copyBytes } = require('node/internal/buffer/view');

const native = binding('text');
const { fill: fillWithByte, indexOf: indexOfByte } = Uint8Array.prototype;

/** Up to this many bytes a loop here beats a native call. */
const SHORT_SCAN = 16;

/** @param {any} value */
const toInteger = (value) => Math.trunc(value) || 0;

/** An index that counts from the end if negative. @param {unknown} index @param {number} length */
function relativeIndex(index, length) {
  const integer = toInteger(index);
  return integer < 0 ? Math.max(length + integer, 0) : Math.min(integer, length);
}

/** @param {Uint8Array} bytes @param {number} start @param {number} end */
const part = (bytes, start, end) => new View(bytes.buffer, bytes.byteOffset + start, Math.max(end - start, 0));

/** @param {Uint8Array} a @param {Uint8Array} b */
function compareBytes(a, b) {
  const shared = Math.min(a.length, b.length);
  if (shared > SHORT_SCAN) return native.compare(a, b);
  for (let i = 0; i < shared; i++) if (a[i] !== b[i]) return a[i] < b[i] ? -1 : 1;
  return Math.sign(a.length - b.length);
}

const scratch = new Uint8Array(256);

/** The text's bytes, valid until the next call. @param {string} text @param {number} encoding */
function borrowBytes(text, encoding) {
  const bytes = text.length * 3 <= scratch.length ? scratch : new Uint8Array(byteLengthOf(text, encoding));
  return bytes.subarray(0, writeText(text, bytes, 0, bytes.length, encoding));
}

/**
 * @param {Uint8Array} bytes @param {unknown} value @param {any} offset @param {unknown} encodingName
 * @param {boolean} forward
 * @returns {number}
 */
function search(bytes, value, offset, encodingName, forward) {
  if (typeof offset === 'string') return search(bytes, value, undefined, offset, forward);
  const { length } = bytes;
  let from = Math.trunc(offset);
  if (Number.isNaN(from)) from = forward ? 0 : length;
  if (from < 0) from += length;
  if (typeof value === 'number') {
    if (forward && length - from <= SHORT_SCAN) return indexOfByte.call(bytes, value & 255, Math.max(from, 0));
    return forward
      ? native.indexOf(bytes, value & 255, from, length, true)
      : native.indexOf(bytes, value & 255, 0, from + 1, false);
  }
  if (typeof value !== 'string' && !isBytes(value)) {
    throw errors().invalidType('value', 'one of type number or string or an instance of Buffer or Uint8Array', value);
  }
  const encoding = encodingOf(encodingName);
  if (forward && encoding === UTF8 && typeof value === 'string') return native.indexOfText(bytes, value, from);
  const needle = typeof value === 'string' ? borrowBytes(value, encoding) : value;
  if (!needle.length) return Math.min(Math.max(from, 0), length);
  for (;;) {
    const found = native.indexOf(bytes, needle, forward ? from : 0, forward ? length : from + needle.length, forward);
    if (encoding !== UTF16 || found % 2 !== 1) return found;
    from = forward ? found + 1 : found - 1;
  }
}

/**
 * @template Result
 * @typedef {(
 *   this: Uint8Array, value: unknown, offset?: number | string, end?: number | string, encoding?: string
 * ) => Result} Search
 */

/**
 * The end may be left out, and the encoding then takes its place.
 * @param {Uint8Array} bytes @param {unknown} value @param {any} offset @param {unknown} end @param {unknown} encoding
 * @param {boolean} forward
 */
function searchUpTo(bytes, value, offset, end, encoding, forward) {
  if (typeof end !== 'number') return search(bytes, value, offset, end ?? encoding, forward);
  const start = offset < 0 ? Math.trunc(offset) + bytes.length : offset;
  const searched = part(bytes, 0, Math.min(toInteger(end), bytes.length));
  return search(searched, value, start < 0 ? -Infinity : start, encoding, forward);
}

/** @param {number} width @returns {(this: Uint8Array) => Uint8Array} */
const swapper = (width) =>
  function swap() {
    const { length } = this;
    if (length % width) {
      throw errors().nodeError(
        RangeError,
        'ERR_INVALID_BUFFER_SIZE',
        `Buffer size must be a multiple of ${width * 8}-bits`,
      );
    }
    native.swap(this, width);
    return this;
  };

/** @param {unknown} index @param {string} name */
function nonNegative(index, name) {
  const integer = toInteger(index);
  if (integer < 0) throw errors().outOfRange(name, '>= 0', index);
  return integer;
}

/** @this {Uint8Array} @param {string} [encoding] @param {number} [start] @param {number} [end] */
function toString(encoding, start, end) {
  const from = start === undefined ? 0 : toInteger(start);
  return native.decode(this, from, end === undefined ? this?.byteLength : toInteger(end), encodingOf(encoding));
}

/** @this {Uint8Array} @param {number} [start] @param {number} [end] */
function subarray(start, end) {
  const { length } = this;
  return part(this, relativeIndex(start, length), end === undefined ? length : relativeIndex(end, length));
}

/** @this {Uint8Array} @param {unknown} [_depth] @param {object} [options] */
function inspect(_depth, options) {
  if (!ArrayBuffer.isView(this)) return this;
  const { remainder } = require('base/inspect/primitives');
  const shown = Math.min(this.length, require('node/buffer').INSPECT_MAX_BYTES);
  let text = toString.call(this, 'hex', 0, shown).replace(/..(?!$)/g, '$& ');
  if (shown < this.length) text += ` ${remainder(this.length - shown, 'byte')}`;
  const extras = Object.fromEntries(
    binding('values')
      .namedKeys(this, false)
      .map((key) => [key, Reflect.get(this, key)]),
  );
  if (Reflect.ownKeys(extras).length) {
    const listed = require('base/inspect').inspect(extras, { ...options, breakLength: Infinity, compact: true });
    text += (text ? ', ' : '') + listed.slice(2, -2);
  }
  return `<${this.constructor.name} ${text}>`;
}

const methods = {
  toString,
  toLocaleString: toString,
  subarray,
  inspect,
  [Symbol.for('nodejs.util.inspect.custom')]: inspect,
  swap16: swapper(2),
  swap32: swapper(4),
  swap64: swapper(8),

  /** @this {Uint8Array} @param {number} [start] @param {number} [end] */
  slice(start, end) {
    return this.subarray(start, end);
  },

  /** @this {Uint8Array} */
  toJSON() {
    return { type: 'Buffer', data: Array.from(this) };
  },

  /**
   * @this {Uint8Array}
   * @param {string} text
   * @param {any} [offset]
   * @param {any} [length]
   * @param {string} [encoding]
   * @returns {number}
   */
  write(text, offset = 0, length = undefined, encoding = undefined) {
    if (typeof offset === 'string' && length === undefined) return methods.write.call(this, text, 0, undefined, offset);
    if (typeof length === 'string') return methods.write.call(this, text, offset, undefined, length);
    if (typeof text !== 'string') throw errors().invalidType('string', 'of type string', text);
    const size = this.length;
    checkIndex(offset, 'offset', size);
    if (length !== undefined) checkIndex(length, 'length', size);
    return writeText(
      text,
      this,
      offset,
      Math.min(offset + (length ?? size), size),
      encoding ? encodingOf(encoding) : UTF8,
    );
  },

  /**
   * @this {Uint8Array}
   * @param {any} value
   * @param {any} [start]
   * @param {any} [end]
   * @param {unknown} [encoding]
   * @returns {Uint8Array}
   */
  fill(value, start = 0, end = undefined, encoding = undefined) {
    if (end === undefined) end = this.length;
    if (typeof value === 'string') {
      if (typeof start === 'string') return methods.fill.call(this, value, 0, this.length, start);
      if (typeof end === 'string') return methods.fill.call(this, value, start, this.length, end);
      if (encoding != null) errors().checkType(encoding, 'string', 'encoding');
    }
    checkIndex(start, 'offset');
    checkIndex(end, 'end', this.length);
    let pattern;
    if (typeof value === 'string') pattern = borrowBytes(value, encodingOf(encoding || undefined));
    else if (ArrayBuffer.isView(value)) pattern = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    if (!pattern || value === '') return fillWithByte.call(this, value, start, end);
    if (start >= end) return this;
    if (!pattern.length) throw errors().invalidValue('value', value);
    copyBytes(pattern, 0, Math.min(pattern.length, end - start), this, start);
    for (let done = pattern.length; start + done < end; done *= 2) {
      this.copyWithin(start + done, start, Math.min(start + done, end - done));
    }
    return this;
  },

  /**
   * @this {Uint8Array}
   * @param {ArrayBufferView} target
   * @param {number} [targetStart]
   * @param {number} [sourceStart]
   * @param {number} [sourceEnd]
   */
  copy(target, targetStart, sourceStart, sourceEnd) {
    if (!ArrayBuffer.isView(target)) checkBytes(target, 'target');
    const bytes =
      target instanceof Uint8Array ? target : new Uint8Array(target.buffer, target.byteOffset, target.byteLength);
    const { length } = this;
    const at = nonNegative(targetStart, 'targetStart');
    const start = toInteger(sourceStart);
    checkIndex(start, 'sourceStart', length);
    const end = sourceEnd === undefined ? length : Math.min(nonNegative(sourceEnd, 'sourceEnd'), length);
    const count = Math.max(Math.min(end - start, bytes.length - at), 0);
    copyBytes(this, start, count, bytes, at);
    return count;
  },

  /** @this {Uint8Array} @param {Uint8Array} other */
  equals(other) {
    checkBytes(other, 'otherBuffer');
    return this.length === other.length && compareBytes(this, other) === 0;
  },

  /**
   * @this {Uint8Array}
   * @param {Uint8Array} target
   * @param {number[]} bounds the target's start and end, then this one's
   */
  compare(target, ...bounds) {
    checkBytes(target, 'target');
    if (!bounds.length) return compareBytes(this, target);
    const [targetStart = 0, targetEnd = target.length, sourceStart = 0, sourceEnd = this.length] = bounds;
    checkIndex(targetStart, 'targetStart');
    checkIndex(targetEnd, 'targetEnd', target.length);
    checkIndex(sourceStart, 'sourceStart');
    checkIndex(sourceEnd, 'sourceEnd', this.length);
    return compareBytes(this.subarray(sourceStart, sourceEnd), target.subarray(targetStart, targetEnd));
  },

  /** @type {Search<number>} */
  indexOf(value, offset, end, encoding) {
    return searchUpTo(this, value, offset, end, encoding, true);
  },

  /** @type {Search<number>} */
  lastIndexOf(value, offset, end, encoding) {
    return searchUpTo(this, value, offset, end, encoding, false);
  },

  /** @type {Search<boolean>} */
  includes(value, offset, end, encoding) {
    return searchUpTo(this, value, offset, end, encoding, true) !== -1;
  },
};

// Node does not document utf8Slice, utf8Write and their like, but parsers call them.
native.encodings.forEach((name, encoding) => {
  const prefix = encoding === UTF16 ? 'ucs2' : name;
  // Node refuses a length past the end for these, and shortens it for the others.
  const isStrict = ['ascii', 'latin1', 'utf8'].includes(name);
  Object.assign(methods, {
    /** @this {Uint8Array} @param {number} [start] @param {number} [end] */
    [`${prefix}Slice`](start = 0, end = undefined) {
      if (start < 0 || (end ?? 0) > this.length) throw outOfBounds();
      return native.decode(this, start, end ?? this.length, encoding);
    },
    /** @this {Uint8Array} @param {string} text */
    [`${prefix}Write`](text, /** @type {unknown} */ start = 0, /** @type {unknown} */ count = undefined) {
      const offset = toInteger(start);
      const length = count === undefined ? this.length - offset : toInteger(count);
      if (offset < 0 || offset > this.length) throw outOfBounds('offset');
      if (length < 0 || (isStrict && offset + length > this.length)) throw outOfBounds('length');
      return writeText(text, this, offset, Math.min(offset + length, this.length), encoding);
    },
  });
});

module.exports = { methods, compareBytes };
