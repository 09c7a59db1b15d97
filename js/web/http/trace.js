// Publishes one hop of a fetch on undici's diagnostics channels, where tracing packages look for `fetch`.

const { hook } = require('core/hooks');
const { headerPairs } = require('web/http/wire');
const { isToken } = require('web/fetch/header-list');
const { URL } = require('web/url');

/** @param {string} name @param {object} message */
const publish = (name, message) => hook('diagnostics').channel(`undici:request:${name}`).publish(message);

class Trace {
  #request;
  #isOver = false;

  /** @param {string} method @param {string} url @param {string} block */
  constructor(method, url, block) {
    const { origin, pathname, search } = new URL(url);
    /** With the headers that subscribers have added. */
    this.block = block;
    const headers = headerPairs(block).flat();
    /** @param {string} name @param {string} value */
    const addHeader = (name, value) => {
      if (!isToken(name) || /[\0\r\n]/.test(value)) throw new TypeError(`${JSON.stringify(name)} is an invalid header`);
      headers.push(name, value);
      this.block += `${name.toLowerCase()}:${value}\n`;
      return this.#request;
    };
    this.#request = /** @type {any} */ ({
      origin,
      method,
      path: pathname + search,
      headers,
      completed: false,
      addHeader,
    });
    publish('create', { request: this.#request });
  }

  /** @param {number} statusCode @param {string} statusText @param {string} block */
  respond(statusCode, statusText, block) {
    const { Buffer } = /** @type {any} */ (globalThis);
    const headers = headerPairs(block).flatMap((pair) => pair.map((text) => Buffer.from(text, 'latin1')));
    publish('headers', { request: this.#request, response: { statusCode, statusText, headers } });
  }

  /** @param {unknown} [error] */
  end(error) {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#request.completed = error === undefined;
    if (error === undefined) publish('trailers', { request: this.#request, trailers: [] });
    else publish('error', { request: this.#request, error });
  }
}

module.exports = { Trace };
