// `task`: the one that the calling code belongs to, among those that this pool worker has begun.

const { getAsyncContext, queueTask, setAsyncContext } = require('core/loop');
const { findEntry } = require('base/async-context');
const { nodeError } = require('base/errors');
const { worker } = require('heddle/pool/worker');

/** What a task takes up: nothing; a place that it lends to subtasks; or a place. */
const NO_PLACE = 0;
const WAITING = 1;
const ACTIVE = 2;

const running = {
  /** The task whose function has been called and has not returned. @type {RunningTask | undefined} */
  calling: undefined,
  /** By id, the tasks that have returned a promise and not ended. @type {Map<number, RunningTask>} */
  lasting: new Map(),
  /** How many of those have a place, and how many of these are active. */
  placed: 0,
  active: 0,
};

/** The items of one batch that a worker has begun in a row. @typedef {{ count: number, began: number, bytes: number }} Streak */

class RunningTask {
  /** @type {import('web/abort').AbortSignal | undefined} */
  #signal;
  #place = NO_PLACE;
  /** @type {import('heddle/pool/options').TaskName} */
  name = '';
  /** @type {Streak | undefined} */
  streak;
  /** @type {object[] | undefined} */
  transfers;
  /** @type {import('heddle/pool/subtasks').Subtasks | undefined} */
  subtasks;
  /** For a generator: its consumer wants more, or has left. @type {((wantsMore: boolean) => void) | undefined} */
  onDemand;
  isLasting = false;
  isEnded = false;
  /** A generator that waits for its consumer. */
  isPaused = false;
  /** A generator whose consumer has left. */
  isUnwanted = false;
  /** It was aborted, and lingers on a worker that is spared for its other tasks. */
  isOverdue = false;

  /** @param {number} id @param {number} flags */
  constructor(id, flags) {
    this.id = id;
    this.flags = flags;
  }

  /** Reads the pool's shared state, so it works while the loop is blocked. */
  get isAborted() {
    return binding('pool').isAborted(worker.member, this.id);
  }

  get signal() {
    if (this.#signal === undefined) {
      this.#signal = createPolledSignal(this);
      this.updateSignal();
    }
    return this.#signal;
  }

  /** Aborts the signal, if the task has asked for it and has been told to stop. */
  updateSignal() {
    if (this.#signal !== undefined && (this.isUnwanted || this.isAborted))
      require('web/abort').abortSignal(this.#signal);
  }

  takeTransfers() {
    const { transfers } = this;
    this.transfers = undefined;
    return transfers;
  }

  /** Has `task` stand for this one, in the code that runs now and in all that this starts. */
  enter() {
    running.calling = this;
    setAsyncContext({ key: running, store: this, rest: undefined });
  }

  /** It goes on after its function has returned. */
  last() {
    this.isLasting = true;
    running.lasting.set(this.id, this);
    this.updatePlace();
  }

  end() {
    this.isEnded = true;
    if (!this.isLasting) return;
    running.lasting.delete(this.id);
    this.updatePlace();
  }

  /** Call when anything that decides its place has changed. */
  updatePlace() {
    const before = this.#place;
    if (!this.isLasting || this.isEnded || this.isPaused || this.isOverdue) this.#place = NO_PLACE;
    else this.#place = this.subtasks?.dispatcher.pending ? WAITING : ACTIVE;
    running.placed += +(this.#place !== NO_PLACE) - +(before !== NO_PLACE);
    running.active += +(this.#place === ACTIVE) - +(before === ACTIVE);
    if (this.#place < before) worker.onRoom();
  }

  /** Begins a slice in the trace. @param {number} [id] ends the arrow from where the task was submitted */
  trace(id = 0) {
    const label = typeof this.name === 'string' ? this.name : this.name.label;
    binding('pool').traceTask(worker.member, id, `pool task ${label.slice(0, 100)}`);
  }

  /** For a task that calls its function many times: lets the worker's timers, I/O and messages have a turn. */
  async giveWay() {
    await new Promise((resolve) => queueTask(() => resolve(undefined)));
    if (binding('pool').IS_TRACING) this.trace();
  }
}

/** A signal that a task can also poll from a loop that never yields. @param {RunningTask} owner */
function createPolledSignal(owner) {
  const { AbortSignal, createSignal } = require('web/abort');
  class PolledSignal extends AbortSignal {
    get aborted() {
      owner.updateSignal();
      return super.aborted;
    }

    throwIfAborted() {
      owner.updateSignal();
      super.throwIfAborted();
    }
  }
  return createSignal(PolledSignal);
}

function runningTask() {
  if (running.calling) return running.calling;
  const found = /** @type {RunningTask | undefined} */ (findEntry(getAsyncContext(), running)?.store);
  if (found !== undefined && !found.isEnded) return found;
  // A callback of something older, such as a connection that tasks share, can only be for the one task.
  if (worker.concurrency === 1 && running.lasting.size === 1) for (const only of running.lasting.values()) return only;
  throw nodeError(Error, 'ERR_NOT_IN_TASK', '`task` can be used only while a Pool runs a task');
}

const task = {
  /** The pool's `data` option. The module can read it while it loads. */
  get data() {
    if (worker.member !== undefined) return worker.data;
    throw nodeError(Error, 'ERR_NOT_IN_TASK', "`task.data` can be used only in a Pool's worker");
  },

  get signal() {
    return runningTask().signal;
  },

  /** Submits subtasks to the pool that runs this task. */
  get pool() {
    const parent = runningTask();
    return (parent.subtasks ??= new (require('heddle/pool/subtasks').Subtasks)(parent)).scheduler;
  },

  /** Has these parts of the result, or of the next value that it yields, moved rather than copied. @param {object[]} objects */
  transfer(...objects) {
    (runningTask().transfers ??= []).push(...objects);
  },
};

module.exports = { RunningTask, running, task };
