// k6/data. The process keeps each element of a SharedArray once, as JSON, and a read makes a frozen value from that.

const { freezeDeeply } = require('heddle/k6/freeze');
const { currentK6User } = require('heddle/k6/user');

const native = binding('load');

/** @returns {never} */
function refuseChange() {
  throw new TypeError('SharedArray is immutable');
}

/** A proxy's handler. */
class Elements {
  #list;
  #length;

  /** @param {[list: number, length: number]} texts */
  constructor([list, length]) {
    this.#list = list;
    this.#length = length;
  }

  /** @param {string | symbol} key */
  #isIndex(key) {
    return typeof key === 'string' && +key >>> 0 < this.#length && `${+key >>> 0}` === key;
  }

  /** @param {any} target @param {string | symbol} key */
  get(target, key) {
    if (key === 'length') return this.#length;
    if (!this.#isIndex(key)) return target[key];
    return freezeDeeply(JSON.parse(native.readText(this.#list, Number(key))));
  }

  /** @param {object} target @param {string | symbol} key */
  has(target, key) {
    return this.#isIndex(key) || key in target;
  }

  ownKeys() {
    return [...Array.from({ length: this.#length }, (_, index) => `${index}`), 'length'];
  }

  /** @param {object} target @param {string | symbol} key */
  getOwnPropertyDescriptor(target, key) {
    const isElement = this.#isIndex(key);
    if (!isElement && key !== 'length') return undefined;
    return { value: this.get(target, key), writable: true, enumerable: isElement, configurable: isElement };
  }

  set = refuseChange;
  defineProperty = refuseChange;
  deleteProperty = refuseChange;
  preventExtensions = refuseChange;
}

/** @param {() => unknown} make */
function textsOf(make) {
  const array = make();
  if (!Array.isArray(array)) throw new TypeError('only arrays can be made into SharedArray');
  return Array.from(array, (element) => JSON.stringify(element) ?? 'null');
}

/** The first call with a name runs its function, and all others get that array. @param {unknown} name @param {any} make */
function SharedArray(name, make) {
  if (!currentK6User().isInInit) throw new Error('new SharedArray must be called in the init context');
  if (`${name}` === '') throw new TypeError("empty name provided to SharedArray's constructor");
  if (typeof make !== 'function')
    throw new TypeError("a function is expected as the second argument of SharedArray's constructor");
  if (make[Symbol.toStringTag] === 'AsyncFunction')
    throw new TypeError('SharedArray constructor does not support async functions as second argument');
  const key = `array ${name}`;
  return new Proxy([], new Elements(native.findTexts(key) ?? native.keepTexts(key, textsOf(make))));
}

module.exports = { SharedArray };
