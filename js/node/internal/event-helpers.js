// The functions of node:events that work on an emitter or an EventTarget from outside, and its rare paths.

const anyContext = require('base/any-context');
const { nextTick, queueMicrotask } = require('core/loop');
const { nodeError, invalidType, outOfRange, abortError, checkType, checkInteger, checkSignal } = require('base/errors');

/** @typedef {string | symbol} EventName */
/** @typedef {(...args: any[]) => void} Listener */
/** @typedef {{ aborted: boolean, reason: unknown }} Signal */

const AN_EMITTER = 'an instance of EventEmitter or EventTarget';
/** An EventTarget never warns of leaks, so its limit is only kept to be read back. @type {WeakMap<object, number>} */
const targetLimits = new WeakMap();

/** @param {unknown} value @returns {value is import('core/events').EventTarget} */
const isEventTarget = (value) => value instanceof require('core/events').EventTarget;

/** @param {unknown} value */
function unhandledError(value) {
  if (anyContext.isError(value)) return value;
  let shown = value;
  try {
    shown = require('base/inspect').inspect(value);
  } catch {
    // A custom inspect function threw: the plain value serves.
  }
  return Object.assign(nodeError(Error, 'ERR_UNHANDLED_ERROR', `Unhandled error. (${shown})`), { context: value });
}

/** @param {any} emitter @param {any} result @param {EventName} name @param {unknown[]} args @param {symbol} flag */
function catchRejection(emitter, result, name, args, flag) {
  /** @param {unknown} error */
  const deliver = (error) => {
    const handler = emitter[Symbol.for('nodejs.rejection')];
    if (typeof handler === 'function') return void handler.call(emitter, error, name, ...args);
    // An error listener that itself rejects must not loop.
    emitter[flag] = false;
    try {
      emitter.emit('error', error);
    } finally {
      emitter[flag] = true;
    }
  };
  try {
    const { then } = result;
    if (typeof then === 'function') then.call(result, undefined, (/** @type {unknown} */ e) => nextTick(deliver, e));
  } catch (error) {
    emitter.emit('error', error);
  }
}

/** @param {number} count @param {string} name */
function checkLimit(count, name) {
  checkType(count, 'number', name);
  if (!(count >= 0)) throw outOfRange(name, '>= 0', count);
  return count;
}

/** @param {object} emitter @param {EventName} type @param {number} count @param {number} limit */
function warnOfLeak(emitter, type, count, limit) {
  const message =
    `Possible EventEmitter memory leak detected. ${count} ${String(type)} listeners added to ` +
    `[${emitter.constructor?.name}]. MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`;
  const warning = Object.assign(new Error(message), { name: 'MaxListenersExceededWarning', emitter, type, count });
  require('node/process').emitWarning(warning);
}

/** @param {any} emitter @param {EventName} name @returns {Function[]} */
function getEventListeners(emitter, name) {
  if (typeof emitter?.listeners === 'function') return emitter.listeners(name);
  if (isEventTarget(emitter))
    return /** @type {Function[]} */ (require('core/events').listenersOf(emitter, String(name)));
  throw invalidType('emitter', AN_EMITTER, emitter);
}

/** @param {any} emitter @returns {number} */
function getMaxListeners(emitter) {
  if (typeof emitter?.getMaxListeners === 'function') return emitter.getMaxListeners();
  if (isEventTarget(emitter)) return targetLimits.get(emitter) ?? require('node/events').defaultMaxListeners;
  throw invalidType('emitter', AN_EMITTER, emitter);
}

/** @param {number} count @param {any[]} emitters */
function setMaxListeners(count, emitters) {
  checkLimit(count, 'setMaxListeners');
  if (emitters.length === 0) require('node/events').defaultMaxListeners = count;
  for (const emitter of emitters) {
    if (typeof emitter?.setMaxListeners === 'function') emitter.setMaxListeners(count);
    else if (isEventTarget(emitter)) targetLimits.set(emitter, count);
    else throw invalidType('eventTargets', AN_EMITTER, emitter);
  }
}

/** @param {any} signal @param {Listener} listener @returns {Disposable} */
function addAbortListener(signal, listener) {
  checkSignal(signal ?? null, 'signal');
  checkType(listener, 'function', 'listener');
  const listening = new Subscriptions();
  let due = true;
  /** @type {Listener} */
  const call = (event) => {
    if (!due) return;
    dispose();
    listener.call(signal, event);
  };
  const dispose = () => {
    due = false;
    listening.cancel();
  };
  // The microtask also covers an earlier listener that stops the event's propagation.
  const callSoon = () => queueMicrotask(() => call());
  if (signal.aborted) callSoon();
  else listening.listen(signal, 'abort', call).watch(signal, callSoon);
  return { [Symbol.dispose]: dispose };
}

/**
 * @typedef {object} Subscription
 * @property {(source: any, name: EventName, listener: Listener) => void} remove
 * @property {any} source
 * @property {EventName} name
 * @property {Listener} listener
 * @property {Subscription | undefined} next
 */

/** @type {Subscription['remove']} */
const removeFromEmitter = (source, name, listener) => source.removeListener?.(name, listener);
/** @type {Subscription['remove']} */
const removeFromTarget = (source, name, listener) => source.removeEventListener(name, listener);

/** Listeners on emitters, EventTargets and signals, to be removed together. */
class Subscriptions {
  /** @type {Subscription | undefined} */
  #first;
  /** @type {Subscription | undefined} */
  #last;

