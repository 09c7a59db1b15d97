// Buffer, and the ways to make one.

const anyContext = require('base/any-context');
const { UTF8, findEncoding, encodingOf, byteLengthOf, writeText } = require('node/internal/encodings');
const { View, errors, isBytes, checkBytes, checkIndex, outOfBounds, copyBytes } = require('node/internal/buffer/view');
const { methods, compareBytes } = require('node/internal/buffer/methods');
const { numberMethods } = require('node/internal/buffer/numbers');

const native = binding('text');

/** @typedef {Uint8Array & typeof methods & typeof numberMethods} NodeBuffer */

const MAX_LENGTH = Number.MAX_SAFE_INTEGER;

/** @type {(source?: any, offset?: number, length?: number) => NodeBuffer} */
const view = (source, offset, length) => /** @type {NodeBuffer} */ (new View(source, offset, length));

/** A Buffer on the same memory. @param {ArrayBufferView} bytes */
const asBuffer = (bytes) => view(bytes.buffer, bytes.byteOffset, bytes.byteLength);

// An ArrayBuffer costs several times more than a view, so small Buffers share one, as in Node. It cannot be detached.
let pool = new Uint8Array();
let poolMemory = pool.buffer;
let poolUsed = 0;

/** Whether `size` bytes come from the pool, which then has room for them. @param {number} size */
function reserveInPool(size) {
  if (size >= Buffer.poolSize >>> 1 || size === 0) return false;
  if (poolUsed + size <= pool.length) return true;
  poolMemory = native.allocate(Buffer.poolSize >>> 0, true);
  require('core/clone').markAsUntransferable(poolMemory);
  // Cleared, because cloning a Buffer copies all the memory behind it.
  pool = new Uint8Array(poolMemory).fill(0);
  poolUsed = 0;
  return true;
}

/** Each starts at a multiple of 8, so that any typed array can view it. @param {number} size */
function takeFromPool(size) {
  const buffer = view(poolMemory, poolUsed, size);
  poolUsed = (poolUsed + size + 7) & ~7;
  return buffer;
}

/** Contents are not cleared. @param {number} size */
const allocate = (size) => (reserveInPool(size) ? takeFromPool(size) : view(native.allocate(size)));

/** @param {any} size */
function checkedSize(size) {
  if (typeof size !== 'number') throw errors().invalidType('size', 'of type number', size);
  if (!(size >= 0 && size <= MAX_LENGTH)) throw errors().outOfRange('size', `>= 0 && <= ${MAX_LENGTH}`, size);
  return Math.trunc(size);
}

/** @param {string} text @param {unknown} encodingName */
function fromString(text, encodingName) {
  const encoding = typeof encodingName === 'string' && encodingName ? encodingOf(encodingName) : UTF8;
  // Where the worst case is small, the text need not be measured.
  const size = encoding === UTF8 && text.length <= 256 ? text.length * 3 : byteLengthOf(text, encoding);
  if (reserveInPool(size)) return takeFromPool(writeText(text, pool, poolUsed, poolUsed + size, encoding));
  const buffer = view(native.allocate(size));
  const written = native.write(text, buffer, 0, size, encoding);
  return written === size ? buffer : view(buffer.subarray(0, written));
}

/** @param {ArrayBufferLike} memory @param {any} offset @param {any} length */
function fromArrayBuffer(memory, offset, length) {
  const start = +offset || 0;
  if (start > memory.byteLength) throw outOfBounds('offset');
  if (length === undefined) return view(memory, start);
  const count = Math.max(+length || 0, 0);
  if (count > memory.byteLength - start) throw outOfBounds('length');
  return view(memory, start, count);
}

/** @param {ArrayLike<number>} items */
function fromItems(items) {
  const buffer = allocate(items.length > 0 ? checkedSize(items.length) : 0);
  if (buffer.length) buffer.set(items);
  return buffer;
}

/** @param {any} value @returns {value is ArrayBufferLike} */
const isArrayBuffer = (value) => anyContext.isArrayBuffer(value) || anyContext.isSharedArrayBuffer(value);

