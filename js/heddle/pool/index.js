// Pool: runs a module's exported functions on workers. docs/parallel.md states its promises.

const { toTransferList } = require('core/clone');
const { markUncloneable } = require('core/interface');
const { abortError, checkInteger, checkType, invalidType, nodeError } = require('base/errors');
const { effectiveLimits } = require('agents/spawn');
const { resolveScript } = require('web/worker/scripts');
const { Dispatcher } = require('heddle/pool/dispatcher');
const { checkCancellation, checkKeys } = require('heddle/pool/options');

const MOST_WORKERS = 1024;
const DEFAULT_MAX_QUEUE = 1_000_000;
const POOL_OPTIONS = ['size', 'maxQueue', 'name', 'resourceLimits'];
const RUN_OPTIONS = ['transfer', 'signal', 'timeout'];
/** @type {RunOptions} */
const NO_OPTIONS = { transfer: undefined, signal: undefined, timeout: undefined };

const native = binding('pool');

/** @typedef {{ transfer?: any, signal?: import('web/abort').AbortSignal, timeout?: number }} RunOptions */

/** The batch of one task that `run` submits. */
class Call {
  /** @type {(() => void) | undefined} */
  stopWatching;

  /**
   * @param {number} id @param {number | undefined} timeout @param {Resource | undefined} settings
   * @param {(result: unknown) => void} resolve @param {(error: unknown) => void} reject
   */
  constructor(id, timeout, settings, resolve, reject) {
    this.id = id;
    this.timeout = timeout;
    this.settings = settings;
    this.resolve = resolve;
    this.reject = reject;
  }

  /** @param {number} _index @param {boolean} isOk @param {unknown} outcome */
  answer(_index, isOk, outcome) {
    this.stopWatching?.();
    (isOk ? this.resolve : this.reject)(outcome);
    return true;
  }

  /** @param {unknown} error */
  fail(error) {
    this.answer(0, false, error);
  }
}

class Pool {
  #dispatcher;
  #sentinel;

  /** @param {unknown} module @param {{ size?: number, maxQueue?: number, name?: string, resourceLimits?: import('agents/spawn').ResourceLimits }} [options] */
  constructor(module, options = {}) {
    if (typeof module !== 'string' && typeof Object(module).href !== 'string')
      throw invalidType('module', 'a URL or a path', module);
    checkKeys(options, POOL_OPTIONS);
    const { size = binding('agent').availableCores(), maxQueue = DEFAULT_MAX_QUEUE } = options;
    const { name = 'pool', resourceLimits } = options;
    checkInteger(size, 'options.size', 1, MOST_WORKERS);
    if (maxQueue !== Infinity) checkInteger(maxQueue, 'options.maxQueue', 0);
    if (resourceLimits != null) checkKeys(resourceLimits, Object.keys(effectiveLimits()), 'options.resourceLimits');
    this.#dispatcher = new Dispatcher({ url: resolveScript(`${module}`), size, name, resourceLimits }, maxQueue);
    this.#sentinel = this.#dispatcher.createSentinel();
    markUncloneable(this);
  }

  get size() {
    return this.#dispatcher.size;
  }

  /** Tasks that are queued or running. */
  get pending() {
    return this.#dispatcher.pending;
  }

  /** @param {string} name @param {unknown[]} [args] @param {RunOptions} [options] */
  run(name, args = [], options = undefined) {
    return new Promise((resolve, reject) => {
      const dispatcher = this.#dispatcher;
      checkType(name, 'string', 'name');
      if (!Array.isArray(args)) throw invalidType('args', 'an instance of Array', args);
      const { signal, timeout, transfer } = options ?? NO_OPTIONS;
      const id = dispatcher.admit();
      if (options != null) {
        checkKeys(options, RUN_OPTIONS);
        checkCancellation({ signal, timeout });
      }
      const transfers = toTransferList(transfer);
      const settings = native.submit(dispatcher.handle, id, timeout, { name, args }, transfers, signal !== undefined);
      const call = new Call(id, timeout, settings, resolve, reject);
      if (signal !== undefined) call.stopWatching = watch(signal, dispatcher, call);
      dispatcher.track(call, this.#sentinel);
      // A getter among the arguments may have aborted it.
      if (signal?.aborted) dispatcher.cancel(call, abortError(signal));
    });
  }

  /** @param {string} name @param {any} items @param {import('heddle/pool/map').MapOptions} [options] */
  map(name, items, options = {}) {
    return require('heddle/pool/map').map(this.#dispatcher, this.#sentinel, name, items, options);
  }

  /** Takes no more tasks, finishes those that it has, and ends its workers. */
  close() {
    return this.#dispatcher.close();
  }

  /** Ends its workers at once. Its tasks reject. */
  terminate() {
    this.#dispatcher.abandon(nodeError(Error, 'ERR_POOL_CLOSED', 'The pool was terminated'));
    return this.close();
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

/** @param {import('web/abort').AbortSignal} signal @param {Dispatcher} dispatcher @param {Call} call */
function watch(signal, dispatcher, call) {
  return require('web/abort').onAbort(signal, () => dispatcher.cancel(call, abortError(signal)));
}

module.exports = { Pool };
