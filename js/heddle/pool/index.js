// Pool: runs a module's exported functions on workers. docs/parallel.md states its promises.

const { toTransferList } = require('core/clone');
const { markUncloneable } = require('core/interface');
const { hold, release } = require('core/loop');
const { clearTimeout, setTimeout } = require('web/timers');
const { Crew } = require('heddle/pool/crew');
const { abortError, checkInteger, checkType, invalidType, nodeError, outOfRange } = require('base/errors');
const { resolveScript } = require('web/worker/scripts');

const MOST_WORKERS = 1024;
const DEFAULT_MAX_QUEUE = 1_000_000;

const native = binding('pool');

/** @typedef {{ name: string, args: unknown[], isBatch: boolean, isTimed: boolean }} Order */
/** @typedef {{ transfer?: any, signal?: import('web/abort').AbortSignal, timeout?: number }} RunOptions */

/**
 * @typedef {object} Pending
 * @property {(result: any) => void} resolve
 * @property {(error: unknown) => void} reject
 * @property {{ ticket: Resource, timeout?: number, timer?: unknown, stopWatching?: () => void }} [cancellation]
 */

/** @param {RunOptions} options */
function checkCancellation({ signal, timeout }) {
  if (signal !== undefined && !require('web/abort').isAbortSignal(signal))
    throw invalidType('options.signal', 'an instance of AbortSignal', signal);
  if (timeout !== undefined && !(timeout >= 0 && timeout < 2 ** 31))
    throw outOfRange('options.timeout', '>= 0 and < 2 ** 31', timeout);
  if (signal?.aborted) throw abortError(signal);
}

/** @param {number} timeout */
const timeoutError = (timeout) =>
  new (require('base/dom-exception').DOMException)(`The task took longer than ${timeout} ms`, 'TimeoutError');

class Pool {
  /** @type {Map<number, Pending>} */
  #pending = new Map();
  #lastId = 0;
  #crew;
  #size;
  #capacity;
  /** Why no task is accepted any more. @type {{ error: unknown } | undefined} */
  #refusal;
  /** Each is called once, when the next task has left. @type {Set<() => void>} */
  #watchers = new Set();
  /** @type {Promise<void> | undefined} */
  #closing;

