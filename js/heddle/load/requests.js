// Measures and times out HTTP requests, whichever client makes them. A client gets a RequestMeter from its session's
// `observeRequest`, and tells it how the request ends.

const { now } = require('core/agent');
const { getAsyncContext, setAsyncContext } = require('core/loop');
const { findEntry, withStore } = require('base/async-context');
const { clearTimeout, setTimeout } = require('web/timers');
const { responseState } = require('web/fetch/response');
const { LabelledFailure, errorCodeOfFailure, errorCodeOfStatus } = require('heddle/load/error-codes');
const { defaults } = require('heddle/load/statuses');
const { rejections } = require('heddle/load/errors');
const { BUILT_IN } = require('heddle/load/instruments');
const { flushUnlessBatching, record, setPendingRequests, stamp } = require('heddle/load/samples');
const { currentTags, testTags } = require('heddle/load/tags');

/** @typedef {import('heddle/load/tags').TagSet} TagSet */
/** @typedef {import('heddle/load/user').User} User */
/** @typedef {import('web/http/session').RequestObserver} RequestObserver */
/** @typedef {import('web/http/session').RequestClient} RequestClient */

/** Each look for time-outs visits every pending request, so looks are at least this far apart. */
const SHORTEST_CHECK_MILLISECONDS = 10;
const LONGEST_CHECK_MILLISECONDS = 60_000;
/** The `error` tag of a request that was still pending when the test ended. */
const UNANSWERED = 'unanswered';

/**
 * What one request has set for itself.
 * @typedef {{ timeout?: number, responseCallback?: import('heddle/load/statuses').ResponseCallback, discardsBody?: boolean, tags?: TagSet }} RequestSettings
 */

/** @param {number | undefined} version times ten */
const protoOf = (version) => (version ? `HTTP/${(version / 10).toFixed(1)}` : undefined);

/** @param {any} error a system error, or any reason for an abort */
const codeOf = (error) =>
  [error?.code, error?.cause?.code, error?.name].find((text) => typeof text === 'string') ?? 'aborted';

/**
 * @param {TagSet} outer @param {string} method @param {string} url @param {number} status
 * @param {number | undefined} version @param {boolean | undefined} isExpected @param {unknown} error
 */
function tagsOfRequest(outer, method, url, status, version, isExpected, error) {
  const last = outer.lastRequest;
  if (
    status === last?.status &&
    method === last.method &&
    url === last.url &&
    version === last.version &&
    isExpected === last.isExpected
  )
    return last.tags;
  let tags = outer
    .named(url, isExpected === false)
    .with('method', method)
    .with('status', `${status}`);
  if (isExpected !== undefined) tags = tags.with('expected_response', `${isExpected}`);
  if (version) tags = tags.with('proto', `${protoOf(version)}`);
  if (error instanceof LabelledFailure) return tags.with('error', error.label).with('error_code', `${error.errorCode}`);
  if (status === 0) {
    const code = codeOf(error);
    return tags.with('error', code).with('error_code', `${errorCodeOfFailure(code, error)}`);
  }
  if (status >= 400) tags = tags.with('error_code', `${errorCodeOfStatus(status)}`);
  outer.lastRequest = { method, url, status, version, isExpected, tags };
  return tags;
}

/** In no order. @type {RequestMeter[]} */
const pending = [];
let nextCheck = Infinity;
/** @type {import('web/timers').Timeout | undefined} */
let checkTimer;

/** @param {number} deadline */
function checkAt(deadline) {
  const delay = Math.min(Math.max(deadline - now(), SHORTEST_CHECK_MILLISECONDS), LONGEST_CHECK_MILLISECONDS);
  clearTimeout(checkTimer);
  checkTimer = setTimeout(timeOutRequests, Math.ceil(delay)).unref();
  nextCheck = deadline;
}

function timeOutRequests() {
  const time = now();
  nextCheck = Infinity;
  const { DOMException } = require('base/dom-exception');
  for (const { client, timeout } of pending.filter(({ deadline }) => deadline <= time)) {
    client.abort(new DOMException(`The request did not end within its time-out of ${timeout} ms`, 'TimeoutError'));
  }
  const earliest = pending.reduce((least, { deadline }) => Math.min(least, deadline), Infinity);
  if (earliest < nextCheck) checkAt(earliest);
}

const settingsInContext = () =>
  /** @type {RequestSettings | undefined} */ (findEntry(getAsyncContext(), RequestMeter)?.store);

/** @implements {RequestObserver} */
class RequestMeter {
  #user;
  #method;
  #url;
  #expected;
  #tags;
  /** In `pending`, or -1. */
  #index = pending.push(this) - 1;

