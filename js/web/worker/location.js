// https://html.spec.whatwg.org/multipage/workers.html#worker-locations

const { agent } = require('core/agent');
const { INTERNAL, checkInternal, defineInterface } = require('core/interface');
const { URL } = require('web/url');

class WorkerLocation {
  #url = new URL(agent.url);

  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
  }

  get href() {
    return this.#url.href;
  }
  get origin() {
    return this.#url.origin;
  }
  get protocol() {
    return this.#url.protocol;
  }
  get host() {
    return this.#url.host;
  }
  get hostname() {
    return this.#url.hostname;
  }
  get port() {
    return this.#url.port;
  }
  get pathname() {
    return this.#url.pathname;
  }
  get search() {
    return this.#url.search;
  }
  get hash() {
    return this.#url.hash;
  }

  toString() {
    return this.#url.href;
  }
}
defineInterface(WorkerLocation);

module.exports = { WorkerLocation, location: new WorkerLocation(INTERNAL) };
