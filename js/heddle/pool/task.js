// `task`: the one that this pool worker is running now.

const { nodeError } = require('base/errors');

class RunningTask {
  /** @type {import('web/abort').AbortSignal | undefined} */
  #signal;
  #member;
  /** @type {object[] | undefined} */
  transfers;

  /** @param {Resource} member @param {number} id @param {number} flags */
  constructor(member, id, flags) {
    this.#member = member;
    this.id = id;
    this.flags = flags;
  }

  /** Reads the pool's shared state, so it works while the loop is blocked. */
  get isAborted() {
    return binding('pool').isAborted(this.#member, this.id);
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
    if (this.#signal !== undefined && this.isAborted) require('web/abort').abortSignal(this.#signal);
  }
}

/** A signal that a task can also poll from a loop that never yields. @param {RunningTask} running */
function createPolledSignal(running) {
  const { AbortSignal, createSignal } = require('web/abort');
  class PolledSignal extends AbortSignal {
    get aborted() {
      running.updateSignal();
      return super.aborted;
    }

    throwIfAborted() {
      running.updateSignal();
      super.throwIfAborted();
    }
  }
  return createSignal(PolledSignal);
}

/** @type {{ running: RunningTask | undefined }} */
const current = { running: undefined };

function runningTask() {
  if (current.running) return current.running;
  throw nodeError(Error, 'ERR_NOT_IN_TASK', '`task` can be used only while a Pool runs a task');
}

const task = {
  get signal() {
    return runningTask().signal;
  },

  /** Has these parts of the result moved rather than copied. @param {object[]} objects */
  transfer(...objects) {
    (runningTask().transfers ??= []).push(...objects);
  },
};

module.exports = { RunningTask, task, current };
