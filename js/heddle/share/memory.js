// One agent's handle for some shared data, whose format is in ipc/src/share/format.rs.
//
// Each object made from it has two private marks: this handle, and its slot. The first is the brand of platform objects,
// so the handle is also the rule by which structured clone sends the object.

const { brand } = require('core/interface');

const native = binding('share');
const { isProxy, proxyParts } = binding('values');

const MEMORY = native.memoryMark;
const SLOT = native.slotMark;

const [INTEGER, CONSTANT, DOUBLE] = [0, 1, 2];
const TAG_BITS = 3;
const TAG_MASK = 7;
const CONSTANTS = [false, true, null, undefined];
const KIND_MASK = 7;

const RECENT_BITS = 9;
/** How many values one call makes for a reader that goes in order. */
const BATCH = 64;
/** A reader is taken to go in order after this many steps. */
const STEPS_BEFORE_BATCH = 8;

const double = new Float64Array(1);
const doubleWords = new Int32Array(double.buffer);
const { Int32Array: Words, SharedArrayBuffer: SharedBytes } = globalThis;

/** The last values that were read, which stay alive and take no native call. */
class Recent {
  slots = new Words(1 << RECENT_BITS);
  /** @type {unknown[]} */
  values = Array.from(this.slots, () => undefined);
  /** The values of the slots from the word `batchStart` on. @type {unknown[]} */
  batch = [];
  batchStart = 0;
  nextIndex = 0;
  steps = 0;
}

class Memory {
  /** Rust looks for it in the first field, which a private method would take. @type {Int32Array} */
  words;
  /** @type {Recent | undefined} */
  #recent;
  /** The position of each key, by the shape's index. @type {Map<number, Map<string, number>> | undefined} */
  #shapes;

  /** @param {Int32Array} words */
  constructor(words) {
    this.words = words;
  }

  /** Gives nothing if Rust cannot read the value as it is. @param {unknown} value @returns {{ value: any } | undefined} */
  static write(value) {
    let words = /** @type {any} */ (undefined);
    const slot = native.write(value, (bytes) => (words = new Words(new SharedBytes(bytes))));
    return slot === undefined ? undefined : { value: open(words, slot) };
  }

  /** An object's kind, and below the word that depends on it, and the index of its contents. @param {number} slot */
  kindOf(slot) {
    return this.words[slot >>> TAG_BITS] & KIND_MASK;
  }

  /** @param {number} slot */
  detailOf(slot) {
    return this.words[(slot >>> TAG_BITS) + 1];
  }

  /** @param {number} slot */
  contentsOf(slot) {
    return (slot >>> TAG_BITS) + 2;
  }

  /** The value of the slot at `index`. @param {number} index @returns {any} */
  at(index) {
    const { words } = this;
    const slot = words[index];
    switch (slot & TAG_MASK) {
      case INTEGER:
        return slot >> TAG_BITS;
      case CONSTANT:
        return CONSTANTS[slot >>> TAG_BITS];
      case DOUBLE:
        doubleWords[0] = words[slot >>> TAG_BITS];
        doubleWords[1] = words[(slot >>> TAG_BITS) + 1];
        return double[0];
    }
    const { slots, values } = (this.#recent ??= new Recent());
    const place = Math.imul(slot, 0x9e3779b1) >>> (32 - RECENT_BITS);
    if (slots[place] !== slot) {
      values[place] = native.read(this, words, slot);
      slots[place] = slot;
    }
    return values[place];
  }

  /** As `at`, in a run of slots that stops before `end`. @param {number} index @param {number} end */
  element(index, end) {
    if ((this.words[index] & TAG_MASK) <= DOUBLE) return this.at(index);
    const recent = (this.#recent ??= new Recent());
    const offset = index - recent.batchStart;
    if (offset >= 0 && offset < recent.batch.length) return recent.batch[offset];
    if (index !== recent.nextIndex - 1) recent.steps = index === recent.nextIndex ? recent.steps + 1 : 0;
    recent.nextIndex = index + 1;
    if (recent.steps < STEPS_BEFORE_BATCH) return this.at(index);
    recent.batch = this.batch(index, end);
    recent.batchStart = index;
    recent.nextIndex = index + recent.batch.length;
    return recent.batch[0];
  }

  /** The values of the next few slots before `end`: an even number, unless they are the last. @param {number} index @param {number} end */
  batch(index, end) {
    return this.all(index, Math.min(BATCH, end - index));
  }

  /** @param {number} index @param {number} count */
  all(index, count) {
    return native.readAll(this, this.words, index, count);
  }

  /** The position of each of a record's keys. @param {number} shape */
  keysOf(shape) {
    let keys = this.#shapes?.get(shape);
    if (keys === undefined) {
      keys = new Map(this.all(shape + 1, this.words[shape]).map((key, position) => [key, position]));
      (this.#shapes ??= new Map()).set(shape, keys);
    }
    return keys;
  }

  /** The value for a key in a dictionary, map or set, or else this handle. @param {number} table @param {unknown} key */
  lookUp(table, key) {
    return native.lookUp(this, this.words, table, key, slotIn(this, key));
  }

  /** @param {number} table @param {unknown} key */
  has(table, key) {
    return native.find(this, this.words, table, key, slotIn(this, key)) !== undefined;
  }

  /** An heir of a shared object comes here too, and is an ordinary object. @param {any} object */
  serialize(object) {
    return object[SLOT] === undefined ? { ...object } : [this.words, object[SLOT]];
  }
}
const RULE = { module: 'heddle/share/memory', name: 'Memory' };
Object.assign(Memory.prototype, RULE);
brand(Memory, { ...RULE, deserialize: (state) => (Array.isArray(state) ? open(state[0], state[1]) : state) });

/** @param {Memory} memory @param {unknown} key */
function slotIn(memory, key) {
  const part = typeof key === 'object' ? partOf(key) : undefined;
  return part?.[MEMORY] === memory ? part[SLOT] : undefined;
}

/** @param {Int32Array} words @param {number} slot */
const open = (words, slot) => native.read(native.adopt(new Memory(words), words), words, slot);

/** What has the marks of a shared object: itself, or a proxy's target. @param {any} value @returns {any} */
function partOf(value) {
  if (typeof value !== 'object' || value === null) return undefined;
  if (value[SLOT] !== undefined) return value;
  if (!isProxy(value)) return undefined;
  const { 0: target, 1: handler } = proxyParts(value);
  return handler === arrayHandler || handler === objectHandler ? target : undefined;
}

module.exports = { Memory, MEMORY, SLOT, partOf };

// These need the exports above.
const { arrayHandler, objectHandler } = require('heddle/share/proxies');
const { mapPrototype, setPrototype, datePrototype, collectionKindOf } = require('heddle/share/prototypes');

const { preventExtensions } = Object;
const weakMap = new WeakMap();
native.setUp({ arrayHandler, objectHandler, mapPrototype, setPrototype, datePrototype, preventExtensions, weakMap });

require('base/kinds').recognizeStandIns((object) => {
  const part = partOf(object);
  if (part === undefined) return undefined;
  if (part === object) return collectionKindOf(object);
  return Array.isArray(part) ? 'Array' : 'Object';
});
