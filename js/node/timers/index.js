// node:timers. Unlike the globals, which follow HTML, these take only a function.

const timers = require('web/timers');
const immediates = require('web/immediates');

/** @typedef {(...args: any[]) => void} Callback */

/** @param {Callback} callback */
function checked(callback) {
  if (typeof callback !== 'function') require('base/errors').checkType(callback, 'function', 'callback');
  return callback;
}

/** @param {Callback} callback @param {number} [delay] @param {unknown[]} args */
const setTimeout = (callback, delay, ...args) => timers.setTimeout(checked(callback), delay, ...args);
/** @param {Callback} callback @param {number} [delay] @param {unknown[]} args */
const setInterval = (callback, delay, ...args) => timers.setInterval(checked(callback), delay, ...args);
/** @param {Callback} callback @param {unknown[]} args */
const setImmediate = (callback, ...args) => immediates.setImmediate(checked(callback), ...args);

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');
Object.defineProperty(setTimeout, PROMISIFIED, { get: () => require('node/timers/promises').setTimeout });
Object.defineProperty(setImmediate, PROMISIFIED, { get: () => require('node/timers/promises').setImmediate });

module.exports = {
  setTimeout,
  setInterval,
  setImmediate,
  clearTimeout: timers.clearTimeout,
  clearInterval: timers.clearInterval,
  clearImmediate: immediates.clearImmediate,
  get promises() {
    return require('node/timers/promises');
  },
};
