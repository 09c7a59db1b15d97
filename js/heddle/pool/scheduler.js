// The methods that submit tasks. A Pool has them, and so has `task.pool` inside a task.

const { toTransferList } = require('core/clone');
const { markUncloneable } = require('core/interface');
const { Call } = require('heddle/pool/call');
const { checkArguments, checkCancellation, checkKeys, toTaskName } = require('heddle/pool/options');

const RUN_OPTIONS = ['transfer', 'signal', 'timeout'];
/** @type {RunOptions} */
const NO_OPTIONS = { transfer: undefined, signal: undefined, timeout: undefined };

const native = binding('pool');

/** @typedef {import('heddle/pool/options').Cancellation & { transfer?: any }} RunOptions */

class Scheduler {
  #dispatcher;
  #sentinel;

  /**
   * @param {import('heddle/pool/dispatcher').Dispatcher} dispatcher
   * @param {object} [sentinel] keeps the pool's workers for as long as it is reachable
   */
  constructor(dispatcher, sentinel) {
    this.#dispatcher = dispatcher;
    this.#sentinel = sentinel;
    markUncloneable(this);
  }

  get size() {
    return this.#dispatcher.size;
  }

  /** @param {unknown} task @param {unknown[]} [args] @param {RunOptions} [options] */
  run(task, args = [], options = undefined) {
    return new Promise((resolve, reject) => {
      const dispatcher = this.#dispatcher;
      const name = toTaskName(task);
      checkArguments(args);
      const { signal, timeout, transfer } = options ?? NO_OPTIONS;
      const id = dispatcher.admit();
      if (options != null) {
        checkKeys(options, RUN_OPTIONS);
        checkCancellation({ signal, timeout });
      }
      const transfers = toTransferList(transfer);
      const isCancellable = signal !== undefined || dispatcher.isForSubtasks;
      const settings = native.submit(dispatcher.handle, id, timeout, { name, args }, transfers, isCancellable);
      dispatcher.trackUntilAborted(new Call(id, timeout, settings, resolve, reject), this.#sentinel, signal);
    });
  }

  /** @param {unknown} task @param {any} items @param {import('heddle/pool/map').MapOptions} [options] */
  map(task, items, options = {}) {
    return require('heddle/pool/map').map(this.#dispatcher, this.#sentinel, toTaskName(task), items, options);
  }

  /** @param {unknown} task @param {unknown[]} [args] @param {import('heddle/pool/options').Cancellation} [options] */
  async broadcast(task, args = [], options = {}) {
    return require('heddle/pool/copies').broadcast(this.#dispatcher, this.#sentinel, toTaskName(task), args, options);
  }

  /** @param {unknown} task @param {number} from @param {number} to @param {import('heddle/pool/copies').RangeOptions} [options] */
  async forRange(task, from, to, options = {}) {
    const { forRange } = require('heddle/pool/copies');
    return forRange(this.#dispatcher, this.#sentinel, toTaskName(task), from, to, options);
  }

  /** @param {unknown} task @param {any} items @param {import('heddle/pool/reduce').ReduceOptions} options */
  async reduce(task, items, options) {
    return require('heddle/pool/reduce').reduce(this.#dispatcher, this.#sentinel, toTaskName(task), items, options);
  }

  /** @param {unknown} task @param {unknown[]} [args] @param {RunOptions} [options] */
  stream(task, args = [], options = {}) {
    checkArguments(args);
    checkKeys(options, RUN_OPTIONS);
    return require('heddle/pool/stream').stream(this.#dispatcher, this.#sentinel, toTaskName(task), args, options);
  }
}

module.exports = { Scheduler };