/** @param {any} value @param {any} [encodingOrOffset] @param {any} [length] @returns {NodeBuffer} */
function from(value, encodingOrOffset, length) {
  if (typeof value === 'string') return fromString(value, encodingOrOffset);
  if (typeof value === 'object' && value !== null) {
    if (anyContext.isUint8Array(value) || Array.isArray(value)) return fromItems(value);
    if (isArrayBuffer(value)) return fromArrayBuffer(value, encodingOrOffset, length);
    const inner = value.valueOf?.();
    if (inner && inner !== value && (typeof inner === 'string' || typeof inner === 'object')) {
      return from(inner, encodingOrOffset, length);
    }
    if (value.length !== undefined || isArrayBuffer(value.buffer))
      return fromItems(typeof value.length === 'number' ? value : []);
    if (value.type === 'Buffer' && Array.isArray(value.data)) return fromItems(value.data);
    const primitive = value[Symbol.toPrimitive]?.('string');
    if (typeof primitive === 'string') return fromString(primitive, encodingOrOffset);
  }
  const error = errors().invalidType(
    'value',
    'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object',
    value,
  );
  error.message = error.message.replace('The "value" argument', 'The first argument');
  throw error;
}

const statics = {
  poolSize: 8192,
  from,

  /** @param {number[]} bytes */
  of: (...bytes) => fromItems(bytes),

  /** @param {number} size @param {unknown} [fill] @param {string} [encoding] */
  alloc(size, fill, encoding) {
    const buffer = view(checkedSize(size));
    if (fill !== undefined && fill !== 0 && buffer.length) methods.fill.call(buffer, fill, 0, buffer.length, encoding);
    return buffer;
  },

  /** @param {number} size */
  allocUnsafe: (size) => allocate(checkedSize(size)),

  /** @param {number} size */
  allocUnsafeSlow: (size) => view(native.allocate(checkedSize(size))),

  /** @param {Uint8Array} source any typed array; `offset` and `length` count its elements */
  copyBytesFrom(source, offset = 0, length = MAX_LENGTH) {
    if (!ArrayBuffer.isView(source) || source instanceof DataView)
      throw errors().invalidType('view', 'an instance of TypedArray', source);
    checkIndex(offset, 'offset');
    checkIndex(length, 'length');
    return fromItems(asBuffer(source.subarray(offset, offset + length)));
  },

  /** @param {Uint8Array[]} list @param {number} [length] */
  concat(list, length) {
    if (!Array.isArray(list)) throw errors().invalidType('list', 'an instance of Array', list);
    if (!list.length) return view();
    let total = 0;
    for (let i = 0; i < list.length; i++) {
      if (!isBytes(list[i])) checkBytes(list[i], `list[${i}]`);
      total += list[i].byteLength;
    }
    if (length !== undefined) checkIndex(length, 'length');
    const size = length ?? total;
    const joined = allocate(size);
    let filled = 0;
    for (let i = 0; i < list.length; i++) {
      const part = list[i];
      const count = Math.min(part.byteLength, size - filled);
      copyBytes(part, 0, count, joined, filled);
      filled += count;
    }
    if (filled < size) Uint8Array.prototype.fill.call(joined, 0, filled);
    return joined;
  },

  /** @param {unknown} value @param {string} [encoding] */
  byteLength(value, encoding) {
    if (typeof value === 'string') return byteLengthOf(value, findEncoding(encoding) ?? UTF8);
    if (ArrayBuffer.isView(value) || isArrayBuffer(value)) return value.byteLength;
    throw errors().invalidType('string', 'of type string or an instance of Buffer or ArrayBuffer', value);
  },

  /** @param {Uint8Array} a @param {Uint8Array} b */
  compare(a, b) {
    checkBytes(a, 'buf1');
    checkBytes(b, 'buf2');
    return compareBytes(a, b);
  },

  /** @param {unknown} value @returns {value is NodeBuffer} */
  isBuffer: (value) => value instanceof View,

  /** @param {unknown} name */
  isEncoding: (name) => findEncoding(name) !== undefined,
};

const Buffer = Object.assign(
  /**
   * Old packages call this, with or without `new`.
   * @param {any} value
   * @param {any} [encodingOrOffset]
   * @param {any} [length]
   */
  function Buffer(value, encodingOrOffset, length) {
    if (typeof value !== 'number') return from(value, encodingOrOffset, length);
    if (typeof encodingOrOffset === 'string') throw errors().invalidType('string', 'of type string', value);
    return statics.alloc(value);
  },
  statics,
);

Buffer.prototype = Object.assign(View.prototype, methods, numberMethods, { constructor: Buffer });
Object.setPrototypeOf(Buffer, Uint8Array);
Object.defineProperty(Buffer, Symbol.species, { value: View, configurable: true });
for (const [alias, key] of [
  ['parent', 'buffer'],
  ['offset', 'byteOffset'],
]) {
  Object.defineProperty(View.prototype, alias, {
    get() {
      return ArrayBuffer.isView(this) ? Reflect.get(this, key) : undefined;
    },
    enumerable: true,
  });
}

module.exports = { Buffer, asBuffer, MAX_LENGTH };
