// The prototypes of shared maps, sets and dates, which freezing would not keep from changing.
// Each inherits from the built-in one, `constructor` included.

const { brand } = require('core/interface');
const { SlotIterator } = require('heddle/share/iterator');
const { MEMORY, SLOT } = require('heddle/share/memory');
const { refuseWrite } = require('heddle/share/proxies');

/** @param {object} parent @param {string[]} writers @param {object} readers */
function derive(parent, writers, readers = {}) {
  const members = { ...Object.fromEntries(writers.map((name) => [name, refuseWrite])) };
  const descriptors = { ...Object.getOwnPropertyDescriptors(members), ...Object.getOwnPropertyDescriptors(readers) };
  for (const key of Reflect.ownKeys(descriptors)) descriptors[/** @type {string} */ (key)].enumerable = false;
  return Object.create(parent, descriptors);
}

/** @param {any} collection @returns {import('heddle/share/memory').Memory} */
function memoryOf(collection) {
  if (collection?.[SLOT] === undefined) throw new TypeError('The receiver is not a shared Map or Set');
  return collection[MEMORY];
}

/** @param {any} collection */
const sizeOf = (collection) => memoryOf(collection).detailOf(collection[SLOT]);

/** @param {any} collection @param {number} width the slots in an entry */
const slotsOf = (collection, width) =>
  new SlotIterator(memoryOf(collection), collection[MEMORY].contentsOf(collection[SLOT]), sizeOf(collection) * width);

/** Only the keys, or only the values. @param {any} map @param {number} column */
function* columnOf(map, column) {
  const first = memoryOf(map).contentsOf(map[SLOT]) + column;
  for (let entry = 0, size = sizeOf(map); entry < size; entry++) yield map[MEMORY].at(first + entry * 2);
}

/** @param {any} map */
function* entriesOf(map) {
  const slots = slotsOf(map, 2);
  for (const key of slots) yield [key, slots.next().value];
}

/** @type {ThisType<any> & Record<string, any>} */
const COMMON = {
  /** @param {unknown} key */
  has(key) {
    return memoryOf(this).has(this[SLOT], key);
  },
  /** @param {Function} callback @param {unknown} [receiver] */
  forEach(callback, receiver) {
    if (typeof callback !== 'function') throw new TypeError('The callback is not a function');
    for (const { 0: key, 1: value } of this.entries()) Reflect.apply(callback, receiver, [value, key, this]);
  },
};

const mapPrototype = derive(
  Map.prototype,
  ['set', 'delete', 'clear', 'getOrInsert', 'getOrInsertComputed'],
  /** @type {ThisType<any>} */ ({
    ...COMMON,
    get size() {
      return sizeOf(this);
    },
    /** @param {unknown} key */
    get(key) {
      const value = memoryOf(this).lookUp(this[SLOT], key);
      return value === this[MEMORY] ? undefined : value;
    },
    keys() {
      return columnOf(this, 0);
    },
    values() {
      return columnOf(this, 1);
    },
    entries() {
      return entriesOf(this);
    },
    [Symbol.iterator]() {
      return entriesOf(this);
    },
  }),
);

/** @this {any} */
function values() {
  return slotsOf(this, 1);
}

/** These work on an ordinary copy. */
const SET_OPERATIONS = [
  'union',
  'intersection',
  'difference',
  'symmetricDifference',
  'isSubsetOf',
  'isSupersetOf',
  'isDisjointFrom',
].map((name) => ({
  [name](/** @type {unknown} */ other) {
    return /** @type {any} */ (new Set(slotsOf(this, 1)))[name](other);
  },
}));

const setPrototype = derive(
  Set.prototype,
  ['add', 'delete', 'clear'],
  /** @type {ThisType<any>} */ ({
    ...COMMON,
    ...Object.assign({}, ...SET_OPERATIONS),
    get size() {
      return sizeOf(this);
    },
    keys: values,
    values,
    [Symbol.iterator]: values,
    entries() {
      return slotsOf(this, 1).map((key) => [key, key]);
    },
  }),
);

// `v8.serialize` refuses these by name. It would see nothing in them.
brand(/** @type {any} */ ({ name: 'shared Map', prototype: mapPrototype }));
brand(/** @type {any} */ ({ name: 'shared Set', prototype: setPrototype }));

const datePrototype = derive(
  Date.prototype,
  Object.getOwnPropertyNames(Date.prototype).filter((name) => name.startsWith('set')),
);

/** @param {object} shared */
function collectionKindOf(shared) {
  const prototype = Object.getPrototypeOf(shared);
  if (prototype === mapPrototype) return 'Map';
  return prototype === setPrototype ? 'Set' : undefined;
}

module.exports = { mapPrototype, setPrototype, datePrototype, collectionKindOf };
