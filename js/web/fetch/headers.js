// https://fetch.spec.whatwg.org/#headers-class
// No name is forbidden: outside a browser, a program must be able to send Cookie and Set-Cookie.

const { defineInterface, requireArguments, isObject, INTERNAL } = require('base/idl');
const { definePairIterable, toPairList, pairValues, deletePairs, setPair, sortPairs } = require('web/pair-iterable');
const { headerList, headerValue, copyHeaders, combine, isToken, trimHttpSpace } = require('web/fetch/header-list');

/** @typedef {import('web/fetch/header-list').HeaderOwner & { immutable: boolean }} Owner */

/** Programs use a few names again and again, so each is checked and lowered once. @type {Map<string, string>} */
const knownNames = new Map();
const MAX_KNOWN_NAMES = 512;
const MAX_KNOWN_LENGTH = 64;

/** @param {unknown} input */
function toName(input) {
  const text = `${input}`;
  let name = knownNames.get(text);
  if (name !== undefined) return name;
  if (!isToken(text)) throw new TypeError(`${JSON.stringify(text)} is not a valid header name`);
  name = text.toLowerCase();
  if (knownNames.size === MAX_KNOWN_NAMES) knownNames.clear();
  if (text.length <= MAX_KNOWN_LENGTH) knownNames.set(text, name);
  return name;
}

// oxlint-disable-next-line no-control-regex -- NUL is one of the characters to refuse
const NOT_IN_A_VALUE = /[\0\n\r\u0100-\uffff]/;

/** The message leaves the value out, since it may be a secret. @param {unknown} input */
function toValue(input) {
  const value = trimHttpSpace(`${input}`);
  if (NOT_IN_A_VALUE.test(value)) {
    throw new TypeError('A header value cannot contain a line break, NUL or a character above U+00FF');
  }
  return value;
}

/** What iteration shows. @param {string[]} list */
function sortAndCombine(list) {
  const sorted = sortPairs(list);
  let length = 0;
  for (let at = 0; at < sorted.length; at += 2) {
    const name = sorted[at];
    if (length > 0 && sorted[length - 2] === name && name !== 'set-cookie') {
      sorted[length - 1] = combine(sorted[length - 1], name, sorted[at + 1]);
    } else {
      sorted[length++] = name;
      sorted[length++] = sorted[at + 1];
    }
  }
  sorted.length = length;
  return sorted;
}

/** Converts a HeadersInit. @type {(init: unknown) => import('web/fetch/header-list').RawHeaders} */
let toRawHeaders;

class Headers {
  /** @type {Owner} */
  #owner;
  /** @type {string[] | null} */
  #sorted = null;

  /** @param {unknown} [init] @param {Owner} [owner] after INTERNAL, the request or response that this is a view of */
  constructor(init = undefined, owner = undefined) {
    if (init === INTERNAL) this.#owner = /** @type {Owner} */ (owner);
    else this.#owner = { headers: init === undefined ? [] : toRawHeaders(init), immutable: false };
  }

  #listToChange() {
    if (this.#owner.immutable) throw new TypeError('These headers are immutable; change a copy from new Headers()');
    this.#sorted = null;
    return headerList(this.#owner);
  }

  /** @param {string} name @param {string} value */
  append(name, value) {
    requireArguments(arguments.length, 2, 'Headers.append');
    name = toName(name);
    value = toValue(value);
    this.#listToChange().push(name, value);
  }

  /** @param {string} name */
  delete(name) {
    requireArguments(arguments.length, 1, 'Headers.delete');
    name = toName(name);
    deletePairs(this.#listToChange(), name);
  }

  /** @param {string} name */
  get(name) {
    requireArguments(arguments.length, 1, 'Headers.get');
    return headerValue(this.#owner, toName(name));
  }

  getSetCookie() {
    return pairValues(headerList(this.#owner), 'set-cookie');
  }

  /** @param {string} name */
  has(name) {
    requireArguments(arguments.length, 1, 'Headers.has');
    return headerValue(this.#owner, toName(name)) !== null;
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    requireArguments(arguments.length, 2, 'Headers.set');
    name = toName(name);
    value = toValue(value);
    setPair(this.#listToChange(), name, value);
  }

  static {
    definePairIterable(Headers, (self) => (self.#sorted ??= sortAndCombine(headerList(self.#owner))));
    const iterate = Reflect.get(Headers.prototype, Symbol.iterator);
    toRawHeaders = (init) => {
      const isPlainHeaders = isObject(init) && #owner in init && Reflect.get(init, Symbol.iterator) === iterate;
      return isPlainHeaders ? copyHeaders(init.#owner) : toPairList(init, toName, toValue, 'headers');
    };
  }
}
defineInterface(Headers);

module.exports = { Headers, toRawHeaders };
