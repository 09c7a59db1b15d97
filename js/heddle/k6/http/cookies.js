// Cookies as k6 shows them: in a jar, on a request and on a response.

const { GoError } = require('heddle/k6/errors');
const { fromWire } = require('heddle/k6/http/headers');
const { toTarget } = require('heddle/k6/http/url');
const { isToken } = require('web/fetch/header-list');

const native = binding('load');

/** A user is one too. @typedef {{ cookiesFor(url: string, isOnlyHttpsSecure: boolean): string, storeCookie(url: string, cookie: string): void }} Store */
/** @typedef {Record<string, { name: string, value: string, replace: boolean }[]>} RequestCookies */

/** What k6 gives for a cookie without a date. */
const NO_EXPIRY = -6795364578871;

class OwnStore {
  #jar = native.createJar();

  /** @param {string} url @param {boolean} isOnlyHttpsSecure */
  cookiesFor(url, isOnlyHttpsSecure) {
    return native.cookiesFor(this.#jar, url, isOnlyHttpsSecure);
  }

  /** @param {string} url @param {string} cookie */
  storeCookie(url, cookie) {
    native.storeCookie(this.#jar, url, cookie);
  }
}

/** Without what a cookie cannot hold. @param {unknown} value */
const clean = (value) => `${value}`.replace(/[^ -~]|[";\\]/g, '');
/** @param {string} value */
const unquote = (value) => (value.length > 1 && value[0] === '"' && value.at(-1) === '"' ? value.slice(1, -1) : value);
/** @param {unknown} name */
const cleanName = (name) => `${name}`.replace(/[\r\n;=]/g, '-');

/** @param {Store} store @param {string} url @returns {[name: string, value: string][]} */
function storedFor(store, url) {
  const header = store.cookiesFor(url, true);
  if (header === '') return [];
  return header.split('; ').map((pair) => {
    const equals = pair.indexOf('=');
    return [pair.slice(0, equals), unquote(pair.slice(equals + 1))];
  });
}

/** @param {Store} store @param {string} url @param {string} block a response's */
function storeCookies(store, url, block) {
  if (!block.includes('\nset-cookie:')) return;
  for (const [, value] of block.matchAll(/\nset-cookie:([^\n]*)/g)) store.storeCookie(url, value);
}

/** @type {(jar: unknown) => Store | undefined} */
let storeOf;
/** @type {(store: Store) => CookieJar} */
let jarOf;
/** @type {Store | undefined} */
let nextStore;

class CookieJar {
  /** @type {Store} */
  #store = nextStore ?? new OwnStore();

  /** @param {unknown} url @param {unknown} name @param {unknown} value @param {any} [options] */
  set(url, name, value, options) {
    let cookie = `${cleanName(name)}=${clean(value)}`;
    for (const [key, given] of Object.entries(options ?? {})) {
      const attribute = key.toLowerCase();
      if (attribute === 'domain' || attribute === 'path') cookie += `; ${attribute}=${clean(given)}`;
      else if (attribute === 'max_age' && Math.trunc(given)) cookie += `; max-age=${Math.trunc(given)}`;
      else if (attribute === 'secure' && given) cookie += '; secure';
      else if (attribute === 'expires' && given !== '') {
        const date = new Date(`${given}`);
        if (Number.isNaN(+date)) throw new GoError(`unable to parse "expires" date string "${given}"`);
        cookie += `; expires=${date.toUTCString()}`;
      }
    }
    this.#store.storeCookie(toTarget(url).address, cookie);
    return true;
  }

  /** @param {unknown} url */
  cookiesForURL(url) {
    const groups = Map.groupBy(storedFor(this.#store, toTarget(url).address), ([name]) => name);
    return Object.fromEntries(Array.from(groups, ([name, pairs]) => [name, pairs.map(([, value]) => value)]));
  }

  /** @param {unknown} url @param {unknown} name */
  delete(url, name) {
    if (!name) throw new GoError('cookie: is null');
    this.#store.storeCookie(toTarget(url).address, `${cleanName(name)}=; max-age=0`);
  }

  /** @param {unknown} url */
  clear(url) {
    for (const name of Object.keys(this.cookiesForURL(url))) this.delete(url, name);
  }

  static {
    storeOf = (jar) =>
      Object(jar) === jar && #store in Object(jar) ? /** @type {CookieJar} */ (jar).#store : undefined;
    jarOf = (store) => {
      nextStore = store;
      const jar = new CookieJar();
      nextStore = undefined;
      return jar;
    };
  }
}

/** @typedef {{ name: string, value: string, replaces: boolean }} OwnCookie */

/** @param {any} cookies the parameter @returns {OwnCookie[] | undefined} */
function toOwnCookies(cookies) {
  if (cookies === undefined || cookies === null) return undefined;
  return Object.entries(cookies).flatMap(([name, given]) => {
    if (given === undefined || given === null) return [];
    if (typeof given !== 'object' || Array.isArray(given)) return { name, value: clean(given), replaces: false };
    return { name, value: clean(given.value ?? ''), replaces: Boolean(given.replace) };
  });
}

/**
 * Adds the request's own cookies and those of the jar to the Cookie header, and gives them as `request.cookies`.
 * @param {import('heddle/k6/http/headers').RequestHeaders} headers
 * @param {Store} store @param {string} url @param {OwnCookie[] | undefined} own
 * @returns {RequestCookies}
 */
function addCookies(headers, store, url, own) {
  let pairs = storedFor(store, url);
  if (own !== undefined) {
    const kept = pairs.filter(([name]) => !own.some((it) => it.replaces && it.name === name));
    pairs = [...own.map(({ name, value }) => /** @type {[string, string]} */ ([cleanName(name), value])), ...kept];
  }
  /** @type {RequestCookies} */
  const cookies = {};
  if (pairs.length === 0) return cookies;
  let header = headers.Cookie?.[0] ?? '';
  for (const [name, value] of pairs) {
    header += `${header && '; '}${name}=${/[ ,]/.test(value) ? `"${value}"` : value}`;
    const cookie = { name, value, replace: false };
    if (Object.hasOwn(cookies, name)) cookies[name].push(cookie);
    else if (name !== '__proto__') cookies[name] = [cookie];
  }
  headers.Cookie = [header];
  return cookies;
}

/** @param {string} line of Set-Cookie */
function parseCookie(line) {
  const [[name, value], ...attributes] = line.split(';').map((part) => {
    const equals = part.indexOf('=');
    return equals < 0 ? [part.trim()] : [part.slice(0, equals).trim(), unquote(part.slice(equals + 1).trim())];
  });
  if (value === undefined || !isToken(name) || clean(value) !== value) return [];
  const given = new Map(attributes.map(([key, text = '']) => [key.toLowerCase(), text]));
  const age = /^-?\d+$/.test(given.get('max-age') ?? '') ? Number(given.get('max-age')) : undefined;
  const expires = Date.parse(given.get('expires') ?? '');
  return {
    name,
    value,
    domain: given.get('domain') ?? '',
    path: given.get('path') ?? '',
    http_only: given.has('httponly'),
    secure: given.has('secure'),
    max_age: age === undefined ? 0 : age > 0 ? age : -1,
    expires: Number.isNaN(expires) ? NO_EXPIRY : expires,
  };
}

/** For `response.cookies`. @param {string} block */
function cookiesSetBy(block) {
  const cookies = [...block.matchAll(/\nset-cookie:([^\n]*)/g)].flatMap(([, line]) => parseCookie(fromWire(line)));
  return Object.fromEntries(Map.groupBy(cookies, ({ name }) => name));
}

module.exports = { CookieJar, addCookies, cookiesSetBy, jarOf, storeCookies, storeOf, toOwnCookies };
