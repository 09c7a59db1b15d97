// node:timers/promises

const timers = require('web/timers');
const immediates = require('web/immediates');
const { checkInternal, INTERNAL } = require('core/interface');

/** @typedef {{ signal?: { aborted: boolean, reason: unknown }, ref?: boolean }} Options */

const errors = () => require('base/errors');
/** @type {Options} */
const DEFAULTS = Object.freeze({});

/**
 * Throws for bad arguments, and for a signal that is already aborted.
 * @param {unknown} delay
 * @param {Options} options
 */
function check(delay, options) {
  if (delay !== undefined && typeof delay !== 'number') errors().checkType(delay, 'number', 'delay');
  if (options === DEFAULTS) return;
  const { checkType, checkSignal, abortError } = errors();
  checkType(options, 'object', 'options');
  checkSignal(options.signal, 'options.signal');
  if (options.ref !== undefined) checkType(options.ref, 'boolean', 'options.ref');
  if (options.signal?.aborted) throw abortError(options.signal);
}

/**
 * @template {{ unref(): unknown }} Timer
 * @template T
 * @param {(fire: () => void, delay?: number) => Timer} start
 * @param {(timer: Timer) => void} cancel
 * @param {number | undefined} delay @param {T} value @param {Options} options
 * @returns {Promise<T>}
 */
function wait(start, cancel, delay, value, options) {
  return new Promise((resolve, reject) => {
    check(delay, options);
    const { signal, ref } = options;
    const timer = start(() => {
      stopWatching?.();
      resolve(value);
    }, delay);
    if (ref === false) timer.unref();
    const stopWatching =
      signal &&
      require('node/internal/when-aborted').whenAborted(signal, () => {
        cancel(timer);
        reject(errors().abortError(signal));
      });
  });
}

/** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
const setTimeout = (delay, value, options = DEFAULTS) =>
  wait(timers.setTimeout, timers.clearTimeout, delay, value, options);

/** @param {unknown} [value] @param {Options} [options] */
const setImmediate = (value, options = DEFAULTS) =>
  wait(immediates.setImmediate, immediates.clearImmediate, undefined, value, options);

/** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
async function* setInterval(delay, value, options = DEFAULTS) {
  check(delay, options);
  const { signal, ref } = options;
  let due = 0;
  /** @type {((value?: unknown) => void) | undefined} */
  let wake;
  const timer = timers.setInterval(() => {
    due++;
    wake?.();
  }, delay);
  if (ref === false) timer.unref();
  const stopWatching =
    signal &&
    require('node/internal/when-aborted').whenAborted(signal, () => {
      timers.clearInterval(timer);
      wake?.();
    });
  try {
    while (!signal?.aborted) {
      if (due === 0) await new Promise((resolve) => (wake = resolve));
      for (; due > 0; due--) yield value;
    }
    throw errors().abortError(signal);
  } finally {
    timers.clearInterval(timer);
    stopWatching?.();
  }
}

class Scheduler {
  /** @param {unknown} key */
  constructor(key) {
    checkInternal(key);
  }

  /** @param {number} delay @param {Options} [options] */
  wait(delay, options) {
    checkScheduler(this);
    return setTimeout(delay, undefined, options);
  }

  yield() {
    checkScheduler(this);
    return setImmediate();
  }
}

const scheduler = new Scheduler(INTERNAL);

/** @param {unknown} receiver */
function checkScheduler(receiver) {
  if (receiver === scheduler) return;
  throw errors().nodeError(TypeError, 'ERR_INVALID_THIS', 'Value of "this" must be of type Scheduler');
}

module.exports = { setTimeout, setImmediate, setInterval, scheduler };
