// High Resolution Time: https://w3c.github.io/hr-time/. Marks and measures load only when they are used.

const { agent, now } = require('core/agent');
const { EventTarget } = require('core/events');
const { hook } = require('core/hooks');
const { defineInterface, requireArguments, checkInternal, INTERNAL } = require('core/interface');

/** @param {unknown} receiver */
function check(receiver) {
  if (receiver !== performance) throw new TypeError('Illegal invocation: expected the performance object');
}

/** @param {unknown} receiver */
function timeline(receiver) {
  check(receiver);
  return require('web/performance-timeline');
}

/** @param {unknown} value */
const optionalString = (value) => (value === undefined ? undefined : `${value}`);

class Performance extends EventTarget {
  /** @param {unknown} [key] */
  constructor(key = undefined) {
    checkInternal(key);
    super();
  }

  now() {
    check(this);
    return now();
  }

  get timeOrigin() {
    check(this);
    return agent.timeOrigin;
  }

  toJSON() {
    check(this);
    return { timeOrigin: agent.timeOrigin };
  }

  /** @param {unknown} name @param {unknown} [options] */
  mark(name, options = undefined) {
    requireArguments(arguments.length, 1, 'Performance.mark');
    return timeline(this).mark(`${name}`, options);
  }

  /** @param {unknown} name @param {unknown} [startOrOptions] @param {unknown} [endMark] */
  measure(name, startOrOptions = undefined, endMark = undefined) {
    requireArguments(arguments.length, 1, 'Performance.measure');
    return timeline(this).measure(`${name}`, startOrOptions, optionalString(endMark));
  }

  /** @param {unknown} [name] */
  clearMarks(name = undefined) {
    timeline(this).clear('mark', optionalString(name));
  }

  /** @param {unknown} [name] */
  clearMeasures(name = undefined) {
    timeline(this).clear('measure', optionalString(name));
  }

  getEntries() {
    return timeline(this).find(undefined, undefined);
  }

  /** @param {unknown} type */
  getEntriesByType(type) {
    requireArguments(arguments.length, 1, 'Performance.getEntriesByType');
    return timeline(this).find(undefined, `${type}`);
  }

  /** @param {unknown} name @param {unknown} [type] */
  getEntriesByName(name, type = undefined) {
    requireArguments(arguments.length, 1, 'Performance.getEntriesByName');
    return timeline(this).find(`${name}`, optionalString(type));
  }

  /** Node's addition. @type {(...earlier: any[]) => { idle: number, active: number, utilization: number }} */
  eventLoopUtilization(...earlier) {
    return hook('perfHooks').eventLoopUtilization(earlier[0], earlier[1]);
  }

  /** Node's addition. @type {(fn: Function, options?: any) => Function} */
  timerify(fn, options = undefined) {
    return hook('perfHooks').timerify(fn, options);
  }
}
defineInterface(Performance);

const performance = new Performance(INTERNAL);

module.exports = { Performance, performance };
