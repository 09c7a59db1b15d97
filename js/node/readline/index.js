// node:readline

const { nextTick } = require('core/loop');
const cursor = require('node/internal/cursor');
const { nodeError, invalidValue, notBuilt, checkType } = require('base/errors');
const { LineReader, ASK } = require('node/internal/line-reader');

/** @typedef {{ write(text: string, done?: Done): boolean } | null | undefined} Output */
/** @typedef {(error?: Error | null) => void} Done */

class Interface extends LineReader {
  /** @param {string} query @param {any} optionsOrCallback @param {(answer: string) => void} [lastArgument] */
  question(query, optionsOrCallback, lastArgument) {
    const callback = typeof optionsOrCallback === 'function' ? optionsOrCallback : lastArgument;
    if (typeof callback === 'function') this[ASK](query, optionsOrCallback?.signal, callback, () => {});
  }
}

Object.defineProperty(Interface.prototype.question, Symbol.for('nodejs.util.promisify.custom'), {
  get: () => require('node/readline/promises').Interface.prototype.question,
});

/** @param {Output} output @param {string} sequence @param {Done} [done] */
function send(output, sequence, done) {
  if (done !== undefined) checkType(done, 'function', 'callback');
  if (output != null && sequence !== '') return output.write(sequence, done);
  if (done) nextTick(done, null);
  return true;
}

/** @param {Output} output @param {number} x @param {number | Done} [y] @param {Done} [done] @returns {boolean} */
function cursorTo(output, x, y, done) {
  if (typeof y === 'function') return cursorTo(output, x, undefined, y);
  if (Number.isNaN(x) || Number.isNaN(y)) throw invalidValue(Number.isNaN(x) ? 'x' : 'y', NaN);
  if (typeof x === 'number') return send(output, cursor.cursorTo(x, y), done);
  if (typeof y !== 'number' || output == null) return send(output, '', done);
  throw nodeError(TypeError, 'ERR_INVALID_CURSOR_POS', 'Cannot set cursor row without setting its column');
}

module.exports = {
  Interface,
  /** @param {ConstructorParameters<typeof LineReader>} args */
  createInterface: (...args) => new Interface(...args),
  cursorTo,
  /** @param {Output} output @param {number} dx @param {number} dy @param {Done} [done] */
  moveCursor: (output, dx, dy, done) => send(output, cursor.moveCursor(dx, dy), done),
  /** @param {Output} output @param {number} direction @param {Done} [done] */
  clearLine: (output, direction, done) => send(output, cursor.clearLine(direction), done),
  /** @param {Output} output @param {Done} [done] */
  clearScreenDown: (output, done) => send(output, cursor.clearScreenDown(), done),
  emitKeypressEvents() {
    throw notBuilt('readline.emitKeypressEvents');
  },
  get promises() {
    return require('node/readline/promises');
  },
};
