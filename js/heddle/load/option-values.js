// Checks the values of options, and puts them into words.

const { inspect } = require('base/inspect');
const { isRecord } = require('heddle/load/record');

const MAX_RATE = 100_000_000;
const DAY = 86_400_000;
const LONGEST_TIME = 365 * DAY;
/** @type {Record<string, number>} */
const UNITS = { d: DAY, h: 3_600_000, m: 60_000, s: 1000, ms: 1, us: 1e-3, '\u00b5s': 1e-3, ns: 1e-6 };

class PlanError extends Error {}

/** @param {string} name @param {string} expected @param {unknown} value */
const refuse = (name, expected, value) =>
  new PlanError(`${name} must be ${expected}, not ${inspect(value, { depth: 1 })}`);

/** @param {unknown} value @param {string} name @param {string[]} [keys] all that it may have
 * @param {Map<string, string>} [hints] for keys that it may not */
function toObject(value, name, keys, hints) {
  if (!isRecord(value)) throw refuse(name, 'a plain object', value);
  const unknown = keys && Object.keys(value).find((key) => !keys.includes(key));
  if (keys === undefined || unknown === undefined) return /** @type {Record<string, unknown>} */ (value);
  const closest = binding('load').closest(unknown, keys);
  const advice = hints?.get(unknown) || (closest ? `Did you mean ${closest}?` : `It may have ${keys.join(', ')}.`);
  throw new PlanError(`${name} has an unknown key, ${inspect(unknown)}. ${advice}`);
}

/** @param {unknown} value @param {string} name @returns {unknown[]} */
function toList(value, name) {
  if (!Array.isArray(value)) throw refuse(name, 'an array', value);
  return Array.from(value);
}

/** @param {unknown} value @param {string} name */
function toBoolean(value, name) {
  if (typeof value !== 'boolean') throw refuse(name, 'true or false', value);
  return value;
}

/** @param {unknown} value @param {string} name */
function toText(value, name) {
  if (typeof value !== 'string') throw refuse(name, 'a string', value);
  return value.toWellFormed();
}

/** @param {unknown} value @param {string} name @param {string[]} choices */
function toChoice(value, name, choices) {
  if (typeof value !== 'string' || !choices.includes(value)) throw refuse(name, `one of ${choices.join(', ')}`, value);
  return value;
}

/** Digits in a string will do, since they often come from the environment. @param {unknown} value */
const numberIn = (value) =>
  typeof value === 'number' || (typeof value === 'string' && /^[\d.]+$/.test(value)) ? +value : NaN;

/** @param {unknown} value @param {string} name @param {number} least @param {number} most */
function toCount(value, name, least, most) {
  const count = numberIn(value);
  if (!Number.isInteger(count) || count < least || count > most)
    throw refuse(name, `a whole number from ${least} to ${most}`, value);
  return count;
}

/** @param {unknown} value @param {string} name */
function toRate(value, name) {
  const rate = numberIn(value);
  if (!(rate >= 0 && rate <= MAX_RATE)) throw refuse(name, `a number from 0 to ${MAX_RATE}`, value);
  return rate;
}

/** As in k6, a number is milliseconds. In a string it needs its unit. @param {unknown} value @param {string} name */
function toTime(value, name, least = 0) {
  let time = typeof value === 'number' ? value : NaN;
  if (typeof value === 'string' && value !== '') {
    time = 0;
    const rest = value.replace(/(\d+(?:\.\d+)?|\.\d+)([mun\u00b5]s|[dhms])|^0$/gy, (_, amount, unit) => {
      time += amount === undefined ? 0 : amount * UNITS[unit];
      return '';
    });
    if (rest !== '') time = NaN;
  }
  if (!(time >= least && time <= LONGEST_TIME))
    throw refuse(name, `a time from ${least}ms to 365d, such as 30s or 1h15m`, value);
  return time;
}

/** @param {number} time */
function showTime(time) {
  if (time < 1000) return `${+time.toFixed(3)}ms`;
  const parts = {
    h: Math.floor(time / UNITS.h),
    m: Math.floor(time / UNITS.m) % 60,
    s: +((time % UNITS.m) / 1000).toFixed(3),
  };
  return Object.entries(parts)
    .map(([unit, amount]) => (amount > 0 ? amount + unit : ''))
    .join('');
}

/** @param {number} count @param {string} noun */
const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

module.exports = {
  LONGEST_TIME,
  PlanError,
  numberIn,
  plural,
  refuse,
  showTime,
  toBoolean,
  toChoice,
  toCount,
  toList,
  toObject,
  toRate,
  toText,
  toTime,
};
