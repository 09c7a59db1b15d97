// https://url.spec.whatwg.org/#interface-urlsearchparams

const { defineInterface, requireArguments, isObject, toUSVString, INTERNAL } = require('base/idl');
const {
  definePairIterable,
  toPairList,
  findPair,
  pairValues,
  deletePairs,
  setPair,
  sortPairs,
} = require('web/pair-iterable');
const { parseUrlencoded, serializeUrlencoded } = require('web/url/urlencoded');

/** @typedef {import('web/url').URL} URL */

/** Undefined for an object of another class. @type {(value: object) => string | undefined} */
let serializeSearchParams;
/** @type {(params: URLSearchParams, query: string) => void} */
let resetSearchParams;
/** @type {(url: URL, query: string, onChange: (url: URL) => void) => URLSearchParams} */
let searchParamsOf;

/** @param {unknown} init */
function toList(init) {
  if (isObject(init)) return toPairList(init, toUSVString, toUSVString, 'the search parameters', true);
  const text = toUSVString(init);
  return parseUrlencoded(text.startsWith('?') ? text.slice(1) : text);
}

class URLSearchParams {
  /** @type {string[]} */
  #list;
  /** @type {URL | null} */
  #url = null;
  /** @type {((url: URL) => void) | null} */
  #onChange = null;

  /** @param {unknown} [init] @param {string} [query] after INTERNAL */
  constructor(init = '', query = '') {
    this.#list = init === INTERNAL ? parseUrlencoded(query) : toList(init);
  }

  #changed() {
    if (this.#url !== null) this.#onChange?.(this.#url);
  }

  get size() {
    return this.#list.length / 2;
  }

  /** @param {string} name @param {string} value */
  append(name, value) {
    requireArguments(arguments.length, 2, 'URLSearchParams.append');
    this.#list.push(toUSVString(name), toUSVString(value));
    this.#changed();
  }

  /** @param {string} name @param {string} [value] */
  delete(name, value = undefined) {
    requireArguments(arguments.length, 1, 'URLSearchParams.delete');
    deletePairs(this.#list, toUSVString(name), 0, value === undefined ? undefined : toUSVString(value));
    this.#changed();
  }

  /** @param {string} name */
  get(name) {
    requireArguments(arguments.length, 1, 'URLSearchParams.get');
    const list = this.#list;
    const text = `${name}`;
    // A name that is found is well formed, which spares the slow conversion.
    let at = findPair(list, text);
    if (at < 0 && !text.isWellFormed()) at = findPair(list, text.toWellFormed());
    return at < 0 ? null : list[at + 1];
  }

  /** @param {string} name */
  getAll(name) {
    requireArguments(arguments.length, 1, 'URLSearchParams.getAll');
    return pairValues(this.#list, toUSVString(name));
  }

  /** @param {string} name @param {string} [value] */
  has(name, value = undefined) {
    requireArguments(arguments.length, 1, 'URLSearchParams.has');
    if (value === undefined) return findPair(this.#list, toUSVString(name)) >= 0;
    return pairValues(this.#list, toUSVString(name)).includes(toUSVString(value));
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    requireArguments(arguments.length, 2, 'URLSearchParams.set');
    setPair(this.#list, toUSVString(name), toUSVString(value));
    this.#changed();
  }

  sort() {
    this.#list = sortPairs(this.#list);
    this.#changed();
  }

  toString() {
    return serializeUrlencoded(this.#list);
  }

  static {
    definePairIterable(URLSearchParams, (params) => params.#list);
    serializeSearchParams = (value) => (#list in value ? serializeUrlencoded(value.#list) : undefined);
    resetSearchParams = (params, query) => void (params.#list = parseUrlencoded(query));
    searchParamsOf = (url, query, onChange) => {
      const params = new URLSearchParams(INTERNAL, query);
      params.#url = url;
      params.#onChange = onChange;
      return params;
    };
  }
}
defineInterface(URLSearchParams);

module.exports = { URLSearchParams, serializeSearchParams, resetSearchParams, searchParamsOf };
