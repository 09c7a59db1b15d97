// The events of a service worker: https://w3c.github.io/ServiceWorker/#extendableevent-interface

const { Event, flagsOf, changeFlags, DISPATCHING, STOPPED, STOPPED_AT_ONCE, TRUSTED } = require('core/event');
const { queueMicrotask } = require('core/loop');
const { requestState } = require('web/fetch/request');
const { defineInterface, requireArguments, toDictionary, INTERNAL } = require('base/idl');

/** @typedef {import('web/fetch/request').Request} Request */

/** @param {string} message */
const invalidState = (message) => new (require('base/dom-exception').DOMException)(message, 'InvalidStateError');

/** Counts promises, and tells when none is left. */
class Lifetime {
  pending = 0;
  /** @type {{ reason: unknown } | undefined} */
  failure;
  /** @type {(() => void)[] | undefined} */
  #waiters;

  /** @param {unknown} promise @param {(reason: unknown) => void} [onRejection] */
  extend(promise, onRejection) {
    this.pending++;
    // The microtask lets the promise's other reactions extend the lifetime further.
    const finish = () =>
      queueMicrotask(() => {
        if (--this.pending === 0) for (const wake of this.#waiters?.splice(0) ?? []) wake();
      });
    Promise.resolve(promise).then(finish, (reason) => {
      this.failure ??= { reason };
      finish();
      onRejection?.(reason);
    });
  }

  /** @returns {Promise<void>} */
  settled() {
    return new Promise((resolve) => (this.pending === 0 ? resolve() : (this.#waiters ??= []).push(resolve)));
  }
}

/** Of all events together. */
const agentLifetime = new Lifetime();

/** Nobody waits for the outcome of this work, so a failure would otherwise go unseen. @param {unknown} reason */
function logFailure(reason) {
  const { text } = require('base/error-report').describeError(reason, undefined, 'Uncaught (in waitUntil)');
  require('base/stdio').write(2, `${text}\n`);
}

/** @type {(event: ExtendableEvent) => Lifetime} */
let lifetimeOf;

class ExtendableEvent extends Event {
  /** @type {Lifetime | undefined} */
  #lifetime;

  /** @param {unknown} promise */
  waitUntil(promise) {
    const lifetime = lifetimeOf(this);
    requireArguments(arguments.length, 1, 'ExtendableEvent.waitUntil');
    const flags = flagsOf(this);
    if ((flags & TRUSTED) === 0) throw invalidState('Only an event from the runtime can be extended');
    if ((flags & DISPATCHING) === 0 && lifetime.pending === 0) throw invalidState('The event has already finished');
    const settling = Promise.resolve(promise);
    lifetime.extend(settling);
    agentLifetime.extend(settling, this.type === 'install' || this.type === 'activate' ? undefined : logFailure);
  }

  static {
    lifetimeOf = (event) => (event.#lifetime ??= new Lifetime());
  }
}
defineInterface(ExtendableEvent);

class InstallEvent extends ExtendableEvent {}
defineInterface(InstallEvent);

/** What was given to `respondWith`, if it was called. @type {(event: FetchEvent) => { value: unknown } | undefined} */
let answerOf;
/** @type {(request: Request, clientId: string) => FetchEvent} */
let createFetchEvent;

class FetchEvent extends ExtendableEvent {
  /** @type {Request | undefined} */
  #request;
  #clientId = '';
  /** @type {{ value: unknown } | undefined} */
  #answer;
  /** @type {Promise<void> | undefined} */
  #handled;

  /** @param {string} type @param {any} init @param {number} [time] after INTERNAL */
  constructor(type, init, time = undefined) {
    super(type, init, time);
    if (init === INTERNAL) return;
    const { clientId = '', request } = toDictionary(init, 'The options of a FetchEvent');
    if (!requestState(request)) throw new TypeError('A FetchEvent needs a request');
    this.#request = request;
    this.#clientId = `${clientId}`;
  }

  get request() {
    return this.#request;
  }
  get clientId() {
    return this.#clientId;
  }

  // There are no navigations, so nothing is preloaded and no request makes or replaces a client.
  get preloadResponse() {
    return Promise.resolve(this.#request && undefined);
  }
  get resultingClientId() {
    return this.#request && '';
  }
  get replacesClientId() {
    return this.#request && '';
  }

  get handled() {
    return (this.#handled ??= Promise.resolve()
      .then(() => this.#answer?.value)
      .then(() => {}));
  }

  /** @param {unknown} response */
  respondWith(response) {
    requireArguments(arguments.length, 1, 'FetchEvent.respondWith');
    if (this.#answer !== undefined) throw invalidState('respondWith has already been called');
    if ((flagsOf(this) & DISPATCHING) === 0) {
      throw invalidState('respondWith must be called before the listener returns');
    }
    changeFlags(this, STOPPED | STOPPED_AT_ONCE, 0);
    this.#answer = { value: response };
  }

  static {
    answerOf = (event) => event.#answer;
    createFetchEvent = (request, clientId) => {
      const event = new FetchEvent('fetch', INTERNAL, require('core/agent').now());
      event.#request = request;
      event.#clientId = clientId;
      return event;
    };
  }
}
defineInterface(FetchEvent);

class ExtendableMessageEvent extends ExtendableEvent {
  #details;

  /** @param {string} type @param {unknown} [init] */
  constructor(type, init = undefined) {
    requireArguments(arguments.length, 1, 'ExtendableMessageEvent');
    super(type, init);
    const { data = null, lastEventId = '', origin = '', ports = [], source = null } = toDictionary(init, 'The options');
    this.#details = {
      data,
      lastEventId: `${lastEventId}`,
      origin: `${origin}`,
      ports: Object.freeze([...ports]),
      source,
    };
  }

  get data() {
    return this.#details.data;
  }
  get origin() {
    return this.#details.origin;
  }
  get lastEventId() {
    return this.#details.lastEventId;
  }
  get source() {
    return this.#details.source;
  }
  get ports() {
    return this.#details.ports;
  }
}
defineInterface(ExtendableMessageEvent);

module.exports = {
  ExtendableEvent,
  InstallEvent,
  FetchEvent,
  ExtendableMessageEvent,
  Lifetime,
  agentLifetime,
  lifetimeOf,
  answerOf,
  createFetchEvent,
  logFailure,
};
