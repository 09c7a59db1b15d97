// https://dom.spec.whatwg.org/#aborting-ongoing-activities
//
// A signal from `any` or `timeout` is known to its sources, or has a timer, only while it is observed: while it has a
// listener, an algorithm or an observed follower. Otherwise nothing refers to it, and it works out on demand whether it
// would have aborted by now.

const { now } = require('core/agent');
const { Event, EventTarget, defineEventHandler, fireEvent, tableOf } = require('core/events');
const { contextForTask, reportException } = require('core/loop');
const { setTimeoutAt, timersRunUpTo } = require('web/timers');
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

const timeoutError = () => exception('The operation was aborted due to timeout', 'TimeoutError');

let signalsMade = 0;
let abortsMade = 0;

class State {
  serial = ++signalsMade;
  aborted = false;
  /** @type {unknown} */
  reason;
  /** When it aborted, on the timers' clock, and as which in turn. A timeout that passed unobserved has no turn. */
  abortTime = 0;
  abortTurn = 0;
  /** @type {Set<() => void> | undefined} */
  algorithms;
  isObserved = false;
  /** Of a signal made by `any`: the signals that it follows, none of them made so. @type {State[] | undefined} */
  sources;
  /** The observed signals that follow this one. @type {Set<State> | undefined} */
  followers;
  /** Of a signal made by `timeout`. @type {{ deadline: number, context: unknown, timer?: { close(): void } } | undefined} */
  timeout;
  /** While its abort is announced: who hears of it, oldest first, and whose turn it is. @type {{ queue: State[], index: number } | undefined} */
  announcing;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.signal = signal;
  }

  /** Brings `aborted` and `reason` up to date. */
  current() {
    if (this.aborted || this.isObserved) return this;
    if (this.timeout !== undefined && this.timeout.deadline <= timersRunUpTo()) {
      this.abortTime = this.timeout.deadline;
      this.markAborted(timeoutError());
    }
    if (this.sources === undefined) return this;
    /** @type {State | undefined} */
    let first;
    for (const source of this.sources) {
      if (source.current().aborted && (first === undefined || source.abortedBefore(first))) first = source;
    }
    if (first !== undefined) {
      this.markAborted(first.reason);
      first.announceAlsoTo(this);
    }
    return this;
  }

  /** @param {State} other */
  abortedBefore(other) {
    if (this.abortTurn > 0 && other.abortTurn > 0) return this.abortTurn < other.abortTurn;
    return this.abortTime === other.abortTime ? this.abortTurn < other.abortTurn : this.abortTime < other.abortTime;
  }

  /** A follower may get its first listener while the listeners of older signals run. @param {State} follower */
  announceAlsoTo(follower) {
    if (this.announcing === undefined) return;
    const { queue, index } = this.announcing;
    if (follower.serial < queue[index].serial) return;
    let place = queue.length;
    while (queue[place - 1].serial > follower.serial) place--;
    queue.splice(place, 0, follower);
  }

  /** @param {unknown} reason */
  markAborted(reason) {
    this.aborted = true;
    this.reason = reason;
    this.updateObservation();
    this.sources = this.followers = this.timeout = undefined;
  }

  updateObservation() {
    const { sources, timeout } = this.current();
    if (sources === undefined && timeout === undefined) return;
    const isObserved =
      !this.aborted &&
      Boolean(this.algorithms?.size || this.followers?.size || tableOf(this.signal).of('abort').length);
    if (isObserved === this.isObserved) return;
    this.isObserved = isObserved;
    if (timeout !== undefined) {
      timeout.timer?.close();
      timeout.timer = isObserved
        ? setTimeoutAt(timeout.deadline, () => abortSignal(this.signal, timeoutError()), timeout.context).unref()
        : undefined;
    }
    for (const source of sources ?? []) {
      if (isObserved) (source.followers ??= new Set()).add(this);
      else source.followers?.delete(this);
      source.updateObservation();
    }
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
    const delay = Math.max(toEnforcedInteger(milliseconds, 'The timeout'), 1);
    const signal = createSignal();
    const state = signal.#state;
    state.timeout = { deadline: now() + delay, context: contextForTask(), timer: undefined };
    tableOf(signal).onChange = () => state.updateObservation();
    return signal;
  }

  /** @param {Iterable<AbortSignal>} signals */
  static any(signals) {
    const signal = createSignal();
    followSignals(signal, toSequence(signals, toSignal, 'The list of signals'));
    return signal;
  }

  get aborted() {
    return this.#state.current().aborted;
  }
  get reason() {
    return this.#state.current().reason;
  }

  throwIfAborted() {
    if (this.#state.current().aborted) throw this.#state.reason;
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
  const aborted = states.find((source) => source.current().aborted);
  if (aborted) return abortSignal(signal, aborted.reason);
  state.sources = states.flatMap((source) => source.sources ?? [source]);
  tableOf(signal).onChange = () => state.updateObservation();
}

/** @param {AbortSignal} signal @param {unknown} [reason] */
function abortSignal(signal, reason) {
  const state = stateOf(signal);
  if (state.current().aborted) return;
  if (reason === undefined) reason = exception('This operation was aborted', 'AbortError');
  const queue = state.followers ? [state, ...state.followers].sort((a, b) => a.serial - b.serial) : [state];
  state.abortTime = timersRunUpTo();
  state.abortTurn = ++abortsMade;
  // All are marked before any is told.
  for (const each of queue) each.markAborted(reason);
  const announcing = (state.announcing = { queue, index: 0 });
  for (; announcing.index < queue.length; announcing.index++) {
    const each = queue[announcing.index];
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
  state.announcing = undefined;
}

/**
 * Runs `algorithm` when the signal aborts, before its event. Returns the function that takes it back.
 * @param {AbortSignal} signal @param {() => void} algorithm
 */
function onAbort(signal, algorithm) {
  const state = stateOf(signal);
  if (!state.current().aborted) (state.algorithms ??= new Set()).add(algorithm);
  state.updateObservation();
  return () => {
    state.algorithms?.delete(algorithm);
    state.updateObservation();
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
