// A script's view of its user's cookies.

const { URL } = require('node/url');
const { invalidValue } = require('base/errors');

/** A semicolon would start an attribute. @param {unknown} value @param {string} name */
function toPart(value, name, forbidden = /[;\p{Cc}]/u) {
  if (forbidden.test(`${value}`)) throw invalidValue(name, value, 'has a character that a cookie cannot hold');
  return `${value}`;
}

class CookieJar {
  #user;

  /** @param {import('heddle/load/user').User} user */
  constructor(user) {
    this.#user = user;
  }

  /** @param {string | URL} url @param {string} name @param {string} value @param {Record<string, unknown>} options */
  set(url, name, value, { domain, path, expires, max_age: maxAge, secure, http_only: httpOnly } = {}) {
    const parts = [`${toPart(name, 'name', /^$|[;=\s\p{Cc}]/u)}=${toPart(value, 'value')}`];
    const date = expires instanceof Date ? expires.toUTCString() : expires;
    for (const [key, given] of Object.entries({ domain, path, expires: date, 'max-age': maxAge }))
      if (given !== undefined) parts.push(`${key}=${toPart(given, key)}`);
    if (secure) parts.push('secure');
    if (httpOnly) parts.push('httponly');
    this.#user.storeCookie(new URL(url).href, parts.join('; '));
  }

  /** @param {string | URL} url @returns {Record<string, string[]>} */
  cookiesForURL(url) {
    const found = new Map();
    for (const [, name, value] of this.#user.cookiesFor(new URL(url).href).matchAll(/(?:^|; )([^=]*)=([^;]*)/g))
      found.set(name, [...(found.get(name) ?? []), value]);
    return Object.fromEntries(found);
  }

  /** Expires it under each domain and path from which it would be sent. @param {string | URL} url @param {string} name */
  delete(url, name) {
    const { hostname, pathname, href } = new URL(url);
    const parents = hostname.split('.').map((_, index, labels) => `; domain=${labels.slice(index).join('.')}`);
    const ends = [...pathname.matchAll(/\//g)].flatMap(({ index }) => [index || 1, index + 1]);
    for (const domain of ['', ...parents]) {
      for (const end of new Set([...ends, pathname.length]))
        this.#user.storeCookie(href, `${name}=; max-age=0; path=${pathname.slice(0, end)}${domain}`);
    }
  }

  /** @param {string | URL} url */
  clear(url) {
    for (const name of Object.keys(this.cookiesForURL(url))) this.delete(url, name);
  }
}

module.exports = { CookieJar };
