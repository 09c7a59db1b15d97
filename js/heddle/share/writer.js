// Writes plain data in the form of format.js. It does not recurse, so any depth will do, and so will cycles.

const {
  ARRAY,
  CONSTANT,
  CONSTANTS,
  DOUBLE,
  FEW_KEYS,
  INTEGER,
  LATIN1,
  MOST_WORDS,
  OBJECT,
  TAG_BITS,
  UTF16,
  hash,
  tableSize,
} = require('heddle/share/format');
const { invalidType } = require('base/errors');

const native = binding('share');

/** Short strings repeat often, and this many of them are written only once. */
const MOST_SHARED_STRINGS = 1 << 16;
const LONGEST_SHARED_STRING = 32;
/** V8's limit is twice this. */
const LARGEST_MAP = 1 << 23;
const WIDE_CHARACTER = /[\u0100-\uffff]/;

const double = new Float64Array(1);
const doubleWords = new Int32Array(double.buffer);

/** The shapes written so far, as a tree of their keys. @typedef {{ index: number, next?: Map<string, Shapes> }} Shapes */

class Writer {
  #words = new Int32Array(1024);
  #used = 1;
  /** @type {Map<object, number>[]} */
  #slotsOfObjects = [new Map()];
  /** @type {Map<string, number>} */
  #slotsOfStrings = new Map();
  /** @type {Shapes} */
  #shapes = { index: 0 };
  /** Those whose words are set aside but not filled. @type {{ container: any, keys: string[] | undefined, index: number }[]} */
  #unfilled = [];

  /** Returns the memory, and the slot of `value` in it. @param {unknown} value */
  write(value) {
    this.#words[0] = Math.random() * 2 ** 32;
    const slot = this.#slot(value);
    for (let next; (next = this.#unfilled.pop());) this.#fill(next.container, next.keys, next.index);
    const words = new Int32Array(new SharedArrayBuffer(this.#used * 4));
    words.set(this.#words.subarray(0, this.#used));
    this.#words.buffer.transfer(0);
    return { words, slot };
  }

  /** @param {any} container @param {string[] | undefined} keys @param {number} index */
  #fill(container, keys, index) {
    for (let i = 0, count = keys?.length ?? this.#words[index]; i < count; i++) {
      // Making the slot may replace the memory.
      const slot = this.#slot(container[keys === undefined ? i : keys[i]]);
      this.#words[index + 1 + i] = slot;
    }
  }

  /** Sets aside `count` words, and gives the first the value `first`. @param {number} count @param {number} first */
  #allocate(count, first) {
    const index = this.#used;
    if ((this.#used += count) > MOST_WORDS) throw new RangeError('share() takes at most 2 GiB');
    if (this.#used > this.#words.length)
      this.#words = new Int32Array(this.#words.buffer.transfer(Math.min(this.#used * 2, MOST_WORDS) * 4));
    this.#words[index] = first;
    return index;
  }

  /** @param {any} value @returns {number} */
  #slot(value) {
    if (typeof value === 'string') return this.#string(value);
    if (typeof value === 'object' && value !== null) return this.#container(value);
    if (typeof value !== 'number') {
      if (!CONSTANTS.includes(value)) throw notPlain(value);
      return (CONSTANTS.indexOf(value) << TAG_BITS) | CONSTANT;
    }
    if (Object.is((value << TAG_BITS) >> TAG_BITS, value)) return (value << TAG_BITS) | INTEGER;
    double[0] = value;
    const index = this.#allocate(2, doubleWords[0]);
    this.#words[index + 1] = doubleWords[1];
    return (index << TAG_BITS) | DOUBLE;
  }

  /** @param {string} text */
  #string(text) {
    const isShort = text.length <= LONGEST_SHARED_STRING;
    let slot = isShort ? this.#slotsOfStrings.get(text) : undefined;
    if (slot !== undefined) return slot;
    const isWide = WIDE_CHARACTER.test(text);
    const index = this.#allocate(1 + Math.ceil(text.length / (isWide ? 2 : 4)), text.length);
    native.writeText(this.#words, (index + 1) * 4, text.length, isWide, text);
    slot = (index << TAG_BITS) | (isWide ? UTF16 : LATIN1);
    if (this.#slotsOfStrings.size === MOST_SHARED_STRINGS) this.#slotsOfStrings.clear();
    if (isShort) this.#slotsOfStrings.set(text, slot);
    return slot;
  }

  /** @param {object} container */
  #container(container) {
    for (const known of this.#slotsOfObjects) {
      const slot = known.get(container);
      if (slot !== undefined) return slot;
    }
    let keys, index;
    if (Array.isArray(container)) {
      index = this.#allocate(1 + container.length, container.length);
    } else {
      const prototype = Object.getPrototypeOf(container);
      if (prototype !== Object.prototype && prototype !== null) throw notPlain(container);
      keys = Object.keys(container);
      index = this.#allocate(1 + keys.length, this.#shape(keys));
    }
    const slot = (index << TAG_BITS) | (keys ? OBJECT : ARRAY);
    if (this.#slotsOfObjects[0].set(container, slot).size === LARGEST_MAP) this.#slotsOfObjects.unshift(new Map());
    this.#unfilled.push({ container, keys, index });
    return slot;
  }

  /** @param {string[]} keys */
  #shape(keys) {
    if (keys.length > FEW_KEYS) return this.#writeShape(keys);
    let shapes = this.#shapes;
    for (const key of keys) shapes = (shapes.next ??= new Map()).getOrInsertComputed(key, () => ({ index: 0 }));
    return (shapes.index ||= this.#writeShape(keys));
  }

  /** @param {string[]} keys */
  #writeShape(keys) {
    const size = tableSize(keys.length);
    const index = this.#allocate(1 + keys.length + size, keys.length);
    this.#fill(keys, undefined, index);
    const table = index + 1 + keys.length;
    for (let position = 0; size > 0 && position < keys.length; position++) {
      let probe = hash(keys[position], this.#words[0]);
      while (this.#words[table + (probe & (size - 1))] !== 0) probe++;
      this.#words[table + (probe & (size - 1))] = position + 1;
    }
    return index;
  }
}

/** @param {unknown} value */
const notPlain = (value) =>
  invalidType('value', 'plain data throughout: objects, arrays, strings, numbers, booleans, null and undefined', value);

module.exports = { Writer };
