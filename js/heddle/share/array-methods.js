// The array methods that go through a lazy array in order. The built-in ones work too, but take two traps an element.

const { SlotIterator } = require('heddle/share/iterator');
const { MEMORY, SLOT, partOf } = require('heddle/share/memory');

/** @typedef {(value: any, index: number) => unknown} Visit */

/** The index of the first element for which `visit` gives something true, or -1. @param {any} part @param {Visit} visit */
function scan(part, visit) {
  const memory = part[MEMORY];
  const first = memory.contentsOf(part[SLOT]);
  const length = memory.detailOf(part[SLOT]);
  for (let index = 0; index < length;) {
    const batch = memory.batch(first + index, first + length);
    for (let i = 0; i < batch.length; i++, index++) if (visit(batch[i], index)) return index;
  }
  return -1;
}

/** @type {Record<string, (part: any, array: any, callback: Function, ...rest: unknown[]) => unknown>} */
const WITH_CALLBACK = {
  forEach: (part, array, callback) => void scan(part, (value, index) => void callback(value, index, array)),
  findIndex: (part, array, callback) => scan(part, (value, index) => callback(value, index, array)),
  find: (part, array, callback) => array[scan(part, (value, index) => callback(value, index, array))],
  some: (part, array, callback) => scan(part, (value, index) => callback(value, index, array)) >= 0,
  every: (part, array, callback) => scan(part, (value, index) => !callback(value, index, array)) < 0,
  map(part, array, callback) {
    const results = /** @type {unknown[]} */ ([]);
    scan(part, (value, index) => void results.push(callback(value, index, array)));
    return results;
  },
  filter(part, array, callback) {
    const results = /** @type {unknown[]} */ ([]);
    scan(part, (value, index) => void (callback(value, index, array) && results.push(value)));
    return results;
  },
  reduce(part, array, callback, total) {
    scan(part, (value, index) => void (total = callback(total, value, index, array)));
    return total;
  },
};

/** @type {Map<PropertyKey, Function>} */
const METHODS = new Map();

/** A call that `suits` refuses goes to the built-in method. @param {any} name @param {(args: any[]) => boolean} suits @param {Function} method */
function define(name, suits, method) {
  const builtIn = Array.prototype[name];
  const { [name]: wrapper } = {
    [name](/** @type {any[]} */ ...args) {
      const part = partOf(this);
      return Array.isArray(part) && suits(args) ? method(part, this, ...args) : Reflect.apply(builtIn, this, args);
    },
  };
  METHODS.set(name, wrapper);
}

for (const [name, method] of Object.entries(WITH_CALLBACK)) {
  define(name, (args) => typeof args[0] === 'function' && args.length === (name === 'reduce' ? 2 : 1), method);
}
for (const name of ['values', Symbol.iterator]) {
  define(
    name,
    () => true,
    (/** @type {any} */ { [MEMORY]: memory, [SLOT]: slot }) =>
      new SlotIterator(memory, memory.contentsOf(slot), memory.detailOf(slot)),
  );
}

module.exports = { METHODS };
