// A virtual user: its connections and cookies, and the measuring of what it does. It is its session's hooks.

const { now } = require('core/agent');
const { BUILT_IN } = require('heddle/load/instruments');
const { record, stamp } = require('heddle/load/samples');
const { currentTags, testTags } = require('heddle/load/tags');
const { Session } = require('web/http/session');

const native = binding('load');

/** @typedef {import('heddle/load/tags').TagSet} TagSet */

/** A query makes endless distinct URLs and may hold secrets, so it is no part of a name. @param {string} url */
function nameOf(url) {
  const end = url.search(/[?#]/);
  return (end < 0 ? url : url.slice(0, end)).replace(/^(\w+:\/\/)[^/]*@/, '$1');
}

/** @param {TagSet} set @param {string} url */
const named = (set, url) => (set.tags.name === undefined ? set.with('name', nameOf(url)) : set);

/** @param {number} status */
const isExpected = (status) => status >= 200 && status < 400;

/** @param {any} error a system error, or any reason for an abort */
const codeOf = (error) => [error?.code, error?.name].find((text) => typeof text === 'string') ?? 'aborted';

/** The last request that was answered. The next one tends to be like it. */
const last = { outer: testTags(), method: '', url: '', status: 0, tags: testTags() };

/** @param {string} method @param {string} url @param {number} status @param {unknown} error */
function tagsOfRequest(method, url, status, error) {
  const outer = currentTags();
  if (status === last.status && outer === last.outer && method === last.method && url === last.url) return last.tags;
  const tags = named(outer, url)
    .with('method', method)
    .with('status', `${status}`)
    .with('expected_response', `${isExpected(status)}`);
  if (status === 0) return tags.with('error', codeOf(error));
  last.outer = outer;
  last.method = method;
  last.url = url;
  last.status = status;
  return (last.tags = tags);
}

/** @param {TagSet} tags @param {number} sent @param {number} received */
function recordBytes(tags, sent, received) {
  const route = tags.routeOf(BUILT_IN.data);
  record(route, sent);
  record(route + 1, received);
}

let openSockets = 0;

/** Measures one WebSocket. */
class SocketMeter {
  #began = now();
  #tags;
  #wasAnswered = false;

  /** @param {string} url */
  constructor(url) {
    this.#tags = named(currentTags(), url);
    openSockets++;
  }

  /** @param {number} status */
  #countSession(status) {
    this.#wasAnswered = true;
    this.#tags = this.#tags.with('status', `${status}`);
    const route = this.#tags.routeOf(BUILT_IN.handshake);
    record(route, 1);
    record(route + 1, now() - this.#began);
  }

  /** @param {number} status @param {NetTimings} timings */
  handshake(status, timings) {
    this.#countSession(status);
    recordBytes(this.#tags, timings[6], timings[7]);
  }

  sent() {
    record(this.#tags.routeOf(BUILT_IN.messageSent), 1);
  }

  received() {
    record(this.#tags.routeOf(BUILT_IN.messageReceived), 1);
  }

  closed() {
    if (!this.#wasAnswered) this.#countSession(0);
    this.#tags.add(BUILT_IN.socketEnd, now() - this.#began);
    openSockets--;
  }
}

class User {
  /** @type {Session} */
  session;
  /** In the open model, how late its iteration began, until a request has been charged with that. Else -1. */
  lateness = -1;
  #iterations = 0;
  #plan;
  /** @type {Resource | undefined} */
  #jar;

  /** @param {number} id @param {unknown} data @param {import('heddle/load/plan').Plan} plan */
  constructor(id, data, plan) {
    /** What the script is given, and may keep its own state on. */
    this.view = { id, iteration: 0, data };
    this.#plan = plan;
    this.session = new Session(this, plan.skipsVerification);
  }

  /** Records an iteration, and returns the time. @param {number} began */
  endIteration(began) {
    const route = testTags().routeOf(BUILT_IN.iteration);
    const time = now();
    stamp(time);
    record(route, 1);
    record(route + 1, time - began);
    this.view.iteration = ++this.#iterations;
    if (!this.#plan.keepsCookies) this.#jar = undefined;
    if (!this.#plan.keepsConnections) this.session.closeConnections();
    return time;
  }

  /** @param {string} url */
  cookiesFor(url) {
    return this.#jar === undefined ? '' : native.cookiesFor(this.#jar, url);
  }

  /** @param {string} url @param {string} cookie */
  storeCookie(url, cookie) {
    native.storeCookie((this.#jar ??= native.createJar()), url, cookie);
  }

  /**
   * @param {string} method
   * @param {string} url
   * @param {number} status
   * @param {NetTimings} timings
   * @param {unknown} [error]
   */
  onRequest(method, url, status, timings, error) {
    const { 1: connecting, 2: tls, 3: sending, 4: waiting, 5: receiving } = timings;
    const blocked = timings[0] + connecting + tls;
    let duration = sending + waiting + receiving;
    if (this.lateness >= 0) {
      duration += this.lateness + blocked;
      this.lateness = -1;
    }
    const route = tagsOfRequest(method, url, status, error).routeOf(BUILT_IN.request);
    stamp(now());
    record(route, 1);
    record(route + 1, isExpected(status) ? 0 : 1);
    record(route + 2, duration);
    record(route + 3, blocked);
    record(route + 4, connecting);
    record(route + 5, tls);
    record(route + 6, sending);
    record(route + 7, waiting);
    record(route + 8, receiving);
    record(route + 9, timings[6]);
    record(route + 10, timings[7]);
  }

  /** @param {number} sent @param {number} received */
  onBytes(sent, received) {
    recordBytes(currentTags(), sent, received);
  }

  /** @param {string} url */
  observeSocket(url) {
    return new SocketMeter(url);
  }
}

const hasOpenSockets = () => openSockets > 0;

module.exports = { User, hasOpenSockets };
