// setTimeout and setInterval. They return Node's Timeout objects, which also convert to HTML's numeric ids.

const { agent } = require('core/agent');
const { counts, times, CLOSING, HOLDS, URGENT, VISIT_BEGAN } = require('core/cells');
const { SafeMap, assign, globalObject } = require('core/intrinsics');
const { checkpoint, contextForTask, invoke, phases } = require('core/loop');
const { native } = require('core/require');
const { dequeue, enqueue, entries, firstDue } = require('web/timers/queue');

const LONGEST_DELAY = 2 ** 31 - 1;
/** The phase looks at the clock after this many timers, and leaves the rest for the next turn once past its time. */
const PHASE_STRIDE = 64;
const PHASE_MILLISECONDS = 10;

const REPEATS = 1;
const REFERENCED = 2;
/** Set, or running. */
const ACTIVE = 4;
const CLEARED = 8;

/** The active timers whose ids have been asked for. @type {Map<number, Timeout>} */
const byId = new SafeMap();
let lastId = 0;
// oxlint-disable-next-line no-eval -- HTML's timers take source text
const indirectEval = eval;

class Timeout {
  _deadline = Infinity;
  /** @type {import('web/timers/queue').Entry['_list']} */
  _list;
  /** @type {import('web/timers/queue').Entry | undefined} */
  _earlier;
  /** @type {import('web/timers/queue').Entry | undefined} */
  _later;
  _id = 0;

  /** @param {Function} callback @param {any} delay @param {unknown[] | undefined} args @param {number} repeats */
  constructor(callback, delay, args, repeats) {
    delay = +delay;
    if (!(delay >= 0 && delay <= LONGEST_DELAY) && !agent.traits.followsHtml)
      require('web/timers/warnings').warnOfDelay(delay);
    this._onTimeout = callback;
    this._idleTimeout = delay >= 1 && delay <= LONGEST_DELAY ? delay | 0 : 1;
    this._args = args;
    this._context = contextForTask();
    this._flags = repeats | REFERENCED;
    this.refresh();
  }

  get _destroyed() {
    return (this._flags & ACTIVE) === 0;
  }

  refresh() {
    if (this._flags & CLEARED) return this;
    dequeue(this);
    enqueue(this, native.now(), this._idleTimeout);
    if (this._id !== 0) byId.set(this._id, this);
    return setFlags(this, this._flags | ACTIVE);
  }

  ref() {
    return setFlags(this, this._flags | REFERENCED);
  }

  unref() {
    return setFlags(this, this._flags & ~REFERENCED);
  }

  hasRef() {
    return (this._flags & REFERENCED) !== 0;
  }

  close() {
    dequeue(this);
    deactivate(this, CLEARED);
    return this;
  }

  [Symbol.toPrimitive]() {
    this._id ||= ++lastId;
    if (this._flags & ACTIVE) byId.set(this._id, this);
    return this._id;
  }

  [Symbol.for('nodejs.util.inspect.custom')]() {
    return `Timeout { delay: ${this._idleTimeout}, repeats: ${(this._flags & REPEATS) !== 0}, active: ${!this._destroyed} }`;
  }
}

assign(Timeout.prototype, { [Symbol.dispose]: Timeout.prototype.close });

/** @param {number} flags */
const holds = (flags) => +((flags & (ACTIVE | REFERENCED)) === (ACTIVE | REFERENCED));

/** @param {Timeout} timer @param {number} flags */
function setFlags(timer, flags) {
  counts[HOLDS] += holds(flags) - holds(timer._flags);
  timer._flags = flags;
  return timer;
}

/** @param {Timeout} timer @param {number} cleared */
function deactivate(timer, cleared) {
  if (timer._id !== 0) byId.delete(timer._id);
  setFlags(timer, (timer._flags & ~ACTIVE) | cleared);
}

/** HTML runs anything but a function as source text. @param {unknown} handler */
function toCallback(handler) {
  if (typeof handler === 'function') return handler;
  const source = `${handler}`;
  return () => indirectEval(source);
}

/** @param {unknown} handler @param {unknown} [delay] @param {unknown[]} args */
function setTimeout(handler, delay = 0, ...args) {
  return new Timeout(toCallback(handler), delay, args.length > 0 ? args : undefined, 0);
}

/** @param {unknown} handler @param {unknown} [delay] @param {unknown[]} args */
function setInterval(handler, delay = 0, ...args) {
  return new Timeout(toCallback(handler), delay, args.length > 0 ? args : undefined, REPEATS);
}

/** @param {unknown} [timer] */
function clearTimeout(timer = 0) {
  if (timer instanceof Timeout) timer.close();
  else if (typeof timer === 'number' || typeof timer === 'string') byId.get(+timer)?.close();
}

/** @param {unknown} [timer] */
function clearInterval(timer = 0) {
  clearTimeout(timer);
}

/**
 * A timer for the runtime's own use, in its exact place among the others.
 * @param {number} deadline on the agent's clock @param {() => void} callback @param {unknown} context
 */
function setTimeoutAt(deadline, callback, context) {
  const timer = new Timeout(callback, 1, undefined, 0);
  const now = native.now();
  timer._context = context;
  dequeue(timer);
  enqueue(timer, now, deadline - now);
  return timer;
}

/** The deadline of the timer that is running, or Infinity. A typed array takes it without an allocation. */
const running = new Float64Array(1);
running[0] = Infinity;

/** A timer with this deadline would have had its turn by now. It does not change during a task. */
const timersRunUpTo = () => (running[0] === Infinity ? times[VISIT_BEGAN] : running[0]);

/** @type {Timeout | undefined} */
let runningTimer;

/** How many timers keep the agent alive. One that is running has left the queue, unless it repeats. */
function countHolding() {
  let count = runningTimer && runningTimer._list === undefined ? holds(runningTimer._flags) : 0;
  for (const timer of entries()) count += holds(/** @type {Timeout} */ (timer)._flags);
  return count;
}

function runTimers() {
  const began = (times[VISIT_BEGAN] = native.now());
  for (let count = 1; counts[CLOSING] === 0; count++) {
    if (counts[URGENT] !== 0) phases.runUrgent();
    const timer = /** @type {Timeout | undefined} */ (firstDue(began));
    if (timer === undefined) break;
    running[0] = timer._deadline;
    runningTimer = timer;
    // An interval counts from the start of its callback.
    if (timer._flags & REPEATS) timer.refresh();
    else dequeue(timer);
    native.noteTask?.(timer._onTimeout);
    // Node calls a callback on its Timeout, and HTML on the global object.
    invoke(timer._onTimeout, agent.traits.followsHtml ? globalObject : timer, timer._args, timer._context);
    if (timer._list === undefined) deactivate(timer, 0);
    checkpoint();
    if (count % PHASE_STRIDE === 0 && native.now() - began > PHASE_MILLISECONDS) break;
  }
  running[0] = Infinity;
  runningTimer = undefined;
}

module.exports = {
  Timeout,
  setTimeout,
  setInterval,
  clearTimeout,
  clearInterval,
  countHolding,
  setTimeoutAt,
  timersRunUpTo,
  runTimers,
};
