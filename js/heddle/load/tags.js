// Sets of tags. Each remembers the sets that are one tag larger, and where its samples go, so that recording with
// tags that have been seen before takes a few look-ups and allocates nothing.

const { now } = require('core/agent');
const { getAsyncContext, setAsyncContext } = require('core/loop');
const { nameOf } = require('heddle/load/redact');
const { flushUnlessBatching, record, stamp } = require('heddle/load/samples');
const { findEntry, withStore } = require('base/async-context');

const native = binding('load');

/** @typedef {import('heddle/load/instruments').Instrument} Instrument */

/** Stands for the values of a tag that has too many. */
const OTHER = '(other)';
const MAX_VALUES = 200;
const RESERVED_NAMES = 100;
const MAX_NAMES_PER_FOLDER = 20;
const LONGEST_TEXT = 500;
/** Past this many remembered sets and routes, all are forgotten, and worked out again as they are used. */
const MAX_REMEMBERED = 20_000;

/** For each tag that has refused a value, those that it has. @type {Map<string, Set<string>>} */
const fullTags = new Map();
/** @type {Set<TagSet>} */
const remembering = new Set();
let remembered = 0;

/** @param {string} text */
const shorten = (text) => text.slice(0, LONGEST_TEXT).toWellFormed();

/**
 * Whether the tag may have this value, given that it may have `limit` values. Nothing if there is no room for the tag.
 * @param {string} name
 * @param {string} value
 */
function admit(name, value, limit = MAX_VALUES) {
  const values = fullTags.get(name);
  if (values?.has(value)) return true;
  if (values !== undefined && values.size >= limit) return false;
  const answer = native.admit(name, value, limit);
  if (answer === undefined) return undefined;
  if (answer === true) values?.add(value);
  else fullTags.set(name, new Set(answer));
  return answer === true;
}

/** How many names in reserve each folder of a site has taken. @type {Map<string, number>} */
const namesByFolder = new Map();

/**
 * What to call a request once there are too many names. URLs that differ in an id share a name, for which there is
 * room in reserve, and failures have a further reserve.
 * @param {string} name
 * @param {boolean} hasFailed
 */
function reserveName(name, hasFailed) {
  const [, origin = '', path = name] = /^(\w+:\/\/[^/]*)(.*)/s.exec(name) ?? [];
  const known = /** @type {Set<string>} */ (fullTags.get('name'));
  // A threshold may name a path alone.
  if (known.has(path)) return path;
  const pattern = origin + path.replace(/\/(?!v\d+(?:\/|$))[^/\d]*\d[^/]*/g, '/:id');
  if (known.has(pattern)) return pattern;
  const folder = pattern.slice(0, pattern.lastIndexOf('/') + 1);
  const key = `${hasFailed} ${folder}`;
  const taken = namesByFolder.get(key) ?? 0;
  const wanted = taken < MAX_NAMES_PER_FOLDER ? pattern : `${folder}*`;
  if (!admit('name', wanted, MAX_VALUES + (hasFailed ? 3 : 1) * RESERVED_NAMES)) return OTHER;
  namesByFolder.set(key, taken + 1);
  return wanted;
}

function forgetAll() {
  native.forgetRoutes();
  for (const set of remembering) set.forget();
  remembering.clear();
  remembered = 0;
}

class TagSet {
  /** @type {Map<string, Map<string, TagSet>>} */
  #larger = new Map();
  /** @type {Map<string, TagSet> | undefined} */
  #smaller;
  /** By instrument. @type {(number | undefined)[]} */
  #routes = [];
  /** The last request that was answered under these tags. The next one tends to be like it. */
  lastRequest =
    /** @type {{ method: string, url: string, status: number, version?: number, isExpected?: boolean, tags: TagSet } | undefined} */ (
      undefined
    );

  /** @param {Record<string, string>} tags */
  constructor(tags) {
    this.tags = tags;
  }

  forget() {
    this.lastRequest = undefined;
    this.#larger.clear();
    this.#smaller = undefined;
    this.#routes = [];
  }

