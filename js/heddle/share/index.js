// share(): plain data, frozen once outside every heap, and read through proxies that decode what is asked for.
//
// A proxy's handler is a platform object that names the memory and a place in it. Structured clone sends that in the
// proxy's place, so a shared value crosses in constant time.

const { defineInterface } = require('core/interface');
const {
  ARRAY,
  CONSTANT,
  CONSTANTS,
  DOUBLE,
  FEW_KEYS,
  INTEGER,
  LATIN1,
  TAG_BITS,
  TAG_MASK,
  UTF16,
  hash,
  tableSize,
} = require('heddle/share/format');

const native = binding('share');

/** How many shapes one agent keeps decoded, for each piece of memory. */
const MOST_SHAPES = 1024;

const double = new Float64Array(1);
const doubleWords = new Int32Array(double.buffer);

/** One agent's view of one piece of shared memory. */
class Memory {
  /** The position of each key, by the shape's index. @type {Map<number, Map<string, number>>} */
  #shapes = new Map();

  /** @param {Int32Array} words */
  constructor(words) {
    this.words = words;
  }

  /** @param {number} slot @returns {any} */
  read(slot) {
    const { words } = this;
    const index = slot >>> TAG_BITS;
    switch (slot & TAG_MASK) {
      case INTEGER:
        return slot >> TAG_BITS;
      case CONSTANT:
        return CONSTANTS[index];
      case DOUBLE:
        doubleWords[0] = words[index];
        doubleWords[1] = words[index + 1];
        return double[0];
      case LATIN1:
      case UTF16:
        return native.readText(words, (index + 1) * 4, words[index], (slot & TAG_MASK) === UTF16);
      default:
        return new Proxy((slot & TAG_MASK) === ARRAY ? ARRAY_TARGET : OBJECT_TARGET, new SharedValue(this, slot));
    }
  }

  /** @param {number} shape @returns {string[]} */
  keys(shape) {
    return Array.from({ length: this.words[shape] }, (_, position) => this.read(this.words[shape + 1 + position]));
  }

  /** The position of a key, or -1. @param {number} shape @param {string} key */
  find(shape, key) {
    const { words } = this;
    const count = words[shape];
    if (count <= FEW_KEYS) return (this.#shapes.get(shape) ?? this.#decodeShape(shape)).get(key) ?? -1;
    const mask = tableSize(count) - 1;
    for (let probe = hash(key, words[0]); ; probe++) {
      const entry = words[shape + 1 + count + (probe & mask)];
      if (entry === 0 || this.read(words[shape + entry]) === key) return entry - 1;
    }
  }

  /** @param {number} shape */
  #decodeShape(shape) {
    if (this.#shapes.size === MOST_SHAPES) this.#shapes.clear();
    const positions = new Map(this.keys(shape).map((key, position) => [key, position]));
    this.#shapes.set(shape, positions);
    return positions;
  }
}

/** Lets the runtime ask a proxy for its handler. */
const HANDLER = Symbol('handler');

/** @param {any} value @returns {SharedValue | undefined} */
const handlerOf = (value) => (typeof value === 'object' && value !== null ? value[HANDLER] : undefined);

/** @param {any} proxy */
const shallowCopy = (proxy) => (Array.isArray(proxy) ? [...proxy] : { ...proxy });

/** Reading an element twice gives two proxies, so these look for its place rather than its identity. @type {Record<PropertyKey, Function>} */
const SEARCHES = Object.create(null);
for (const method of /** @type {const} */ (['includes', 'indexOf', 'lastIndexOf'])) {
  /** @this {any} @param {any} wanted @param {any[]} rest */
  SEARCHES[method] = function (wanted, ...rest) {
    const [own, other] = [handlerOf(this), handlerOf(wanted)];
    if (own === undefined || other?.memory !== own.memory)
      return Reflect.apply(Array.prototype[method], this, [wanted, ...rest]);
    return own.slots()[method](other.slot, ...rest);
  };
}

/** The proxies' targets are never written. They only tell arrays from objects, and `inspect` what to show. */
const [ARRAY_TARGET, OBJECT_TARGET] = [[], {}].map((target) =>
  Object.defineProperty(target, Symbol.for('nodejs.util.inspect.custom'), {
    configurable: true,
    value() {
      return shallowCopy(this);
    },
  }),
);

/** @returns {never} */
function refuseWrite() {
  throw new TypeError('A shared value cannot be changed');
}

/** The handler of one proxy. */
class SharedValue {
  /** The child that was read last, so that a loop over `data.rows[i]` makes one proxy for `rows`. */
  #lastSlot = 0;
  /** @type {unknown} */
  #lastChild = 0;

