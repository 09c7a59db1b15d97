// https://urlpattern.spec.whatwg.org/
// natives/url turns each component of a pattern into a regular expression, and the matching happens here.

const { defineInterface, isObject, toDictionary, toUSVString } = require('base/idl');
const { parseUrl } = require('web/url');

const native = binding('urlPattern');

const COMPONENTS = ['protocol', 'username', 'password', 'hostname', 'port', 'pathname', 'search', 'hash'];
const MEMBERS = [...COMPONENTS, 'baseURL'];
const SPECIAL_SCHEMES = ['http', 'https', 'ws', 'wss', 'ftp', 'file'];

/** @typedef {string | Record<string, string>} Input */
/**
 * @typedef {object} Component
 * @property {string} pattern
 * @property {RegExp} regExp
 * @property {string[]} names
 * @property {Record<string, string>} blankGroups each result starts as a copy, so a group can be called __proto__
 */

/** @param {unknown} value @returns {Input} */
function toInput(value) {
  if (value != null && !isObject(value)) return toUSVString(value);
  const init = toDictionary(value, 'The input');
  /** @type {Record<string, string>} */
  const input = {};
  for (const name of MEMBERS) {
    const part = init[name];
    if (part !== undefined) input[name] = toUSVString(part);
  }
  return input;
}

/** @param {Input} input @param {string | undefined} base */
function toParts(input, base) {
  if (typeof input === 'string') return MEMBERS.map((name) => (name === 'baseURL' ? base : undefined));
  if (base !== undefined) throw new TypeError('With an object as the input, give the base as its baseURL');
  return MEMBERS.map((name) => input[name]);
}

/** @param {string} source @param {boolean} ignoreCase */
function toRegExp(source, ignoreCase) {
  try {
    // The parser writes a segment as [^/], which the standard's "v" flag wants escaped.
    return new RegExp(source.replaceAll('[^/]', '[^\\/]'), ignoreCase ? 'vi' : 'v');
  } catch (cause) {
    throw new TypeError(`Invalid URL pattern: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

/** @param {Input} input @param {string | undefined} base @param {boolean} ignoreCase */
function compile(input, base, ignoreCase) {
  const parts = toParts(input, base);
  const text = typeof input === 'string' ? input : undefined;
  // How the rest is read depends on the protocol, which is known only after a first reading.
  const read = (/** @type {boolean} */ isSpecial) => native.compile(parts, text, ignoreCase, isSpecial);
  /** @param {ReturnType<typeof read>} reading */
  function isSpecial(reading) {
    const protocol = toRegExp(reading[0][0][1], false);
    return SPECIAL_SCHEMES.some((scheme) => protocol.test(scheme));
  }
  let compiled;
  try {
    compiled = read(true);
  } catch (error) {
    if (isSpecial(read(false))) throw error;
  }
  if (compiled === undefined || !isSpecial(compiled)) compiled = read(false);
  const firstCaseless = COMPONENTS.indexOf('pathname');
  const components = compiled[0].map(([pattern, source, names], index) => ({
    pattern,
    names,
    regExp: toRegExp(source, ignoreCase && index >= firstCaseless),
    blankGroups: Object.fromEntries(names.map((name) => [name, ''])),
  }));
  return { components, hasRegExpGroups: compiled[1] };
}

/** A router tries one URL on pattern after pattern. @type {[string?, string?, string[]?]} */
const lastSplit = [undefined, undefined, undefined];

/** The eight components, or undefined for an invalid URL. @param {Input} input @param {string | undefined} base */
function splitInput(input, base) {
  if (typeof input !== 'string') return native.canonicalize(toParts(input, base));
  if (input !== lastSplit[0] || base !== lastSplit[1]) {
    lastSplit[2] = splitUrl(input, base);
    lastSplit[0] = input;
    lastSplit[1] = base;
  }
  return lastSplit[2];
}

/** @param {string} input @param {string | undefined} base */
function splitUrl(input, base) {
  const url = parseUrl(input, base);
  if (url === null) return undefined;
  const { protocol, username, password, hostname, port, pathname, search, hash } = url;
  return [protocol.slice(0, -1), username, password, hostname, port, pathname, search.slice(1), hash.slice(1)];
}

/** @param {Component[]} components @param {string[]} values */
const matchesAll = (components, values) =>
  components.every(({ pattern, regExp }, index) => pattern === '*' || regExp.test(values[index]));

/** Null if it does not match. @param {Component} component @param {string} input */
function componentResult({ pattern, regExp, names, blankGroups }, input) {
  if (pattern === '*') return { groups: { 0: input }, input };
  const match = regExp.exec(input);
  if (match === null) return null;
  const groups = { ...blankGroups };
  for (let index = 0; index < names.length; index++) groups[names[index]] = match[index + 1];
  return { groups, input };
}

/** @param {unknown} base */
const toBase = (base) => (base === undefined ? undefined : toUSVString(base));

class URLPattern {
  #components;
  #hasRegExpGroups;

  /** @param {unknown} [input] @param {unknown} [base] or the options @param {unknown} [options] */
  constructor(input = undefined, base = undefined, options = undefined) {
    if (arguments.length < 3 && (base == null || isObject(base))) [base, options] = [undefined, base];
    const compiled = compile(toInput(input), toBase(base), Boolean(toDictionary(options, 'The options').ignoreCase));
    this.#components = compiled.components;
    this.#hasRegExpGroups = compiled.hasRegExpGroups;
  }

  /** @param {unknown} [input] @param {unknown} [base] */
  test(input = undefined, base = undefined) {
    const components = this.#components;
    const values = splitInput(toInput(input), toBase(base));
    return values !== undefined && matchesAll(components, values);
  }

  /** @param {unknown} [input] @param {unknown} [base] */
  exec(input = undefined, base = undefined) {
    const components = this.#components;
    const given = toInput(input);
    const from = toBase(base);
    const values = splitInput(given, from);
    if (values === undefined) return null;
    const result = (/** @type {number} */ index) => componentResult(components[index], values[index]);
    // The path decides most cases.
    const pathname = result(5);
    if (pathname === null) return null;
    const protocol = result(0),
      username = result(1),
      password = result(2),
      hostname = result(3);
    const port = result(4),
      search = result(6),
      hash = result(7);
    if (!(protocol && username && password && hostname && port && search && hash)) return null;
    const inputs = from === undefined ? [given] : [given, from];
    return { hash, hostname, inputs, password, pathname, port, protocol, search, username };
  }

  get protocol() {
    return this.#components[0].pattern;
  }
  get username() {
    return this.#components[1].pattern;
  }
  get password() {
    return this.#components[2].pattern;
  }
  get hostname() {
    return this.#components[3].pattern;
  }
  get port() {
    return this.#components[4].pattern;
  }
  get pathname() {
    return this.#components[5].pattern;
  }
  get search() {
    return this.#components[6].pattern;
  }
  get hash() {
    return this.#components[7].pattern;
  }
  get hasRegExpGroups() {
    return this.#hasRegExpGroups;
  }
}
defineInterface(URLPattern);

module.exports = { URLPattern };
