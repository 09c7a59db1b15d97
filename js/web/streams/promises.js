// Promise steps that a script cannot intercept by replacing Promise or its methods.

const { apply, then } = require('core/intrinsics');
const { isObject } = require('base/idl');

const NativePromise = /** @type {PromiseConstructor} */ ((async () => {})().constructor);
/** @type {<T = undefined>(value?: T) => Promise<Awaited<T>>} */
const resolved = NativePromise.resolve.bind(NativePromise);
/** @type {(reason: unknown) => Promise<never>} */
const rejected = NativePromise.reject.bind(NativePromise);
const SETTLED = resolved();

const ignore = () => {};

/** Runs a step in a microtask. @param {() => void} step */
function soon(step) {
  then(SETTLED, step);
}

/**
 * Waits for what a script's callback returned.
 * @template T
 * @param {unknown} outcome @param {(value: any) => T} [fulfilled] @param {(reason: unknown) => T} [failed]
 * @returns {Promise<Awaited<T>>}
 */
function upon(outcome, fulfilled, failed) {
  return /** @type {any} */ (then(outcome === undefined ? SETTLED : resolved(outcome), fulfilled, failed));
}

/**
 * Calls a script's callback, if there is one. What it throws comes back as a rejected promise.
 * @param {Function | undefined} callback @param {unknown} receiver @param {unknown[]} values
 * @returns {unknown}
 */
function attempt(callback, receiver, ...values) {
  if (callback === undefined) return undefined;
  try {
    const outcome = apply(callback, receiver, values);
    return isObject(outcome) ? outcome : undefined;
  } catch (error) {
    return rejected(error);
  }
}

/** A new promise of a value. For a promise, it is two microtasks later than `resolved`. @param {unknown} value */
const follow = async (value) => value;

/** @template [T=void] */
class Deferred {
  // Field declarations would make each of the many subclass instances take a slower way.
  constructor() {
    /** @type {(value: T | PromiseLike<T>) => void} */
    this.resolve = ignore;
    /** @type {(reason: unknown) => void} */
    this.reject = ignore;
    /** @type {Promise<T>} */
    this.promise = new NativePromise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
  }
}

/** A promise like `closed` or `ready`: made only if someone asks for it, and never reported as unhandled. */
class Latch {
  /** @type {'pending' | 'fulfilled' | 'rejected'} */
  #state = 'pending';
  /** @type {() => unknown} */
  #reason = ignore;
  /** @type {Deferred | undefined} */
  #deferred;
  /** Called when its promise is first asked for. @type {(() => void) | undefined} */
  #onAwaited;

  /** One that has settled if `stream` has. @param {{ state: string, storedError: unknown, onEndAwaited?: () => void }} stream */
  static forEndOf(stream) {
    const latch = new Latch();
    if (stream.state === 'closed') latch.resolve();
    else if (stream.state === 'errored') latch.reject(stream.storedError);
    else latch.#onAwaited = stream.onEndAwaited;
    return latch;
  }

  get promise() {
    if (this.#deferred === undefined) {
      this.#deferred = new Deferred();
      if (this.#state === 'fulfilled') this.resolve();
      else if (this.#state === 'rejected') this.#fail(this.#deferred);
      else this.#onAwaited?.();
    }
    return this.#deferred.promise;
  }

  resolve() {
    this.#state = 'fulfilled';
    this.#deferred?.resolve();
  }

  /** If it has settled, a new promise takes its place. @param {unknown} reason */
  reject(reason) {
    this.rejectLazily(() => reason);
  }

  /** As `reject`, for a reason that is costly to make. @param {() => unknown} reason */
  rejectLazily(reason) {
    if (this.#state !== 'pending') this.reset();
    this.#state = 'rejected';
    this.#reason = reason;
    if (this.#deferred !== undefined) this.#fail(this.#deferred);
  }

  reset() {
    this.#state = 'pending';
    this.#deferred = undefined;
  }

  /** @param {Deferred} deferred */
  #fail(deferred) {
    upon(deferred.promise, undefined, ignore);
    deferred.reject(this.#reason());
  }
}

const INVALID_STATE = { __proto__: null, value: 'ERR_INVALID_STATE', writable: true, configurable: true };

/** @param {string} message */
const invalidState = (message) => Object.defineProperty(new TypeError(message), 'code', INVALID_STATE);

/** For a method that returns a promise, and so must not throw. @param {string} name */
const wrongReceiver = (name) => rejected(new TypeError(`The receiver is not a ${name}`));

module.exports = {
  resolved,
  rejected,
  ignore,
  soon,
  upon,
  attempt,
  follow,
  Deferred,
  Latch,
  invalidState,
  wrongReceiver,
};
