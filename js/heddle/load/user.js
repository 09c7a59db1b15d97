// A virtual user: its connections and cookies, and what its iteration has started. It is its session's hooks.

const { now } = require('core/agent');
const { Session, currentSession } = require('web/http/session');
const { setImmediate } = require('web/immediates');
const { countMistake } = require('heddle/load/errors');
const { BUILT_IN } = require('heddle/load/instruments');
const { RequestMeter } = require('heddle/load/requests');
const { record, stamp } = require('heddle/load/samples');
const { SocketMeter } = require('heddle/load/sockets');
const { testTags } = require('heddle/load/tags');

const native = binding('load');

/** @typedef {import('heddle/load/plan').UserSettings} UserSettings */

/** A user's sockets are piling up once this many iterations have each left more open than ever before. */
const PILE_UP_ITERATIONS = 3;

/** How to close each WebSocket and kept event stream of this agent. @type {Map<object, () => void>} */
const sockets = new Map();

class User {
  /** @type {Session} */
  session;
  /** In the open model, how late its iteration began, until a request has been charged with that. Else -1. */
  lateness = -1;
  /** Whether it has had an uncaught error since the model last cleared this. */
  hasThrown = false;
  /** Its requests, sleeps and groups that have not ended. */
  tasks = 0;
  /** @type {(() => void) | undefined} */
  #onIdle;
  /** Those to tell when the iteration's function has returned. @type {(() => void)[] | undefined} */
  #endListeners;
  #hasReturned = false;
  #sockets = 0;
  #mostSockets = 0;
  #socketPeaks = 0;
  #iterations = 0;
  #settings;
  /** @type {Resource | undefined} */
  #jar;

  /** @param {number} id @param {unknown} data @param {UserSettings} settings */
  constructor(id, data, settings) {
    /** What the script is given, and may keep its own state on. */
    this.view = { id, iteration: 0, data };
    this.#settings = settings;
    this.session = new Session(this, settings.skipsVerification);
    this.requestTimeout = settings.requestTimeout;
  }

  beginTask() {
    this.tasks++;
  }

  endTask() {
    if (--this.tasks === 0) this.#onIdle?.();
  }

  /** @param {() => void} listener */
  onIterationEnd(listener) {
    if (this.#hasReturned) listener();
    else (this.#endListeners ??= []).push(listener);
  }

  /** Waits for what the iteration's function started and did not await. */
  async awaitTasks() {
    this.#hasReturned = true;
    for (const listener of this.#endListeners ?? []) listener();
    do {
      if (this.tasks > 0) await new Promise((resolve) => (this.#onIdle = () => resolve(undefined)));
      // What follows a task may start another.
      await new Promise((resolve) => setImmediate(resolve));
    } while (this.tasks > 0);
    this.#onIdle = undefined;
    this.#hasReturned = false;
  }

  /** Records an iteration, and returns the time. @param {number} began */
  endIteration(began) {
    const route = testTags().routeOf(BUILT_IN.iteration);
    const time = now();
    stamp(time);
    record(route, 1);
    record(route + 1, time - began);
    this.view.iteration = ++this.#iterations;
    this.#endListeners = undefined;
    if (this.#sockets > this.#mostSockets) {
      this.#mostSockets = this.#sockets;
      if (++this.#socketPeaks >= PILE_UP_ITERATIONS) testTags().add(BUILT_IN.piledUpSockets, this.#sockets);
    }
    if (!this.#settings.keepsCookies) this.#jar = undefined;
    if (!this.#settings.keepsConnections) this.session.closeConnections();
    return time;
  }

  /** @param {object} socket @param {() => void} close */
  addSocket(socket, close) {
    sockets.set(socket, close);
    this.#sockets++;
  }

  /** @param {object} socket */
  removeSocket(socket) {
    if (sockets.delete(socket)) this.#sockets--;
  }

  /** @param {string} url */
  cookiesFor(url) {
    return this.#jar === undefined ? '' : native.cookiesFor(this.#jar, url);
  }

  /** @param {string} url @param {string} cookie */
  storeCookie(url, cookie) {
    native.storeCookie((this.#jar ??= native.createJar()), url, cookie);
  }

  /** @param {string} method @param {string} url @param {import('web/http/session').RequestClient} client */
  observeRequest(method, url, client) {
    return new RequestMeter(this, method, url, client);
  }

  /** @param {unknown} error */
  observeInvalidRequest(error) {
    countMistake(error);
  }

  /** @param {string} url @param {() => void} close */
  observeSocket(url, close) {
    return new SocketMeter(this, url, close);
  }
}

const currentUser = () => /** @type {User | undefined} */ (currentSession()?.hooks);

function closeSockets() {
  for (const close of sockets.values()) close();
}

module.exports = { User, currentUser, closeSockets };
