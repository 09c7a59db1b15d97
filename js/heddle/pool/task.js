// `task`: the one that this pool worker is running now.

const { nodeError } = require('base/errors');

/**
 * @typedef {object} Running
 * @property {number} id
 * @property {boolean} isBatch whether it is some items of a `map`
 * @property {() => boolean} isAborted asks the owner's side, so it works while the loop is blocked
 * @property {import('web/abort').AbortSignal} [signal]
 * @property {object[]} [transfers]
 */

/** @type {{ running: Running | undefined }} */
const current = { running: undefined };

function runningTask() {
  if (current.running) return current.running;
  throw nodeError(Error, 'ERR_NOT_IN_TASK', '`task` can be used only while a Pool runs a task');
}

/** A signal that a task can also poll from a loop that never yields. @param {Running} running */
function createPolledSignal({ isAborted }) {
  const { AbortSignal, abortSignal, createSignal } = require('web/abort');
  /** @param {import('web/abort').AbortSignal} signal */
  const poll = (signal) => isAborted() && abortSignal(signal);
  class PolledSignal extends AbortSignal {
    get aborted() {
      poll(this);
      return super.aborted;
    }

    throwIfAborted() {
      poll(this);
      super.throwIfAborted();
    }
  }
  const signal = createSignal(PolledSignal);
  poll(signal);
  return signal;
}

const task = {
  get signal() {
    const running = runningTask();
    return (running.signal ??= createPolledSignal(running));
  },

  /** Has these parts of the result moved rather than copied. @param {object[]} objects */
  transfer(...objects) {
    (runningTask().transfers ??= []).push(...objects);
  },
};

module.exports = { task, current };
