// `heddle/load`: what the script of a load test imports. js/types/load.d.ts describes it for its users.

const { exit, now } = require('core/agent');
const { loaded } = require('core/require');
const { isRecord } = require('heddle/load/record');
const { throttle } = require('heddle/load/throttle');
const { checkType, invalidType, invalidValue, outOfRange } = require('base/errors');
const { setAlarm } = require('web/alarm');

/** These load on first use and need a running test, so a module that only imports this one works anywhere. */
const tags = () => require('heddle/load/tags');
const instruments = () => require('heddle/load/instruments');

/** @returns {import('heddle/load/user').User | undefined} */
const currentUser = () => loaded('heddle/load/user')?.currentUser();

/** @type {import('heddle/load/instruments').Instrument | undefined} */
let checks;
/** @type {typeof import('heddle/load/tags').currentTags} */
let currentTags = () => (currentTags = tags().currentTags)();

/** @template T @param {T} value @param {Record<string, unknown>} conditions @param {object} [ownTags] */
function check(value, conditions, ownTags) {
  if (!isRecord(conditions)) throw invalidType('conditions', 'a plain object', conditions);
  // A condition such as `r.status !== 500` would hold for any promise.
  if (value instanceof Promise) throw new TypeError('check was given a promise: await the value first');
  checks ??= instruments().BUILT_IN.check;
  const set = currentTags().withAll(ownTags);
  let allHold = true;
  for (const name of Object.keys(conditions)) {
    const condition = conditions[name];
    let holds = false;
    try {
      const outcome = typeof condition === 'function' ? condition(value) : condition;
      // A promise is truthy, so the check could never fail.
      if (typeof outcome?.then === 'function')
        throw new TypeError(`The check "${name}" gave a promise: await the value first`);
      holds = Boolean(outcome);
    } finally {
      set.with('check', name).add(checks, holds ? 1 : 0);
    }
    allHold &&= holds;
  }
  return allHold;
}

/** @param {number} seconds @returns {Promise<void>} */
function sleep(seconds) {
  checkType(seconds, 'number', 'seconds');
  if (!(seconds >= 0)) throw outOfRange('seconds', '>= 0', seconds);
  const user = currentUser();
  user?.beginTask();
  return new Promise((resolve) => {
    function wake() {
      if (user?.isInterrupted) return;
      resolve();
      user?.endTask();
    }
    setAlarm(now() + seconds * 1000, () => throttle(wake));
  });
}

/** @template T @param {object} ownTags @param {() => T} fn */
function withTags(ownTags, fn) {
  checkType(fn, 'function', 'fn');
  return currentTags().withAll(ownTags).run(fn);
}

/** @param {string} name @param {() => unknown} fn */
function group(name, fn) {
  checkType(name, 'string', 'name');
  checkType(fn, 'function', 'fn');
  const outer = currentTags();
  const set = outer.with('group', `${outer.tags.group}::${name}`);
  const began = now();
  const user = currentUser();
  user?.beginTask();
  function end() {
    user?.endTask();
    set.add(instruments().BUILT_IN.group, now() - began);
  }
  /** @type {any} */
  let result;
  try {
    result = set.run(fn);
  } finally {
    if (typeof result?.then !== 'function') end();
  }
  return typeof result?.then === 'function' ? Promise.resolve(result).finally(end) : result;
}

/** @param {unknown[]} statuses */
const expectedStatuses = (...statuses) => new (require('heddle/load/statuses').ExpectedStatuses)(statuses);

/** At the top level, for all users. @param {unknown} callback */
function setResponseCallback(callback) {
  const { defaults, toResponseCallback } = require('heddle/load/statuses');
  (currentUser() ?? defaults).responseCallback = toResponseCallback(callback);
}

function cookieJar() {
  const user = currentUser();
  if (user === undefined) throw new Error('cookieJar() works only in an iteration, setup or teardown');
  return new (require('heddle/load/cookie-jar').CookieJar)(user);
}

/** @param {unknown} [reason] @returns {never} */
function abort(reason) {
  if (loaded('heddle/load/agent') === undefined)
    throw new Error('abort() works only in the script of `heddle load` itself');
  loaded('heddle/load/agent').abortTest(`the script called abort()${reason === undefined ? '' : `: ${reason}`}`);
  require('heddle/load/requests').failPendingRequests();
  return exit(0);
}

class Metric {
  #instrument;
  #largest;

  /** @param {string} name @param {MetricKind} kind @param {boolean} isTime */
  constructor(name, kind, isTime) {
    checkType(name, 'string', 'name');
    const { METRIC_NAME, isBuiltIn, largestValueOf, ownInstrument } = instruments();
    if (!METRIC_NAME.test(name)) throw invalidValue('name', name, 'must be up to 128 letters, digits and underscores');
    if (isBuiltIn(name)) throw invalidValue('name', name, 'is that of a built-in metric');
    this.name = name;
    this.#instrument = ownInstrument(name, kind, Boolean(isTime));
    this.#largest = largestValueOf(kind);
  }

  /** @param {number | boolean} value @param {object} [ownTags] */
  add(value, ownTags) {
    if (typeof value !== 'boolean') checkType(value, 'number', 'value');
    if (!(Math.abs(+value) <= this.#largest))
      throw outOfRange('value', `within ${this.#largest.toExponential()} of 0`, value);
    currentTags().withAll(ownTags).add(this.#instrument, +value);
  }
}

class Counter extends Metric {
  /** @param {string} name */
  constructor(name, isTime = false) {
    super(name, 'counter', isTime);
  }
}

class Gauge extends Metric {
  /** @param {string} name */
  constructor(name, isTime = false) {
    super(name, 'gauge', isTime);
  }
}

class Rate extends Metric {
  /** @param {string} name */
  constructor(name) {
    super(name, 'rate', false);
  }
}

class Trend extends Metric {
  /** @param {string} name */
  constructor(name, isTime = false) {
    super(name, 'trend', isTime);
  }
}

module.exports = {
  check,
  sleep,
  group,
  withTags,
  abort,
  cookieJar,
  expectedStatuses,
  setResponseCallback,
  Counter,
  Gauge,
  Rate,
  Trend,
};
