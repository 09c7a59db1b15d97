// https://url.spec.whatwg.org/#url-class
// A URL is its serialised form and the offsets of its parts. Each change is one call to the parser.

const { defineInterface, requireArguments, INTERNAL } = require('core/interface');
const { lazyProperty } = require('core/lazy');

const native = binding('url');
const offsets = new Int32Array(7);

/** The serialised URL, or null if it is invalid. @param {string} input @param {string} [base] */
const parseHref = (input, base) => native.parse(offsets, input, base) ?? null;

/** @param {string} input @param {string} [base] @returns {never} */
function refuse(input, base) {
  const error = Object.assign(new TypeError('Invalid URL'), { code: 'ERR_INVALID_URL', input });
  throw base === undefined ? error : Object.assign(error, { base });
}

/** @param {unknown} base */
const toBase = (base) => (base === undefined ? undefined : `${base}`);

/** @type {typeof import('web/url/search-params') | undefined} */
let searchParams;
const loadSearchParams = () => (searchParams ??= require('web/url/search-params'));

class URL {
  #href = '';
  #protocolEnd = 0;
  #usernameEnd = 0;
  /** At the "@", where there are credentials. */
  #hostStart = 0;
  #hostEnd = 0;
  #pathStart = 0;
  #searchStart = 0;
  #hashStart = 0;
  /** @type {import('web/url/search-params').URLSearchParams | null} */
  #params = null;
  /** Whether `#params` has changed since the query was written. A run of changes then costs one writing. */
  #isStale = false;

  /** @param {unknown} url @param {unknown} [base] after INTERNAL, what the parser has just given */
  constructor(url, base = undefined) {
    if (url === INTERNAL) {
      this.#adopt(/** @type {string} */ (base));
      return;
    }
    requireArguments(arguments.length, 1, 'URL');
    const input = `${url}`;
    const from = toBase(base);
    this.#adopt(native.parse(offsets, input, from) ?? refuse(input, from));
  }

  /** @param {string} href fresh from the parser */
  #adopt(href) {
    this.#href = href;
    this.#protocolEnd = offsets[0];
    this.#usernameEnd = offsets[1];
    this.#hostStart = offsets[2];
    this.#hostEnd = offsets[3];
    this.#pathStart = offsets[4];
    this.#searchStart = offsets[5];
    this.#hashStart = offsets[6];
  }

  #freshHref() {
    if (this.#isStale) {
      this.#isStale = false;
      const query = loadSearchParams().serializeSearchParams(/** @type {object} */ (this.#params));
      const [before, hash] = [this.#href.slice(0, this.#searchStart), this.#href.slice(this.#hashStart)];
      const search = query ? `?${query}` : '';
      this.#href = before + search + hash;
      this.#hashStart = before.length + search.length;
    }
    return this.#href;
  }

  /** @param {string} part @param {unknown} value */
  #update(part, value) {
    const text = `${value}`;
    this.#adopt(native.update(offsets, this.#freshHref(), part, text));
  }

  #query() {
    return this.#href.slice(this.#searchStart + 1, this.#hashStart);
  }

  #resetParams() {
    this.#isStale = false;
    if (this.#params !== null) loadSearchParams().resetSearchParams(this.#params, this.#query());
  }

  /** @param {number} end */
  #hostUpTo(end) {
    const start = this.#hostStart;
    return this.#href.slice(start < this.#hostEnd && this.#href[start] === '@' ? start + 1 : start, end);
  }

  #hasPort() {
    return this.#hostEnd < this.#pathStart && this.#href[this.#hostEnd] === ':';
  }

  #host() {
    return this.#hostUpTo(this.#hasPort() ? this.#pathStart : this.#hostEnd);
  }

  /** @param {unknown} url @param {unknown} [base] */
  static parse(url, base = undefined) {
    requireArguments(arguments.length, 1, 'URL.parse');
    return parseUrl(`${url}`, toBase(base));
  }

  /** @param {unknown} url @param {unknown} [base] */
  static canParse(url, base = undefined) {
    requireArguments(arguments.length, 1, 'URL.canParse');
    return parseHref(`${url}`, toBase(base)) !== null;
  }

  /** @param {unknown} blob */
  static createObjectURL(blob) {
    return require('web/blob/object-url').createObjectUrl(blob);
  }

  /** @param {unknown} url */
  static revokeObjectURL(url) {
    requireArguments(arguments.length, 1, 'URL.revokeObjectURL');
    require('web/blob/object-url').revokeObjectUrl(`${url}`);
  }

  get href() {
    return this.#freshHref();
  }
  set href(value) {
    const input = `${value}`;
    this.#adopt(parseHref(input) ?? refuse(input));
    this.#resetParams();
  }

  /** @returns {string} */
  get origin() {
    const protocol = this.#href.slice(0, this.#protocolEnd);
    if (protocol === 'blob:') {
      const inner = URL.parse(this.#href.slice(this.#pathStart, this.#searchStart));
      return inner?.protocol.match(/^https?:/) ? inner.origin : 'null';
    }
    return /^(?:https?|wss?|ftp):/.test(protocol) ? `${protocol}//${this.#host()}` : 'null';
  }

  get protocol() {
    return this.#href.slice(0, this.#protocolEnd);
  }
  set protocol(value) {
    this.#update('protocol', value);
  }

  get username() {
    return this.#href.slice(this.#protocolEnd + 2, this.#usernameEnd);
  }
  set username(value) {
    this.#update('username', value);
  }

  get password() {
    return this.#href.slice(this.#usernameEnd + 1, this.#hostStart);
  }
  set password(value) {
    this.#update('password', value);
  }

  get host() {
    return this.#host();
  }
  set host(value) {
    this.#update('host', value);
  }

  get hostname() {
    return this.#hostUpTo(this.#hostEnd);
  }
  set hostname(value) {
    this.#update('hostname', value);
  }

  get port() {
    return this.#hasPort() ? this.#href.slice(this.#hostEnd + 1, this.#pathStart) : '';
  }
  set port(value) {
    this.#update('port', value);
  }

  get pathname() {
    return this.#href.slice(this.#pathStart, this.#searchStart);
  }
  set pathname(value) {
    this.#update('pathname', value);
  }

  get search() {
    const href = this.#freshHref();
    return this.#hashStart - this.#searchStart > 1 ? href.slice(this.#searchStart, this.#hashStart) : '';
  }
  set search(value) {
    this.#update('search', value);
    this.#resetParams();
  }

  get searchParams() {
    return (this.#params ??= loadSearchParams().searchParamsOf(this, this.#query(), URL.#markStale));
  }

  get hash() {
    return this.#href.length - this.#hashStart > 1 ? this.#href.slice(this.#hashStart) : '';
  }
  set hash(value) {
    this.#update('hash', value);
  }

  toString() {
    return this.#freshHref();
  }
  toJSON() {
    return this.#freshHref();
  }

  /** @param {URL} url */
  static #markStale(url) {
    url.#isStale = true;
  }
}
defineInterface(URL);

/** @param {string} input @param {string} [base] @returns {URL | null} */
function parseUrl(input, base) {
  const href = parseHref(input, base);
  return href === null ? null : new URL(INTERNAL, href);
}

module.exports = { URL, parseHref, parseUrl };
lazyProperty(module.exports, 'URLSearchParams', () => loadSearchParams().URLSearchParams);
