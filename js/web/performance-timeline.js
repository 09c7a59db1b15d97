// Marks, measures and their observers:
// https://w3c.github.io/user-timing/ and https://w3c.github.io/performance-timeline/

const { agent, now } = require('core/agent');
const { queueTask, reportException } = require('core/loop');
const idl = require('base/idl');

const { defineInterface, requireArguments, checkInternal, INTERNAL, toDictionary, toDouble } = idl;

/** "function" is Node's, for `timerify`. */
const ENTRY_TYPES = Object.freeze(['function', 'mark', 'measure']);

/** The attributes of PerformanceTiming. */
const PAGE_TIMINGS = new Set([
  'navigationStart',
  'unloadEventStart',
  'unloadEventEnd',
  'redirectStart',
  'redirectEnd',
  'fetchStart',
  'domainLookupStart',
  'domainLookupEnd',
  'connectStart',
  'connectEnd',
  'secureConnectionStart',
  'requestStart',
  'responseStart',
  'responseEnd',
  'domLoading',
  'domInteractive',
  'domContentLoadedEventStart',
  'domContentLoadedEventEnd',
  'domComplete',
  'loadEventStart',
  'loadEventEnd',
]);

/**
 * What `performance.getEntries` shows, by type and then by name.
 * @type {Map<string, Map<string, PerformanceEntry[]>>}
 */
const recorded = new Map([
  ['mark', new Map()],
  ['measure', new Map()],
]);
/**
 * @typedef {{ types: Set<string>, entries: PerformanceEntry[], notify: (entries: PerformanceEntry[]) => void }} Watch
 */
/** @type {Set<Watch>} */
const watches = new Set();
let deliveryQueued = false;
let entriesMade = 0;

/** @param {string} message @param {string} name */
const domError = (message, name) => new (require('base/dom-exception').DOMException)(message, name);
/** @param {unknown} detail @returns {unknown} */
const copyDetail = (detail) => (detail == null ? null : require('core/clone').structuredClone(detail));

/** @type {(a: PerformanceEntry, b: PerformanceEntry) => number} */
let chronologically;

class PerformanceEntry {
  #serial = entriesMade++;
  #name;
  #type;
  #startTime;
  #duration;

  /** @param {unknown} [key] */
  constructor(key = undefined, name = '', type = '', startTime = 0, duration = 0) {
    checkInternal(key);
    this.#name = name;
    this.#type = type;
    this.#startTime = startTime;
    this.#duration = duration;
  }

  get name() {
    return this.#name;
  }

  get entryType() {
    return this.#type;
  }

  get startTime() {
    return this.#startTime;
  }

  get duration() {
    return this.#duration;
  }

  toJSON() {
    const json = { name: this.#name, entryType: this.#type, startTime: this.#startTime, duration: this.#duration };
    return 'detail' in this ? { ...json, detail: this.detail } : json;
  }

  /** @param {number} _depth @param {object} options @param {(value: unknown, options: object) => string} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](_depth, options, inspect) {
    return `${this.constructor.name} ${inspect(this.toJSON(), options)}`;
  }

  static {
    chronologically = (a, b) => a.#startTime - b.#startTime || a.#serial - b.#serial;
  }
}

class PerformanceMark extends PerformanceEntry {
  #detail;

  /** @param {unknown} name @param {unknown} [options] */
  constructor(name, options = undefined) {
    requireArguments(arguments.length, 1, 'PerformanceMark');
    const text = `${name}`;
    const { detail, startTime } = toDictionary(options, 'The options of a mark');
    super(INTERNAL, text, 'mark', startTime === undefined ? now() : toTimestamp(startTime, 'startTime'));
    this.#detail = copyDetail(detail);
  }

  get detail() {
    return this.#detail;
  }
}

class PerformanceMeasure extends PerformanceEntry {
  #detail;

  /** @param {unknown} [key] @param {unknown} [detail] */
  constructor(key = undefined, name = '', startTime = 0, duration = 0, detail = null) {
    super(key, name, 'measure', startTime, duration);
    this.#detail = detail;
  }

