// Web IDL's `iterable<K, V>`, for the interfaces that keep a flat list of names and values.

const { requireArguments, toCallback, isObject, toSequence } = require('base/idl');

/** @template T @typedef {(name: string, value: T) => unknown} Pick */

/**
 * Adds entries, keys, values, forEach and Symbol.iterator. Call it before `defineInterface`.
 * @template O, T
 * @param {{ name: string, prototype: O }} Class
 * @param {(object: O) => readonly (string | T)[]} listOf throws for an object of another class
 */
function definePairIterable({ name, prototype }, listOf) {
  class PairIterator {
    #object;
    #pick;
    #index = 0;

    /** @param {O} object @param {Pick<T>} pick */
    constructor(object, pick) {
      listOf(object);
      this.#object = object;
      this.#pick = pick;
    }

    next() {
      const list = listOf(this.#object);
      const index = this.#index;
      if (index >= list.length) return { value: undefined, done: true };
      this.#index += 2;
      return {
        value: this.#pick(/** @type {string} */ (list[index]), /** @type {T} */ (list[index + 1])),
        done: false,
      };
    }
  }
  Object.setPrototypeOf(PairIterator.prototype, Iterator.prototype);
  Reflect.deleteProperty(PairIterator.prototype, 'constructor');
  Object.defineProperties(PairIterator.prototype, {
    next: { enumerable: true },
    [Symbol.toStringTag]: { value: `${name} Iterator`, configurable: true },
  });

  /** @type {ThisType<O> & Record<string, Function>} */
  const methods = {
    entries() {
      return new PairIterator(this, (key, value) => [key, value]);
    },
    keys() {
      return new PairIterator(this, (key) => key);
    },
    values() {
      return new PairIterator(this, (_, value) => value);
    },
    /** @param {unknown} callback @param {unknown} [receiver] */
    forEach(callback, receiver = undefined) {
      let list = listOf(this);
      requireArguments(arguments.length, 1, `${name}.forEach`);
      const visit = toCallback(callback, `The callback of ${name}.forEach`);
      for (let index = 0; index < list.length; index += 2, list = listOf(this)) {
        visit.call(receiver, list[index + 1], list[index], this);
      }
    },
  };
  /**
   * @this {O}
   * @param {number} _
   * @param {object} options
   * @param {(value: unknown, options: object) => string} inspect
   */
  function show(_, options, inspect) {
    const list = listOf(this);
    const pairs = [];
    for (let at = 0; at < list.length; at += 2) {
      pairs.push(`${inspect(list[at], options)} => ${inspect(list[at + 1], options)}`);
    }
    const line = pairs.join(', ');
    if (line.length > 72) return `${name} {\n  ${pairs.join(',\n').replaceAll('\n', '\n  ')}\n}`;
    return line ? `${name} { ${line} }` : `${name} {}`;
  }
  Object.assign(/** @type {object} */ (prototype), methods);
  Object.defineProperties(prototype, {
    [Symbol.iterator]: { value: methods.entries, writable: true, configurable: true },
    [Symbol.for('nodejs.util.inspect.custom')]: { value: show, writable: true, configurable: true },
  });
}

/**
 * Reads a `sequence<sequence<string>> or record<string, string>` into a flat list.
 * @param {any} init @param {(text: unknown) => string} toName @param {(text: unknown) => string} toValue
 * @param {string} what
 * @param {boolean} [namesCanCollide] whether `toName` can turn two keys into one, as it does with lone surrogates
 */
function toPairList(init, toName, toValue, what, namesCanCollide = false) {
  if (!isObject(init)) throw new TypeError(`${what} must be an object or a list of pairs`);
  const source = /** @type {Record<PropertyKey, any>} */ (init);
  const iterate = source[Symbol.iterator];
  /** @type {string[]} */
  const list = [];
  if (iterate == null) {
    for (const key of Reflect.ownKeys(source)) {
      if (!Object.prototype.propertyIsEnumerable.call(source, key)) continue;
      const name = toName(key);
      if (namesCanCollide && name.includes('\ufffd')) setPair(list, name, toValue(source[key]));
      else list.push(name, toValue(source[key]));
    }
    return list;
  }
  for (const item of { [Symbol.iterator]: () => iterate.call(source) }) {
    const pair = toSequence(item, (part) => part, `An entry of ${what}`);
    if (pair.length !== 2) throw new TypeError(`An entry of ${what} must have 2 items, not ${pair.length}`);
    list.push(toName(pair[0]), toValue(pair[1]));
  }
  return list;
}

/** Where the first pair with that name is, or -1. @param {readonly unknown[]} list @param {string} name */
function findPair(list, name) {
  for (let at = 0; at < list.length; at += 2) if (list[at] === name) return at;
  return -1;
}

/** @template T @param {readonly T[]} list @param {string} name */
function pairValues(list, name) {
  const values = [];
  for (let at = 0; at < list.length; at += 2) if (list[at] === name) values.push(list[at + 1]);
  return values;
}

/**
 * Removes the pairs with that name from index `start` on; with a `value`, only those that have it.
 * @param {unknown[]} list @param {string} name @param {string} [value]
 */
function deletePairs(list, name, start = 0, value = undefined) {
  let kept = start;
  for (let at = start; at < list.length; at += 2) {
    if (list[at] === name && (value === undefined || list[at + 1] === value)) continue;
    list[kept++] = list[at];
    list[kept++] = list[at + 1];
  }
  if (kept < list.length) list.length = kept;
}

/**
 * Gives the first pair with that name the value, and removes the others.
 * @param {unknown[]} list @param {string} name @param {unknown} value
 */
function setPair(list, name, value) {
  const at = findPair(list, name);
  if (at < 0) {
    list.push(name, value);
  } else {
    list[at + 1] = value;
    deletePairs(list, name, at + 2);
  }
}

/** A copy in order of name, in which equal names keep their order. @param {readonly string[]} list */
function sortPairs(list) {
  const order = [];
  for (let at = 0; at < list.length; at += 2) order.push(at);
  order.sort((a, b) => (list[a] === list[b] ? 0 : list[a] < list[b] ? -1 : 1));
  const sorted = [];
  for (const at of order) sorted.push(list[at], list[at + 1]);
  return sorted;
}

module.exports = { definePairIterable, toPairList, findPair, pairValues, deletePairs, setPair, sortPairs };
