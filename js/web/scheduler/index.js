// scheduler.postTask and scheduler.yield: https://wicg.github.io/scheduling-apis/

const { now } = require('core/agent');
const { getAsyncContext, isClosing, noteScheduled, phases, checkpoint, setAsyncContext } = require('core/loop');
const { onAbort, toSignal } = require('web/abort');
const { findEntry, withStore, without } = require('base/async-context');
const { setAlarm } = require('web/alarm');
const { INTERNAL, checkInternal, defineInterface, toCallback, toDictionary, toEnforcedInteger } = require('base/idl');
const { TaskQueue } = require('web/scheduler/queue');
const {
  PRIORITIES,
  TaskController,
  TaskPriorityChangeEvent,
  TaskSignal,
  prioritySourceOf,
  toPriority,
} = require('web/scheduler/signal');

/**
 * What a continuation inherits from its task. It travels in the async context, under the key `scheduler`.
 * @typedef {object} SchedulingState
 * @property {ReturnType<typeof toSignal> | undefined} signal
 * @property {{ priority: import('web/scheduler/signal').Priority, tasks?: Set<{ rerank(): void }> }} source
 */

/** @type {SchedulingState[]} in the order of PRIORITIES */
const PLAIN_STATES = PRIORITIES.map((priority) => ({ signal: undefined, source: { priority } }));
const [, DEFAULT_STATE, BACKGROUND_STATE] = PLAIN_STATES;

/** Each priority has two ranks, the first for continuations. Up to a user-visible continuation, they pass timers. */
const LAST_URGENT_RANK = 2;
/** The time in one turn for the pending phase, and for all the tasks that pass timers. */
const BUDGET_MILLISECONDS = 2;
/** So many may pass timers whatever the time, so that a short chain's order does not depend on the machine's load. */
const URGENT_IN_ANY_TIME = 4;

/** @type {InstanceType<typeof TaskQueue<Task>>} */
const queue = new TaskQueue();
const currentContext = /** @type {() => import('base/async-context').Context} */ (getAsyncContext);

function noteQueue() {
  const { first } = queue;
  noteScheduled(first !== undefined, first !== undefined && first.rank <= LAST_URGENT_RANK);
}

class Task {
  rank = 0;
  age = 0;
  index = -1;
  /** @type {PromiseWithResolvers<unknown>} */
  result = Promise.withResolvers();
  /** @type {(() => void) | undefined} */
  #stopWatchingSignal;
  /** @type {(() => void) | undefined} */
  #cancelDelay;

  /**
   * A continuation has no callback.
   * @param {SchedulingState} state @param {Function | undefined} callback @param {number} delay
   */
  constructor(state, callback, delay) {
    this.state = state;
    this.callback = callback;
    this.context = callback && withStore(currentContext(), scheduler, state);
    const { signal } = state;
    if (signal?.aborted) {
      this.result.reject(signal.reason);
      return;
    }
    this.#stopWatchingSignal = signal && onAbort(signal, () => this.#abort(signal.reason));
    if (delay > 0) this.#cancelDelay = setAlarm(now() + delay, () => this.#enqueue());
    else this.#enqueue();
  }

  #currentRank() {
    return 2 * PRIORITIES.indexOf(this.state.source.priority) + (this.callback ? 1 : 0);
  }

  #enqueue() {
    this.rank = this.#currentRank();
    this.state.source.tasks?.add(this);
    queue.add(this);
    noteQueue();
  }

  #dequeue() {
    this.state.source.tasks?.delete(this);
    queue.remove(this);
    noteQueue();
  }

  /** @param {unknown} reason */
  #abort(reason) {
    this.#cancelDelay?.();
    if (this.index >= 0) this.#dequeue();
    this.result.reject(reason);
  }

  rerank() {
    this.rank = this.#currentRank();
    queue.reorder(this);
    noteQueue();
  }

  run() {
    const { callback, result } = this;
    this.#dequeue();
    setAsyncContext(this.context);
    try {
      result.resolve(callback?.());
    } catch (error) {
      result.reject(error);
    }
    this.#stopWatchingSignal?.();
    checkpoint();
  }
}

let urgentCount = 0;
let urgentDeadline = 0;

phases.runUrgent = () => {
  if (urgentCount === 0) urgentDeadline = now() + BUDGET_MILLISECONDS;
  for (let task; (task = queue.first) && task.rank <= LAST_URGENT_RANK && !isClosing(); urgentCount++) {
    if (urgentCount >= URGENT_IN_ANY_TIME && now() > urgentDeadline) return;
    task.run();
  }
  urgentCount = 0;
};

phases.runScheduled = () => {
  urgentCount = 0;
  const deadline = now() + BUDGET_MILLISECONDS;
  do queue.first?.run();
  while (queue.first && !isClosing() && now() < deadline);
};

// The state follows promises, but a timer or an immediate is a task of its own.
phases.forTasks = (context) => without(context, scheduler);

/** Makes continuations of the running callback background work. */
const enterBackground = () => setAsyncContext(withStore(currentContext(), scheduler, BACKGROUND_STATE));

/** @param {any} options @returns {SchedulingState} */
function toState(options) {
  const { priority } = options;
  const plain = PLAIN_STATES[PRIORITIES.indexOf(toPriority(priority))];
  const { signal } = options;
  if (signal === undefined) return plain;
  return { signal: toSignal(signal), source: (priority === undefined && prioritySourceOf(signal)) || plain.source };
}

class Scheduler {
  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
  }

  /** @param {unknown} callback @param {unknown} [options] */
  postTask(callback, options = undefined) {
    try {
      checkScheduler(this);
      const work = toCallback(callback, 'The task');
      const members = toDictionary(options, 'The task options');
      const { delay = 0 } = members;
      const milliseconds = toEnforcedInteger(delay, 'The delay');
      return new Task(toState(members), work, milliseconds).result.promise;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  yield() {
    try {
      checkScheduler(this);
      const state = /** @type {SchedulingState | undefined} */ (findEntry(currentContext(), scheduler)?.store);
      return new Task(state ?? DEFAULT_STATE, undefined, 0).result.promise;
    } catch (error) {
      return Promise.reject(error);
    }
  }
}
defineInterface(Scheduler);

const scheduler = new Scheduler(INTERNAL);

/** @param {unknown} receiver */
function checkScheduler(receiver) {
  if (receiver !== scheduler) throw new TypeError('Illegal invocation');
}

module.exports = { Scheduler, TaskController, TaskPriorityChangeEvent, TaskSignal, scheduler, enterBackground };
