// https://dom.spec.whatwg.org/#aborting-ongoing-activities

const { Event, EventTarget, defineEventHandler, fireEvent, tableOf } = require('core/events');
const { reportException } = require('core/loop');
const { setTimeout } = require('web/timers');
const {
  INTERNAL,
  checkInternal,
  defineInterface,
  requireArguments,
  toEnforcedInteger,
  toSequence,
} = require('base/idl');

/** @param {string} message @param {string} name */
const exception = (message, name) => new (require('base/dom-exception').DOMException)(message, name);

class State {
  aborted = false;
  /** @type {unknown} */
  reason;
  /** @type {Set<() => void> | undefined} */
  algorithms;
  /** Of a signal made by `any`: the signals that it follows, none of them made so. @type {State[] | undefined} */
  sources;
  /**
   * The signals that follow this one. A long-lived source must not keep them all alive, so it holds one strongly
   * only while that has a listener or an algorithm.
   * @type {Map<WeakRef<State>, State | undefined> | undefined}
   */
  followers;
  /** How many followers there may be before the dead ones are swept out. */
  sweepAt = 16;
  /** @type {WeakRef<State> | undefined} */
  key;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.signal = signal;
  }

  updateRetention() {
    if (this.key === undefined || this.aborted) return;
    const isObserved = Boolean(this.algorithms?.size) || tableOf(this.signal).of('abort').length > 0;
    for (const source of this.sources ?? []) source.followers?.set(this.key, isObserved ? this : undefined);
  }

  /** @param {WeakRef<State>} key */
  addFollower(key) {
    const followers = (this.followers ??= new Map());
    if (followers.set(key, undefined).size < this.sweepAt) return;
    for (const known of followers.keys()) if (known.deref() === undefined) followers.delete(known);
    this.sweepAt = followers.size * 2 + 16;
  }
}

/** @type {(signal: AbortSignal) => State} */
let stateOf;
/** @type {(value: unknown) => value is AbortSignal} */
let isAbortSignal;

class AbortSignal extends EventTarget {
  #state = new State(this);

  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
    super();
  }

  static {
    stateOf = (signal) => signal.#state;
    isAbortSignal = (value) => typeof value === 'object' && value !== null && #state in value;
  }

  /** @param {unknown} [reason] */
  static abort(reason = undefined) {
    const signal = createSignal();
    abortSignal(signal, reason);
    return signal;
  }

  /** Its timer holds nothing open. @param {number} milliseconds */
  static timeout(milliseconds) {
    requireArguments(arguments.length, 1, 'AbortSignal.timeout');
    const delay = Math.min(toEnforcedInteger(milliseconds, 'The timeout'), 2 ** 31 - 1);
    const signal = createSignal();
    setTimeout(
      () => abortSignal(signal, exception('The operation was aborted due to timeout', 'TimeoutError')),
      delay,
    ).unref();
    return signal;
  }

  /** @param {Iterable<AbortSignal>} signals */
  static any(signals) {
    const signal = createSignal();
    followSignals(signal, toSequence(signals, toSignal, 'The list of signals'));
    return signal;
  }

  get aborted() {
    return this.#state.aborted;
  }
  get reason() {
    return this.#state.reason;
  }

  throwIfAborted() {
    if (this.#state.aborted) throw this.#state.reason;
  }
}
defineEventHandler(AbortSignal.prototype, 'abort');
defineInterface(AbortSignal);

/** @param {unknown} value */
function toSignal(value) {
  if (!isAbortSignal(value)) throw new TypeError('The value is not an AbortSignal');
  return value;
}

/** @template {AbortSignal} [T=AbortSignal] @param {new (key: symbol) => T} [Class] @returns {T} */
const createSignal = (Class = /** @type {any} */ (AbortSignal)) => new Class(INTERNAL);

/** Makes the new `signal` abort when any of `signals` does. @param {AbortSignal} signal @param {AbortSignal[]} signals */
function followSignals(signal, signals) {
  const state = stateOf(signal);
  const states = signals.map(stateOf);
  const aborted = states.find((source) => source.aborted);
  if (aborted) return abortSignal(signal, aborted.reason);
  state.key = new WeakRef(state);
  state.sources = states.flatMap((source) => source.sources ?? [source]);
  for (const source of state.sources) source.addFollower(state.key);
  tableOf(signal).onChange = () => state.updateRetention();
}

/** @param {AbortSignal} signal @param {unknown} [reason] */
function abortSignal(signal, reason) {
  const state = stateOf(signal);
  if (state.aborted) return;
  if (reason === undefined) reason = exception('This operation was aborted', 'AbortError');
  const affected = [state];
  for (const key of state.followers?.keys() ?? []) {
    const follower = key.deref();
    if (follower && !follower.aborted) affected.push(follower);
  }
  // All are marked before any is told.
  for (const each of affected) {
    each.aborted = true;
    each.reason = reason;
    each.followers = undefined;
    if (each.key) for (const source of each.sources ?? []) source.followers?.delete(each.key);
  }
  for (const each of affected) {
    for (const algorithm of each.algorithms ?? []) {
      try {
        algorithm();
      } catch (error) {
        reportException(error);
      }
    }
    each.algorithms = undefined;
    fireEvent(each.signal, new Event('abort'));
  }
}

/**
 * Runs `algorithm` when the signal aborts, before its event. Returns the function that takes it back.
 * @param {AbortSignal} signal @param {() => void} algorithm
 */
function onAbort(signal, algorithm) {
  const state = stateOf(signal);
  if (!state.aborted) (state.algorithms ??= new Set()).add(algorithm);
  state.updateRetention();
  return () => {
    state.algorithms?.delete(algorithm);
    state.updateRetention();
  };
}

class AbortController {
  #signal;

  /** A subclass of the runtime's passes INTERNAL and its own kind of signal. @param {symbol} [key] @param {any} [signal] */
  constructor(key = undefined, signal = undefined) {
    this.#signal = key === INTERNAL ? /** @type {AbortSignal} */ (signal) : createSignal();
  }

  get signal() {
    return this.#signal;
  }

  /** @param {unknown} [reason] */
  abort(reason = undefined) {
    abortSignal(this.#signal, reason);
  }
}
defineInterface(AbortController);

module.exports = {
  AbortController,
  AbortSignal,
  isAbortSignal,
  toSignal,
  createSignal,
  followSignals,
  abortSignal,
  onAbort,
};
