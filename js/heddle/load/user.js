// A virtual user: its connections and cookies, and what its iteration has started. It is its session's hooks.

const { now } = require('core/agent');
const { getAsyncContext, setAsyncContext } = require('core/loop');
const { Session, currentSession } = require('web/http/session');
const { setImmediate } = require('web/immediates');
const { countMistake } = require('heddle/load/errors');
const { BUILT_IN } = require('heddle/load/instruments');
const { RequestMeter, failPendingRequests } = require('heddle/load/requests');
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
  /** Its own, if it has set one. @type {import('heddle/load/statuses').ResponseCallback | undefined} */
  responseCallback;
  isIterating = false;
  /** Its iteration ran out of time. It sends no more requests, and never wakes from a sleep. */
  isInterrupted = false;
  /** None for setup and teardown. @type {import('heddle/load/scenario-run').ScenarioRun | undefined} */
  scenarioRun;
  /** From 1, among the users of this process. */
  idInInstance = 0;
  /** The number of its iteration among those of its scenario in this process. */
  iterationInInstance = 0;
  /** @type {ReturnType<typeof getAsyncContext>} */
  #context;
  /** @type {Set<object> | undefined} */
  #sockets;
  /** Its requests, sleeps and groups that have not ended. */
  tasks = 0;
  /** @type {(() => void) | undefined} */
  #onIdle;
  /** Those to tell when the iteration's function has returned. @type {(() => void)[] | undefined} */
  #endListeners;
  #hasReturned = false;
  #mostSockets = 0;
  #socketPeaks = 0;
  #iterations = 0;
  #settings;
  /** @type {Resource | undefined} */
  #jar;

  /** @param {number} id @param {unknown} data @param {UserSettings} settings */
  constructor(id, data, settings) {
    /** What the script is given, and may keep its own state on. */
    this.view = { id, iteration: 0, iterationInTest: 0, scenario: '', data };
    this.#settings = settings;
    this.session = new Session(this, settings.skipsVerification);
    this.requestTimeout = settings.requestTimeout;
    this.discardsBodies = settings.discardsBodies;
  }

  get settings() {
    return this.#settings;
  }

  /** @param {import('heddle/load/scenario-run').ScenarioRun} run */
  join(run) {
    this.scenarioRun = run;
    this.view.scenario = run.scenario.name;
    this.#context = this.session.run(() => run.tags.run(getAsyncContext));
  }

  /** Calls `fn`. All that it starts is this user's, and has its scenario's tags. @template T @param {() => T} fn */
  run(fn) {
    const outer = getAsyncContext();
    setAsyncContext(this.#context);
    try {
      return fn();
    } finally {
      setAsyncContext(outer);
    }
  }

  interrupt() {
    this.isInterrupted = this.session.isHeldBack = true;
    failPendingRequests(this);
    this.closeSockets();
    this.session.closeConnections();
  }

  closeSockets() {
    for (const socket of this.#sockets ?? []) sockets.get(socket)?.();
  }

  get iterationTags() {
    return this.scenarioRun?.tags ?? testTags();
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
    const route = this.iterationTags.routeOf(BUILT_IN.iteration);
    const time = now();
    stamp(time);
    record(route, 1);
    record(route + 1, time - began);
    this.view.iteration = ++this.#iterations;
    this.#endListeners = undefined;
    const open = this.#sockets?.size ?? 0;
    if (open > this.#mostSockets) {
      this.#mostSockets = open;
      if (++this.#socketPeaks >= PILE_UP_ITERATIONS) testTags().add(BUILT_IN.piledUpSockets, open);
    }
    if (!this.#settings.keepsCookies) this.#jar = undefined;
    if (!this.#settings.keepsConnections) this.session.closeConnections();
    return time;
  }

  /** @param {object} socket @param {() => void} close */
  addSocket(socket, close) {
    sockets.set(socket, close);
    (this.#sockets ??= new Set()).add(socket);
  }

  /** @param {object} socket */
  removeSocket(socket) {
    if (sockets.delete(socket)) this.#sockets?.delete(socket);
  }

  /** @param {string} url */
  cookiesFor(url, isOnlyHttpsSecure = false) {
    return this.#jar === undefined ? '' : native.cookiesFor(this.#jar, url, isOnlyHttpsSecure);
  }

  /** @param {string} url @param {string} cookie */
  storeCookie(url, cookie) {
    native.storeCookie((this.#jar ??= native.createJar()), url, cookie);
  }

  /** @param {string} method @param {string} url @param {import('web/http/session').RequestClient} client */
  observeRequest(method, url, client) {
    if (client.isNodeClient) this.#countUnappliedOptions(url);
    return new RequestMeter(this, method, url, client);
  }

  /** @param {string} url */
  #countUnappliedOptions(url) {
    for (const option of this.#settings.fetchOnlyOptions) {
      if (option === 'userAgent' || url.startsWith('https:'))
        testTags().with('option', option).add(BUILT_IN.unappliedOption, 1);
    }
  }

  /** @param {unknown} error */
  observeInvalidRequest(error) {
    countMistake(error, this.scenarioRun?.tags);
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