  get detail() {
    return this.#detail;
  }
}

/** @param {unknown} value @param {string} what */
function toTimestamp(value, what) {
  const time = toDouble(value, what);
  if (time < 0) throw new TypeError(`${what} is negative`);
  return time;
}

/** @param {unknown} markOrTime @param {string} what */
function timeOf(markOrTime, what) {
  if (typeof markOrTime === 'number') return toTimestamp(markOrTime, what);
  const name = `${markOrTime}`;
  // Scripts written for Node may use these names freely, so they are reserved only where a browser would run the code.
  if (agent.traits.followsHtml && PAGE_TIMINGS.has(name)) {
    throw new TypeError(`"${name}" names a moment in the loading of a page, and a worker has none`);
  }
  const latest = recorded.get('mark')?.get(name)?.at(-1);
  if (!latest) throw domError(`There is no mark named "${name}"`, 'SyntaxError');
  return latest.startTime;
}

/** @param {string} name @param {unknown} options */
const mark = (name, options) => record(new PerformanceMark(name, options));

/** @param {string} name @param {unknown} startOrOptions @param {string | undefined} endMark */
function measure(name, startOrOptions, endMark) {
  const hasOptions = startOrOptions == null || idl.isObject(startOrOptions);
  const options = hasOptions ? toDictionary(startOrOptions, 'options') : { start: `${startOrOptions}` };
  const { detail, duration, end, start } = options;
  const bounds = Number(start !== undefined) + Number(end !== undefined);
  if (hasOptions && (bounds > 0 || duration !== undefined || detail !== undefined)) {
    if (endMark !== undefined) throw new TypeError('A measure takes options or an end mark, not both');
    if (bounds === 0) throw new TypeError('The options of a measure need start or end');
    if (bounds === 2 && duration !== undefined)
      throw new TypeError('A measure takes only two of start, end and duration');
  }
  const length = duration === undefined ? undefined : toTimestamp(duration, 'duration');
  let to = (endMark ?? end) === undefined ? undefined : timeOf(endMark ?? end, 'end');
  let from = start === undefined ? undefined : timeOf(start, 'start');
  to ??= from !== undefined && length !== undefined ? from + length : now();
  from ??= length === undefined ? 0 : to - length;
  return record(new PerformanceMeasure(INTERNAL, name, from, to - from, copyDetail(detail)));
}

/**
 * Keeps an entry, if its type is kept, and hands it to observers.
 * @template {PerformanceEntry} T
 * @param {T} entry
 */
function record(entry) {
  const { name, entryType } = entry;
  const byName = recorded.get(entryType);
  if (byName?.get(name)?.push(entry) === undefined) byName?.set(name, [entry]);
  for (const watch of watches) if (watch.types.has(entryType)) offer(watch, entry);
  return entry;
}

/** @param {Watch} watch @param {PerformanceEntry} entry */
function offer(watch, entry) {
  watch.entries.push(entry);
  if (deliveryQueued) return;
  deliveryQueued = true;
  queueTask(() => {
    deliveryQueued = false;
    for (const { entries, notify } of Array.from(watches)) {
      try {
        if (entries.length > 0) notify(entries.splice(0));
      } catch (error) {
        reportException(error);
      }
    }
  });
}

/** @param {'mark' | 'measure'} type @param {string | undefined} name */
function clear(type, name) {
  if (name === undefined) recorded.get(type)?.clear();
  else recorded.get(type)?.delete(name);
}

/** @param {string | undefined} name @param {string | undefined} type */
function find(name, type) {
  const tables = [...recorded].filter(([each]) => type === undefined || each === type);
  const found = tables.flatMap(([, byName]) =>
    name === undefined ? [...byName.values()].flat() : (byName.get(name) ?? []),
  );
  return found.sort(chronologically);
}

class PerformanceObserverEntryList {
  #entries;

  /** @param {unknown} [key] @param {PerformanceEntry[]} [entries] */
  constructor(key = undefined, entries = []) {
    checkInternal(key);
    this.#entries = entries.sort(chronologically);
  }

  getEntries() {
    return this.#entries.slice();
  }

  /** @param {unknown} type */
  getEntriesByType(type) {
    requireArguments(arguments.length, 1, 'PerformanceObserverEntryList.getEntriesByType');
    return this.#entries.filter((entry) => entry.entryType === `${type}`);
  }

  /** @param {unknown} name @param {unknown} [type] */
  getEntriesByName(name, type = undefined) {
    requireArguments(arguments.length, 1, 'PerformanceObserverEntryList.getEntriesByName');
    return this.#entries.filter(
      (entry) => entry.name === `${name}` && (type === undefined || entry.entryType === `${type}`),
    );
  }
}

class PerformanceObserver {
  /** @type {Watch} */
  #watch;
  /** An observer is tied to the form of its first `observe` call. @type {'type' | 'entryTypes' | undefined} */
  #form;

  /** @param {unknown} callback */
  constructor(callback) {
    const call = idl.toCallback(callback, 'The callback of a PerformanceObserver');
    /** @type {Watch['notify']} */
    const notify = (entries) => call.call(this, new PerformanceObserverEntryList(INTERNAL, entries), this, {});
    this.#watch = { types: new Set(), entries: [], notify };
  }

  static get supportedEntryTypes() {
    return ENTRY_TYPES;
  }

  /** @param {unknown} [options] */
  observe(options = undefined) {
    const watch = this.#watch;
    const { buffered, entryTypes, type } = toDictionary(options, 'The options of observe');
    if ((entryTypes === undefined) === (type === undefined))
      throw new TypeError('observe needs either type or entryTypes');
    const form = type === undefined ? 'entryTypes' : 'type';
    const asked = form === 'type' ? [`${type}`] : idl.toSequence(entryTypes, idl.toDOMString, 'entryTypes');
    if ((this.#form ??= form) !== form) throw domError(`This observer uses ${this.#form}`, 'InvalidModificationError');
    const types = asked.filter((each) => ENTRY_TYPES.includes(each));
    if (types.length === 0) return;
    watch.types = new Set(form === 'type' ? [...watch.types, ...types] : types);
    watches.add(watch);
    if (buffered && form === 'type') for (const entry of find(undefined, types[0])) offer(watch, entry);
  }

  disconnect() {
    watches.delete(this.#watch);
    this.#watch.types.clear();
    this.#watch.entries.length = 0;
  }

  takeRecords() {
    return this.#watch.entries.splice(0);
  }
}

const interfaces = {
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceObserver,
  PerformanceObserverEntryList,
};
for (const Class of Object.values(interfaces)) defineInterface(Class);

module.exports = { ...interfaces, mark, measure, record, clear, find };
