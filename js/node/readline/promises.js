// node:readline/promises

const { nextTick } = require('core/loop');
const cursor = require('node/internal/cursor');
const { invalidType, checkInteger } = require('base/errors');
const { LineReader, ASK } = require('node/internal/line-reader');

class Interface extends LineReader {
  /** @param {string} query @param {{ signal?: unknown }} [options] @returns {Promise<string>} */
  question(query, options) {
    return new Promise((resolve, reject) => this[ASK](query, options?.signal, resolve, reject));
  }
}

/** Cursor movements, collected until `commit`. */
class Readline {
  #output;
  #autoCommit;
  #pending = '';

  /** @param {{ write(text: string, done?: () => void): unknown }} output @param {{ autoCommit?: boolean }} [options] */
  constructor(output, options) {
    if (typeof output?.write !== 'function') throw invalidType('stream', 'an instance of Writable', output);
    this.#output = output;
    this.#autoCommit = options?.autoCommit;
  }

  /** @param {string} sequence */
  #add(sequence) {
    if (this.#autoCommit) nextTick(() => this.#output.write(sequence));
    else this.#pending += sequence;
    return this;
  }

  /** @param {number} x @param {number} [y] */
  cursorTo(x, y) {
    checkInteger(x, 'x');
    if (y != null) checkInteger(y, 'y');
    return this.#add(cursor.cursorTo(x, y));
  }

  /** @param {number} dx @param {number} dy */
  moveCursor(dx, dy) {
    checkInteger(dx, 'dx');
    checkInteger(dy, 'dy');
    return this.#add(cursor.moveCursor(dx, dy));
  }

  /** @param {number} direction */
  clearLine(direction) {
    checkInteger(direction, 'dir', -1, 1);
    return this.#add(cursor.clearLine(direction));
  }

  clearScreenDown() {
    return this.#add(cursor.clearScreenDown());
  }

  /** @returns {Promise<void>} */
  commit() {
    const sequences = this.#pending;
    this.#pending = '';
    return new Promise((resolve) => this.#output.write(sequences, () => resolve()));
  }

  rollback() {
    this.#pending = '';
    return this;
  }
}

/** @param {ConstructorParameters<typeof LineReader>} args */
const createInterface = (...args) => new Interface(...args);

module.exports = { Interface, Readline, createInterface };