  #makeRoom() {
    if (++remembered > MAX_REMEMBERED) forgetAll();
    remembering.add(this);
  }

  /** @param {string} name @param {string} value @returns {TagSet} */
  with(name, value) {
    return this.#larger.get(name)?.get(value) ?? this.#withUnseen(shorten(name), shorten(value));
  }

  /** @param {string} name @param {string} wanted */
  #withUnseen(name, wanted) {
    const isAdmitted = admit(name, wanted);
    return isAdmitted === undefined ? this : this.#withAdmitted(name, isAdmitted ? wanted : OTHER);
  }

  /** Adds the tag `name`, unless the script has set it. @param {string} url @param {boolean} hasFailed */
  named(url, hasFailed) {
    if (this.tags.name !== undefined) return this;
    const whole = nameOf(url);
    const known = this.#larger.get('name')?.get(whole);
    if (known !== undefined) return known;
    const name = shorten(whole);
    return this.#withAdmitted('name', admit('name', name) ? name : shorten(reserveName(name, hasFailed)));
  }

  /** @param {string} name @param {string} value */
  #withAdmitted(name, value) {
    let larger = this.#larger.get(name)?.get(value);
    if (larger === undefined) {
      this.#makeRoom();
      larger = new TagSet({ ...this.tags, [name]: value });
      this.#larger.set(name, (this.#larger.get(name) ?? new Map()).set(value, larger));
    }
    return larger;
  }

  /** @param {string} name */
  without(name) {
    let smaller = this.#smaller?.get(name);
    if (smaller === undefined) {
      this.#makeRoom();
      smaller = new TagSet(Object.fromEntries(Object.entries(this.tags).filter(([key]) => key !== name)));
      (this.#smaller ??= new Map()).set(name, smaller);
    }
    return smaller;
  }

  /** @param {unknown} tags a script's own */
  withAll(tags) {
    if (tags === undefined) return this;
    if (tags === null || typeof tags !== 'object') throw require('base/errors').invalidType('tags', 'an object', tags);
    /** @type {TagSet} */
    let set = this;
    for (const name of Object.keys(tags))
      set = set.with(name, `${/** @type {Record<string, unknown>} */ (tags)[name]}`);
    return set;
  }

  /**
   * The route of the instrument's first metric; the others' follow it. Use it at once.
   * @param {Instrument} instrument
   */
  routeOf(instrument) {
    return this.#routes[instrument.index] ?? this.#findRoute(instrument);
  }

  /** @param {Instrument} instrument */
  #findRoute({ index, metrics }) {
    this.#makeRoom();
    return (this.#routes[index] = native.route(metrics, JSON.stringify(this.tags)));
  }

  /** Records one sample, taken now. @param {Instrument} instrument @param {number} value */
  add(instrument, value) {
    const route = this.routeOf(instrument);
    stamp(now());
    record(route, value);
    flushUnlessBatching();
  }

  /** Calls `fn`. All that it starts has these tags. @template T @param {() => T} fn */
  run(fn) {
    const outer = getAsyncContext();
    setAsyncContext(withStore(outer, TagSet, this));
    try {
      return fn();
    } finally {
      setAsyncContext(outer);
    }
  }
}

let root = new TagSet({ group: '', scenario: 'default' });

/**
 * Routes that were found before the thresholds were known are forgotten too.
 * @param {Record<string, string>} tags
 * @param {string | undefined} scenario none for setup and teardown, as in k6
 */
function setTestTags(tags, scenario) {
  forgetAll();
  root = new TagSet(scenario === undefined ? { group: '' } : { group: '', scenario }).withAll(tags);
}

/** @param {{ name: string, tags: Record<string, string> }} scenario */
const scenarioTags = ({ name, tags }) => root.with('scenario', name).withAll(tags);

const testTags = () => root;
const currentTags = () => /** @type {TagSet | undefined} */ (findEntry(getAsyncContext(), TagSet)?.store) ?? root;

module.exports = { TagSet, scenarioTags, currentTags, testTags, setTestTags };