  /** @param {Subscription['remove']} remove @param {any} [source] @param {any} [name] @param {any} [listener] */
  #add(remove, source, name, listener) {
    const subscription = { remove, source, name, listener, next: undefined };
    if (this.#last === undefined) this.#first = subscription;
    else this.#last.next = subscription;
    this.#last = subscription;
  }

  /** @param {any} source @param {EventName} name @param {Listener} listener */
  listen(source, name, listener) {
    if (typeof source?.on === 'function') {
      source.on(name, listener);
      this.#add(removeFromEmitter, source, name, listener);
    } else if (typeof source?.addEventListener === 'function') {
      source.addEventListener(name, listener);
      this.#add(removeFromTarget, source, name, listener);
    } else {
      throw invalidType('emitter', 'an instance of EventEmitter', source);
    }
    return this;
  }

  /** @param {Signal} signal @param {() => void} react */
  watch(signal, react) {
    this.#add(require('node/internal/when-aborted').whenAborted(signal, react));
  }

  /**
   * Listens for `name`, and for the two ways in which waiting for it fails.
   * @param {any} source @param {EventName} name @param {Signal | undefined} signal
   * @param {Listener} listener @param {(error: unknown) => void} fail
   */
  expect(source, name, signal, listener, fail) {
    checkSignal(signal, 'options.signal');
    if (signal?.aborted) throw abortError(signal);
    this.listen(source, name, listener);
    if (name !== 'error' && typeof source.on === 'function') this.listen(source, 'error', fail);
    if (signal) this.watch(signal, () => fail(abortError(signal)));
  }

  cancel() {
    let each = this.#first;
    this.#first = this.#last = undefined;
    for (; each !== undefined; each = each.next) each.remove(each.source, each.name, each.listener);
  }
}

/** @param {unknown} emitter @param {EventName} name @param {{ signal?: Signal }} [options] @returns {Promise<any[]>} */
function once(emitter, name, options = {}) {
  return new Promise((resolve, reject) => {
    checkType(options, 'object', 'options');
    const listening = new Subscriptions();
    listening.expect(
      emitter,
      name,
      options.signal,
      (...args) => {
        listening.cancel();
        resolve(args);
      },
      (error) => {
        listening.cancel();
        reject(error);
      },
    );
  });
}

/**
 * @param {any} emitter
 * @param {EventName} name
 * @param {{ signal?: Signal, close?: EventName[], highWaterMark?: number, lowWaterMark?: number }} [options]
 * @param {boolean} [firstOnly] yield each event's first argument, not an array of them all
 * @returns {AsyncIterableIterator<any>}
 */
function on(emitter, name, options = {}, firstOnly = false) {
  checkType(options, 'object', 'options');
  const { signal, close = [], highWaterMark = Number.MAX_SAFE_INTEGER, lowWaterMark = 1 } = options;
  checkInteger(highWaterMark, 'options.highWaterMark', 1);
  checkInteger(lowWaterMark, 'options.lowWaterMark', 1);
  const { Queue } = require('base/queue');
  /** @type {InstanceType<typeof Queue<unknown>>} */
  const unread = new Queue();
  /** @type {InstanceType<typeof Queue<PromiseWithResolvers<IteratorResult<unknown>>>>} */
  const readers = new Queue();
  const listening = new Subscriptions();
  /** @type {{ error: unknown } | undefined} */
  let failure;
  let open = true;
  let paused = false;

  /** @returns {Promise<IteratorResult<unknown>>} */
  const finish = () => {
    open = false;
    listening.cancel();
    for (const reader of readers.drain()) reader.resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: true });
  };
  /** @param {unknown} error */
  const fail = (error) => {
    if (readers.length > 0) readers.shift().reject(error);
    else failure = { error };
    return finish();
  };
  /** @param {unknown} value */
  const offer = (value) => {
    if (readers.length > 0) return readers.shift().resolve({ value, done: false });
    unread.push(value);
    if (paused || unread.length <= highWaterMark) return;
    paused = true;
    emitter.pause();
  };
  listening.expect(emitter, name, signal, firstOnly ? offer : (...args) => offer(args), fail);
  for (const ending of close) listening.listen(emitter, ending, finish);

  return {
    next() {
      if (unread.length > 0) {
        const value = unread.shift();
        if (paused && open && unread.length < lowWaterMark) {
          paused = false;
          emitter.resume();
        }
        return Promise.resolve({ value, done: false });
      }
      if (failure) {
        const { error } = failure;
        failure = undefined;
        return Promise.reject(error);
      }
      if (!open) return finish();
      /** @type {PromiseWithResolvers<IteratorResult<unknown>>} */
      const reader = Promise.withResolvers();
      readers.push(reader);
      return reader.promise;
    },
    return: finish,
    throw(error) {
      if (!anyContext.isError(error)) throw invalidType('EventEmitter.AsyncIterator', 'an instance of Error', error);
      return fail(error);
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

/** node:domain sets `adopt`, which is then told of each new emitter. @type {{ adopt?: (emitter: object) => void }} */
const domains = {};

module.exports = {
  domains,
  unhandledError,
  catchRejection,
  checkLimit,
  warnOfLeak,
  getEventListeners,
  getMaxListeners,
  setMaxListeners,
  addAbortListener,
  once,
  on,
  Subscriptions,
};
