// node:perf_hooks

const { now, idleTime } = require('core/agent');
const { INTERNAL } = require('core/interface');
const { lazyProperty } = require('core/lazy');
const { Performance, performance } = require('web/performance');

/** @typedef {{ idle: number, active: number }} Usage */

const timeline = () => require('web/performance-timeline');
const histograms = () => require('node/internal/histogram');

/** In all, since `first`, or from `second` to `first`. @param {Usage} [first] @param {Usage} [second] */
function eventLoopUtilization(first, second) {
  const slept = idleTime();
  const to = (second && first) ?? { idle: slept, active: now() - slept };
  const from = second ?? first ?? { idle: 0, active: 0 };
  const [idle, active] = [to.idle - from.idle, to.active - from.active];
  return { idle, active, utilization: active / (idle + active) || 0 };
}

/** @param {Function} fn @param {{ histogram?: { record(nanoseconds: number): void } }} [options] @returns {Function} */
function timerify(fn, options = {}) {
  const { checkType } = require('base/errors');
  checkType(fn, 'function', 'fn');
  checkType(options, 'object', 'options');
  /** @this {unknown} @param {unknown[]} args */
  function timerified(...args) {
    const start = now();
    const report = () => {
      const duration = now() - start;
      options.histogram?.record(Math.max(1, Math.ceil(duration * 1e6)));
      const { PerformanceEntry, record } = timeline();
      record(Object.assign(new PerformanceEntry(INTERNAL, fn.name, 'function', start, duration), { detail: args }));
    };
    const result = new.target ? Reflect.construct(fn, args) : Reflect.apply(fn, this, args);
    if (!new.target && typeof result?.finally === 'function') return result.finally(report);
    report();
    return result;
  }
  return Object.defineProperties(timerified, {
    name: { value: `timerified ${fn.name}` },
    length: { value: fn.length },
  });
}

const exported = {
  Performance,
  performance,
  eventLoopUtilization,
  timerify,
  /** @param {object} [options] */
  createHistogram: (options) => histograms().createHistogram(options),
  /** @param {object} [options] */
  monitorEventLoopDelay: (options) => histograms().monitorEventLoopDelay(options),
  constants: {},
  PerformanceResourceTiming: function PerformanceResourceTiming() {
    throw require('base/errors').notBuilt('perf_hooks.PerformanceResourceTiming');
  },
};

const TIMELINE_CLASSES = /** @type {const} */ ([
  'PerformanceEntry',
  'PerformanceMark',
  'PerformanceMeasure',
  'PerformanceObserver',
  'PerformanceObserverEntryList',
]);
for (const name of TIMELINE_CLASSES) lazyProperty(exported, name, () => timeline()[name]);

module.exports = exported;
