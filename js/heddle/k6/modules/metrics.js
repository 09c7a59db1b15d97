// k6/metrics.

const { warn, withOwnTags } = require('heddle/k6/complaints');
const { GoError } = require('heddle/k6/errors');
const { currentK6User } = require('heddle/k6/user');
const { METRIC_NAME, largestValueOf, ownInstrument } = require('heddle/load/instruments');

class Metric {
  /** @param {unknown} given @param {MetricKind} kind @param {unknown} isTime */
  constructor(given, kind, isTime) {
    const name = `${given}`;
    if (!currentK6User().isInInit) throw new GoError('metrics must be declared in the init context');
    if (!METRIC_NAME.test(name)) {
      const rule =
        'only include up to 128 ASCII letters, numbers, or underscores and start with a letter or an underscore';
      throw new GoError(`Invalid metric name: '${name}'. Metric names must ${rule}.`);
    }
    this.name = name;
    // It needs no `this`, so scripts pass it on as a callback.
    Object.defineProperty(this, 'add', { value: adderOf(name, kind, Boolean(isTime) && kind !== 'rate') });
  }
}

/** All users share each. @type {Map<object, (value: unknown, tags?: unknown) => boolean>} */
const adders = new Map();

/** @param {string} name @param {MetricKind} kind @param {boolean} isTime */
function adderOf(name, kind, isTime) {
  /** @type {import('heddle/load/instruments').Instrument} */
  let instrument;
  try {
    instrument = ownInstrument(name, kind, isTime);
  } catch (/** @type {any} */ error) {
    throw new GoError(error.message);
  }
  const largest = largestValueOf(kind);
  const tagRefusal = `cannot add tags for the '${name}' custom metric`;
  /** @param {unknown} value @param {unknown} [tags] */
  function add(value, tags) {
    const user = currentK6User();
    if (user.isInInit) throw new GoError('Adding to metrics in the init context is not supported');
    const number = value === null ? NaN : Number(value);
    if (Math.abs(number) <= largest) {
      withOwnTags(user.tags, tags, tagRefusal).add(instrument, number || (value ? 1 : 0));
      return true;
    }
    const expected = Number.isNaN(number)
      ? 'a number or a boolean value'
      : `one within ${largest.toExponential()} of 0`;
    const message = `'${`${value}`.slice(0, 100)}' is an invalid value for metric '${name}', ${expected} is expected`;
    if (user.settings.throw) throw new GoError(message);
    warn(message);
    return false;
  }
  if (!adders.has(instrument)) adders.set(instrument, add);
  return adders.get(instrument);
}

/** As in k6, it may be called without `new`. @param {string} name @param {MetricKind} kind */
function constructorOf(name, kind) {
  /** @param {unknown} metric @param {unknown} [isTime] */
  function construct(metric, isTime) {
    return Reflect.construct(Metric, [metric, kind, isTime], new.target ?? construct);
  }
  return Object.defineProperty(construct, 'name', { value: name });
}

module.exports = {
  Counter: constructorOf('Counter', 'counter'),
  Gauge: constructorOf('Gauge', 'gauge'),
  Rate: constructorOf('Rate', 'rate'),
  Trend: constructorOf('Trend', 'trend'),
};
