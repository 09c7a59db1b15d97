// The handlers of lazy arrays and objects. A target has the marks, and is otherwise empty until a script asks whether
// its proxy is frozen: a proxy may only say so if its target is.

const { METHODS } = require('heddle/share/array-methods');
const { MEMORY, SLOT } = require('heddle/share/memory');

const RECORD = 1;
const [ZERO, NINE] = [48, 57];

/** @returns {never} */
function refuseWrite() {
  throw new TypeError('A shared value cannot be changed. unshare() makes a writable copy.');
}

/** The array index that a key spells, or -1. @param {string} key */
function indexOf(key) {
  const first = key.charCodeAt(0);
  if (!(first >= ZERO && first <= NINE) || (first === ZERO && key.length > 1)) return -1;
  let index = first - ZERO;
  for (let i = 1; i < key.length; i++) {
    const digit = key.charCodeAt(i) - ZERO;
    if (digit < 0 || digit > 9) return -1;
    index = index * 10 + digit;
  }
  return index < 2 ** 32 - 1 ? index : -1;
}

/** An own property's value, or else the memory. @typedef {(target: any, key: string) => unknown} Own */

/** @type {Own} */
function ownOfArray(target, key) {
  const memory = target[MEMORY];
  const slot = target[SLOT];
  const length = memory.detailOf(slot);
  if (key === 'length') return length;
  const index = indexOf(key);
  const first = memory.contentsOf(slot);
  return index >= 0 && index < length ? memory.element(first + index, first + length) : memory;
}

/** @type {Own} */
function ownOfObject(target, key) {
  const memory = target[MEMORY];
  const slot = target[SLOT];
  if (memory.kindOf(slot) === RECORD) {
    const position = memory.keysOf(memory.detailOf(slot)).get(key);
    return position === undefined ? memory : memory.at(memory.contentsOf(slot) + position);
  }
  const index = indexOf(key);
  return memory.lookUp(slot, index < 0 ? key : index);
}

/** @param {any} target @returns {string[]} */
function keysOfArray(target) {
  const keys = Array.from({ length: target[MEMORY].detailOf(target[SLOT]) }, (_, index) => `${index}`);
  keys.push('length');
  return keys;
}

/** @param {any} target @returns {string[]} */
function keysOfObject({ [MEMORY]: memory, [SLOT]: slot }) {
  if (memory.kindOf(slot) === RECORD) return [...memory.keysOf(memory.detailOf(slot)).keys()];
  const first = memory.contentsOf(slot);
  return Array.from({ length: memory.detailOf(slot) }, (_, entry) => `${memory.at(first + entry * 2)}`);
}

/** All traps but `get`. @param {Own} own @param {(target: any) => string[]} ownKeys @returns {ProxyHandler<any>} */
function commonTraps(own, ownKeys) {
  /** @param {any} target @param {string | symbol} key */
  const isOwn = (target, key) => typeof key === 'string' && own(target, key) !== target[MEMORY];

  /** @param {any} target @param {string | symbol} key */
  function getOwnPropertyDescriptor(target, key) {
    if (typeof key !== 'string' || !Object.isExtensible(target)) return Reflect.getOwnPropertyDescriptor(target, key);
    const value = own(target, key);
    if (value === target[MEMORY]) return undefined;
    const isLength = key === 'length' && Array.isArray(target);
    return { value, writable: isLength, enumerable: !isLength, configurable: !isLength };
  }

  /** @param {any} target */
  function fill(target) {
    if (!Object.isExtensible(target)) return;
    for (const key of ownKeys(target)) {
      if (Array.isArray(target)) target[/** @type {any} */ (key)] = own(target, key);
      else Object.defineProperty(target, key, { value: own(target, key), enumerable: true, configurable: true });
    }
    Object.freeze(target);
  }

  return {
    ownKeys,
    getOwnPropertyDescriptor,
    has: (target, key) => isOwn(target, key) || key in target,
    // An heir may take a new property.
    set: (target, key, value, receiver) =>
      isOwn(target, key) ? refuseWrite() : Reflect.set(target, key, value, receiver),
    deleteProperty: (target, key) => !isOwn(target, key) || refuseWrite(),
    defineProperty: (target, key, descriptor) =>
      (!Object.isExtensible(target) && Reflect.defineProperty(target, key, descriptor)) || refuseWrite(),
    setPrototypeOf: (target, prototype) => prototype === Object.getPrototypeOf(target) || refuseWrite(),
    isExtensible: (target) => (fill(target), false),
    preventExtensions: (target) => (fill(target), true),
  };
}

/** @type {ProxyHandler<any>} */
const arrayHandler = {
  get(target, key, receiver) {
    if (typeof key === 'string') {
      const value = ownOfArray(target, key);
      if (value !== target[MEMORY]) return value;
    }
    return METHODS.get(key) ?? Reflect.get(target, key, receiver);
  },
  ...commonTraps(ownOfArray, keysOfArray),
};

/** @type {ProxyHandler<any>} */
const objectHandler = {
  get(target, key, receiver) {
    if (typeof key === 'string') {
      const value = ownOfObject(target, key);
      if (value !== target[MEMORY]) return value;
    }
    return Reflect.get(target, key, receiver);
  },
  ...commonTraps(ownOfObject, keysOfObject),
};

module.exports = { arrayHandler, objectHandler, refuseWrite };
