// Pool: runs functions on workers. docs/pool.md states its promises.

const { checkInteger, invalidType, nodeError } = require('base/errors');
const { effectiveLimits } = require('agents/spawn');
const { resolveScript } = require('web/worker/scripts');
const { Dispatcher } = require('heddle/pool/dispatcher');
const { checkKeys } = require('heddle/pool/options');
const { Scheduler } = require('heddle/pool/scheduler');
const { Workers } = require('heddle/pool/workers');

const MOST_WORKERS = 1024;
const MOST_CONCURRENCY = 10_000;
const DEFAULT_MAX_QUEUE = 1_000_000;
const OPTIONS = ['size', 'concurrency', 'data', 'maxQueue', 'name', 'resourceLimits'];

/** @typedef {Partial<Omit<import('heddle/pool/workers').WorkerOptions, 'url'>> & { maxQueue?: number }} PoolOptions */

/** @param {any} value */
const isPlainObject = (value) => Object.prototype.toString.call(value) === '[object Object]' && !('href' in value);

class Pool extends Scheduler {
  #dispatcher;

  /** @param {any} [module] @param {PoolOptions} [options] */
  constructor(module = undefined, options = undefined) {
    if (options === undefined && isPlainObject(module)) [module, options] = [undefined, module];
    if (module !== undefined && typeof module !== 'string' && typeof Object(module).href !== 'string')
      throw invalidType('module', 'a URL or a path', module);
    if (options === undefined) options = {};
    checkKeys(options, OPTIONS);
    const { size = binding('agent').availableCores(), concurrency = 1, maxQueue = DEFAULT_MAX_QUEUE } = options;
    const { name = 'pool', resourceLimits, data } = options;
    checkInteger(size, 'options.size', 1, MOST_WORKERS);
    checkInteger(concurrency, 'options.concurrency', 1, MOST_CONCURRENCY);
    if (maxQueue !== Infinity) checkInteger(maxQueue, 'options.maxQueue', 0);
    if (resourceLimits != null) checkKeys(resourceLimits, Object.keys(effectiveLimits()), 'options.resourceLimits');
    const url = module === undefined ? undefined : resolveScript(`${module}`);
    const workers = new Workers({ url, size, concurrency, data, name, resourceLimits });
    const dispatcher = (workers.listener = new Dispatcher(workers, maxQueue));
    super(dispatcher, workers.createSentinel());
    this.#dispatcher = dispatcher;
  }

  /** Tasks that are queued or running. */
  get pending() {
    return this.#dispatcher.pending;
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

module.exports = { Pool };
