// `k6/timers`, whose functions are also global.

const { Timers } = require('heddle/k6/timers');
const { currentK6User } = require('heddle/k6/user');

/** @param {unknown} callback @param {unknown} delay @param {unknown[]} args @param {boolean} repeats */
function addTimer(callback, delay, args, repeats) {
  if (typeof callback !== 'function')
    throw new TypeError(`${repeats ? 'setInterval' : 'setTimeout'}'s callback isn't a callable function`);
  const user = currentK6User();
  return (user.timers ??= new Timers(user)).add(callback, Math.max(0, Number(delay) || 0), args, repeats);
}

/** @param {unknown} callback @param {unknown} delay @param {unknown[]} args */
const setTimeout = (callback, delay, ...args) => addTimer(callback, delay, args, false);
/** @param {unknown} callback @param {unknown} delay @param {unknown[]} args */
const setInterval = (callback, delay, ...args) => addTimer(callback, delay, args, true);
/** @param {unknown} id */
const clearTimeout = (id) => currentK6User().timers?.clear(Number(id));

module.exports = { clearInterval: clearTimeout, clearTimeout, setInterval, setTimeout };