  /** @param {unknown} module @param {{ size?: number, maxQueue?: number, name?: string, resourceLimits?: import('agents/spawn').ResourceLimits }} [options] */
  constructor(
    module,
    { size = binding('agent').availableCores(), maxQueue = DEFAULT_MAX_QUEUE, name = 'pool', resourceLimits } = {},
  ) {
    if (typeof module !== 'string' && typeof Object(module).href !== 'string')
      throw invalidType('module', 'a URL or a path', module);
    checkInteger(size, 'options.size', 1, MOST_WORKERS);
    if (maxQueue !== Infinity) checkInteger(maxQueue, 'options.maxQueue', 0);
    this.#size = size;
    this.#capacity = size + maxQueue;
    this.#crew = new Crew(
      { url: resolveScript(`${module}`), size, name, resourceLimits },
      {
        onStart: (id) => this.#startClock(id),
        onSettle: (id, isOk, outcome) => this.#settle(id, isOk, outcome),
        onBroken: (error) => this.#abandon(error),
      },
    );
  }

  get size() {
    return this.#size;
  }

  /** Tasks that are queued or running. */
  get pending() {
    return this.#pending.size;
  }

  /** @param {string} name @param {unknown[]} [args] @param {RunOptions} [options] */
  run(name, args = [], options = undefined) {
    return new Promise((resolve, reject) => {
      if (!Array.isArray(args)) throw invalidType('args', 'an instance of Array', args);
      this.#submit(name, args, false, options, { resolve, reject, cancellation: undefined });
    });
  }

  /** @param {string} name @param {any} items @param {import('heddle/pool/map').MapOptions} [options] */
  map(name, items, options = {}) {
    return require('heddle/pool/map').map(items, options, {
      size: this.#size,
      check: () => checkCancellation(options),
      hasRoom: () => this.#pending.size < this.#capacity || this.#refusal !== undefined,
      watchers: this.#watchers,
      submit: (batch, batchOptions, resolve, reject) =>
        this.#submit(name, batch, true, batchOptions, { resolve, reject, cancellation: undefined }),
    });
  }

  /** @param {string} name @param {unknown[]} args @param {boolean} isBatch @param {RunOptions | undefined} options @param {Pending} pending */
  #submit(name, args, isBatch, options, pending) {
    checkType(name, 'string', 'name');
    const refusal = this.#refusal;
    if (refusal) throw refusal.error;
    if (options != null) checkCancellation(options);
    if (this.#pending.size >= this.#capacity) {
      throw nodeError(
        RangeError,
        'ERR_POOL_QUEUE_FULL',
        `The pool's queue is full: maxQueue is ${this.#capacity - this.#size}`,
      );
    }
    const { signal, timeout, transfer } = options ?? {};
    const id = ++this.#lastId;
    const isTimed = timeout !== undefined;
    const ticket = native.submit(
      this.#crew.queue,
      id,
      { name, args, isBatch, isTimed },
      toTransferList(transfer),
      isTimed || signal !== undefined,
    );
    if (this.#pending.set(id, pending).size === 1) hold();
    // Cloning the arguments has run their getters, which may have ended the pool or aborted the signal.
    if (this.#crew.isDismissed) return this.#settle(id, false, this.#refusal?.error);
    if (ticket === undefined) return;
    pending.cancellation = {
      ticket,
      timeout,
      stopWatching: signal && require('web/abort').onAbort(signal, () => this.#cancel(id, abortError(signal))),
    };
    if (signal?.aborted) this.#cancel(id, abortError(signal));
  }

  /** @param {number} id */
  #startClock(id) {
    const cancellation = this.#pending.get(id)?.cancellation;
    if (cancellation === undefined) return;
    const { timeout = 0 } = cancellation;
    cancellation.timer = setTimeout(() => this.#cancel(id, timeoutError(timeout)), timeout);
  }

  /** @param {number} id @param {unknown} error */
  #cancel(id, error) {
    const ticket = this.#pending.get(id)?.cancellation?.ticket;
    if (ticket !== undefined) this.#crew.cancel(id, ticket);
    this.#settle(id, false, error);
  }

  /** @param {number} id @param {boolean} isOk @param {unknown} outcome */
  #settle(id, isOk, outcome) {
    const pending = this.#pending.get(id);
    if (pending === undefined) return;
    this.#pending.delete(id);
    if (this.#pending.size === 0) release();
    if (pending.cancellation !== undefined) {
      clearTimeout(pending.cancellation.timer);
      pending.cancellation.stopWatching?.();
    }
    (isOk ? pending.resolve : pending.reject)(outcome);
    if (this.#watchers.size === 0) return;
    for (const watcher of this.#watchers) watcher();
    this.#watchers.clear();
  }

  /** Rejects every task, now and later. @param {unknown} error */
  #abandon(error) {
    this.#refusal = { error };
    this.#crew.dismiss();
    for (const id of this.#pending.keys()) this.#settle(id, false, error);
  }

  /** Takes no more tasks, finishes those that it has, and ends its workers. */
  close() {
    this.#refusal ??= { error: nodeError(Error, 'ERR_POOL_CLOSED', 'The pool is closed') };
    return (this.#closing ??= this.#drain());
  }

  async #drain() {
    hold();
    while (this.#pending.size > 0) await new Promise((resolve) => this.#watchers.add(() => resolve(undefined)));
    await this.#crew.dismiss();
    release();
  }

  /** Ends its workers at once. Its tasks reject. */
  terminate() {
    this.#abandon(nodeError(Error, 'ERR_POOL_CLOSED', 'The pool was terminated'));
    return this.close();
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}
markUncloneable(Pool.prototype);

module.exports = { Pool };
