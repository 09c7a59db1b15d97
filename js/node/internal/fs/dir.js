// `fs.Dir`, over a listing that was read when it was opened.

const { checkType, nodeError } = require('base/errors');
const { settle } = require('node/internal/fs/forms');

/** @typedef {InstanceType<typeof import('node/internal/fs/stats').Dirent>} Dirent */

/** @template T @param {() => T} action @param {any} callback @returns {Promise<T> | undefined} */
function later(action, callback) {
  const outcome = new Promise((resolve) => resolve(action()));
  if (callback === undefined) return outcome;
  checkType(callback, 'function', 'callback');
  outcome.then(
    (result) => settle(callback, null, result),
    (error) => settle(callback, error),
  );
  return undefined;
}

class Dir {
  #path;
  /** Last first. @type {Dirent[] | undefined} */
  #entries;

  /** @param {FsPath} path @param {Dirent[]} entries */
  constructor(path, entries) {
    this.#path = path;
    this.#entries = entries.toReversed();
  }

  get path() {
    return this.#path;
  }

  #remaining() {
    if (this.#entries === undefined) throw nodeError(Error, 'ERR_DIR_CLOSED', 'Directory handle was closed');
    return this.#entries;
  }

  readSync() {
    return this.#remaining().pop() ?? null;
  }

  closeSync() {
    this.#remaining();
    this.#entries = undefined;
  }

  /** @param {Function} [callback] */
  read(callback) {
    return later(() => this.readSync(), callback);
  }

  /** @param {Function} [callback] */
  close(callback) {
    return later(() => this.closeSync(), callback);
  }

  async *entries() {
    try {
      for (let entry; (entry = this.readSync());) yield entry;
    } finally {
      this.#entries = undefined;
    }
  }

  [Symbol.asyncIterator]() {
    return this.entries();
  }

  [Symbol.dispose]() {
    this.#entries = undefined;
  }

  async [Symbol.asyncDispose]() {
    this.#entries = undefined;
  }
}

module.exports = { Dir };
