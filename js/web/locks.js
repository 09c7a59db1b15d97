// https://w3c.github.io/web-locks/. Every import of node:worker_threads loads this, so the work is in web/lock-requests.

const { INTERNAL, checkInternal, defineInterface, requireArguments } = require('core/interface');

const requests = () => require('web/lock-requests');

class Lock {
  #name;
  #mode;

  /** @param {symbol} [key] */
  constructor(key = undefined, name = '', mode = '') {
    checkInternal(key);
    this.#name = name;
    this.#mode = mode;
  }

  get name() {
    return this.#name;
  }
  get mode() {
    return this.#mode;
  }
}
defineInterface(Lock);

class LockManager {
  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
  }

  #check() {}

  /** @param {string} name @param {unknown} options or, with two arguments, the callback @param {unknown} [callback] */
  request(name, options, callback = undefined) {
    const count = arguments.length;
    return new Promise((resolve, reject) => {
      this.#check();
      requireArguments(count, 2, 'LockManager.request');
      requests().request(`${name}`, count > 2 ? options : undefined, count > 2 ? callback : options, resolve, reject);
    });
  }

  async query() {
    this.#check();
    return requests().query();
  }
}
defineInterface(LockManager);

/** Called by worker/src/locks.rs. @param {number} id @param {boolean} wasStolen @returns {void} */
const hear = (id, wasStolen) => requests().hear(id, wasStolen);

module.exports = { Lock, LockManager, locks: new LockManager(INTERNAL), hear };