  /** @param {Memory} memory @param {number} slot */
  constructor(memory, slot) {
    this.memory = memory;
    this.slot = slot;
  }

  #isArray() {
    return (this.slot & TAG_MASK) === ARRAY;
  }

  /** An array's length, or an object's shape. */
  #head() {
    return this.memory.words[this.slot >>> TAG_BITS];
  }

  /** The position of an own property other than an array's length, or -1. @param {string | symbol} key */
  #find(key) {
    if (typeof key !== 'string') return -1;
    if (!this.#isArray()) return this.memory.find(this.#head(), key);
    let position = 0;
    for (let i = 0; i < key.length; i++) {
      const digit = key.charCodeAt(i) - 48;
      if (digit < 0 || digit > 9 || (i > 0 && position === 0)) return -1;
      position = position * 10 + digit;
    }
    return key !== '' && position < this.#head() ? position : -1;
  }

  /** @param {number} position */
  #read(position) {
    const slot = this.memory.words[(this.slot >>> TAG_BITS) + 1 + position];
    if ((slot & TAG_MASK) < ARRAY) return this.memory.read(slot);
    if (slot !== this.#lastSlot) this.#lastChild = this.memory.read((this.#lastSlot = slot));
    return this.#lastChild;
  }

  /** Of an array's elements. */
  slots() {
    const first = (this.slot >>> TAG_BITS) + 1;
    return this.memory.words.subarray(first, first + this.#head());
  }

  *#values() {
    for (let position = 0, length = this.#head(); position < length; position++) yield this.#read(position);
  }

  /** @param {any} target @param {string | symbol} key @param {unknown} receiver */
  get(target, key, receiver) {
    const position = this.#find(key);
    if (position >= 0) return this.#read(position);
    if (key === HANDLER) return this;
    if (!this.#isArray()) return Reflect.get(target, key, receiver);
    if (key === 'length') return this.#head();
    return key === Symbol.iterator ? () => this.#values() : (SEARCHES[key] ?? Reflect.get(target, key, receiver));
  }

  /** @param {object} target @param {string | symbol} key */
  has(target, key) {
    return this.#find(key) >= 0 || key in target;
  }

  ownKeys() {
    return this.#isArray()
      ? [...Array.from({ length: this.#head() }, (_, i) => `${i}`), 'length']
      : this.memory.keys(this.#head());
  }

  /** A proxy may not report more rigid attributes than its target has. @param {object} _ @param {string | symbol} key */
  getOwnPropertyDescriptor(_, key) {
    if (key === 'length' && this.#isArray())
      return { value: this.#head(), writable: true, enumerable: false, configurable: false };
    const position = this.#find(key);
    return position < 0
      ? undefined
      : { value: this.#read(position), writable: false, enumerable: true, configurable: true };
  }
}
for (const trap of ['set', 'defineProperty', 'deleteProperty', 'setPrototypeOf', 'preventExtensions']) {
  Object.assign(SharedValue.prototype, { [trap]: refuseWrite });
}
defineInterface(SharedValue, {
  clone: {
    module: 'heddle/share',
    serialize: ({ memory, slot }) => [memory.words, slot],
    deserialize: ([words, slot]) => new Memory(words).read(slot),
  },
});

/** @template T @param {T} value @returns {T} */
function share(value) {
  if (handlerOf(value) !== undefined) return value;
  const { words, slot } = new (require('heddle/share/writer').Writer)().write(value);
  return new Memory(words).read(slot);
}

module.exports = { share, SharedValue };
