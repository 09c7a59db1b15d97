// Sets of tags. Each remembers the sets that are one tag larger, and where its samples go, so that recording with
// tags that have been seen before takes a few look-ups and allocates nothing.

const { now } = require('core/agent');
const { getAsyncContext, setAsyncContext } = require('core/loop');
const { flushUnlessBatching, record, stamp } = require('heddle/load/samples');
const { findLink, withStore } = require('base/async-context');

const native = binding('load');

/** @typedef {import('heddle/load/instruments').Instrument} Instrument */

/** Stands for the values of a tag that has too many. */
const OTHER = '(other)';
const LONGEST_TEXT = 500;
/** Past this many remembered sets and routes, all are forgotten, and worked out again as they are used. */
const MAX_REMEMBERED = 20_000;

/** For each tag that can take no new value, those that it has. @type {Map<string, Set<string>>} */
const fullTags = new Map();
/** @type {Set<TagSet>} */
const remembering = new Set();
let remembered = 0;

/** @param {string} text */
const shorten = (text) => text.slice(0, LONGEST_TEXT).toWellFormed();

/**
 * The value to record, or nothing if there is no room for the tag itself.
 * @param {string} name
 * @param {string} value
 */
function admit(name, value) {
  let values = fullTags.get(name);
  if (values === undefined) {
    const answer = native.admit(name, value);
    if (answer === true) return value;
    if (answer === undefined) return undefined;
    fullTags.set(name, (values = new Set(answer)));
  }
  return values.has(value) ? value : OTHER;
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
  /** By instrument. @type {(number | undefined)[]} */
  #routes = [];

  /** @param {Record<string, string>} tags */
  constructor(tags) {
    this.tags = tags;
  }

  forget() {
    this.#larger.clear();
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
    const value = admit(name, wanted);
    if (value === undefined) return this;
    let larger = this.#larger.get(name)?.get(value);
    if (larger === undefined) {
      this.#makeRoom();
      larger = new TagSet({ ...this.tags, [name]: value });
      this.#larger.set(name, (this.#larger.get(name) ?? new Map()).set(value, larger));
    }
    return larger;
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

/** Routes that were found before the thresholds were known are forgotten too. @param {Record<string, string>} tags */
function setTestTags(tags) {
  forgetAll();
  root = root.withAll(tags);
}

const testTags = () => root;
const currentTags = () => /** @type {TagSet | undefined} */ (findLink(getAsyncContext(), TagSet)?.store) ?? root;

module.exports = { TagSet, currentTags, testTags, setTestTags };