  /**
   * @param {User} user @param {string} method @param {string} url @param {RequestClient} client
   * @param {RequestSettings} [own]
   */
  constructor(user, method, url, client, own = settingsInContext()) {
    this.#user = user;
    this.#method = method;
    this.#url = url;
    this.client = client;
    this.#tags = own?.tags ?? currentTags();
    const expected = own?.responseCallback === undefined ? user.responseCallback : own.responseCallback;
    this.#expected = expected === undefined ? defaults.responseCallback : expected;
    this.timeout = own?.timeout ?? user.requestTimeout;
    this.discardsBody = own?.discardsBody ?? user.discardsBodies;
    this.deadline = now() + this.timeout;
    if (this.deadline < nextCheck) checkAt(this.deadline);
    setPendingRequests(pending.length);
    user.beginTask();
  }

  /** @param {string} name @param {string} value */
  addTag(name, value) {
    this.#tags = this.#tags.with(name, value);
  }

  /** @param {User} user */
  isOf(user) {
    return this.#user === user;
  }

  /**
   * Records one request that left. Every measured request comes through here.
   * @param {number} status 0 for a failure @param {NetTimings} timings @param {unknown} error
   */
  #record(status, timings, error) {
    const { 1: connecting, 2: tls, 3: sending, 4: waiting, 5: receiving } = timings;
    const user = this.#user;
    const blocked = timings[0] + connecting + tls;
    let duration = sending + waiting + receiving;
    if (user.lateness >= 0) {
      duration += user.lateness + blocked;
      user.lateness = -1;
    }
    const isExpected = this.#expected?.includes(status);
    const tags = tagsOfRequest(this.#tags, this.#method, this.#url, status, timings[8], isExpected, error);
    let route = tags.routeOf(isExpected === undefined ? BUILT_IN.unjudgedRequest : BUILT_IN.request);
    stamp(now());
    record(route, 1);
    // Without http_req_failed, the other metrics come one place earlier.
    if (isExpected === undefined) route--;
    else record(route + 1, isExpected ? 0 : 1);
    record(route + 2, duration);
    record(route + 3, blocked);
    record(route + 4, connecting);
    record(route + 5, tls);
    record(route + 6, sending);
    record(route + 7, waiting);
    record(route + 8, receiving);
    record(route + 9, timings[6]);
    record(route + 10, timings[7]);
    return tags;
  }

  /** @param {NetTimings} timings @param {unknown} error */
  retried(timings, error) {
    this.#record(0, timings, error);
    flushUnlessBatching();
  }

  /** @param {number} status @param {NetTimings} timings */
  completed(status, timings) {
    this.#record(status, timings, undefined);
    this.#end();
  }

  /** @param {NetTimings} timings @param {unknown} error */
  failed(timings, error) {
    this.#record(0, timings, error).add(BUILT_IN.unjudgedRejection, 1);
    if (Object(error) === error) rejections.set(/** @type {object} */ (error), this.#user);
    this.#end();
  }

  /** @param {object} response @param {NetTimings} timings */
  answered(response, timings) {
    /** @type {any} */ (responseState(response)).timings = timings;
  }

  /** @param {() => void} onIterationEnd */
  streaming(onIterationEnd) {
    this.#user.onIterationEnd(onIterationEnd);
  }

  /** @param {() => void} close */
  kept(close) {
    this.#leavePending();
    this.#user.addSocket(this, close);
  }

  #end() {
    if (this.#index >= 0) return this.#leavePending();
    this.#user.removeSocket(this);
    return flushUnlessBatching();
  }

  #leavePending() {
    const moved = /** @type {RequestMeter} */ (pending.pop());
    if (moved !== this) pending[(moved.#index = this.#index)] = moved;
    this.#index = -1;
    setPendingRequests(pending.length);
    this.#user.endTask();
  }
}

/** Calls `fn`, whose requests have these settings. @template T @param {RequestSettings} settings @param {() => T} fn */
function withRequestSettings(settings, fn) {
  const outer = getAsyncContext();
  setAsyncContext(withStore(outer, RequestMeter, settings));
  try {
    return fn();
  } finally {
    setAsyncContext(outer);
  }
}

const hasPendingRequests = () => pending.length > 0;

/** The test is over, or this user's time is. @param {User} [user] */
function failPendingRequests(user) {
  const reason = Object.assign(new Error('The test ended before the request did'), { code: UNANSWERED });
  for (const { client } of pending.filter((meter) => user === undefined || meter.isOf(user))) client.abort(reason);
}

/** For the pending requests of workers that were terminated before they could record them. @param {number} count */
function recordLostRequests(count) {
  const tags = testTags().withAll({ status: 0, expected_response: false, error: UNANSWERED });
  for (let left = count; left > 0; left--) {
    const route = tags.routeOf(BUILT_IN.lostRequest);
    record(route, 1);
    record(route + 1, 1);
    tags.add(BUILT_IN.unjudgedRejection, 1);
  }
}

module.exports = {
  RequestMeter,
  UNANSWERED,
  codeOf,
  protoOf,
  withRequestSettings,
  hasPendingRequests,
  failPendingRequests,
  recordLostRequests,
};
