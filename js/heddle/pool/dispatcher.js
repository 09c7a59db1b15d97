// What a pool's methods are built on: it admits batches of tasks, and gives each answer to its batch.
// `run` submits a batch of one.

const { hold, release } = require('core/loop');
const { abortError, nodeError } = require('base/errors');
const { Queue } = require('base/queue');
const { COST, ERROR, HANDED_BACK, MARK, PART, RESULT, TIMED_OUT } = require('heddle/pool/kinds');

const native = binding('pool');
const { LARGEST_BATCH } = native;

/**
 * @typedef {object} Batch
 * @property {number} id of its first task
 * @property {number | undefined} timeout
 * @property {Resource | undefined} settings what cancels it, if anything may
 * @property {(index: number, isOk: boolean, outcome: unknown) => boolean} answer true once every task has its answer.
 *   Only a task's first answer counts.
 * @property {(error: unknown) => void} fail answers all that are left
 * @property {(index: number) => boolean} [handBack] counts as an answer
 * @property {(cost: number) => void} [noteCost]
 * @property {(value: any) => void} [takePart]
 * @property {() => void} [takeMark]
 * @property {() => void} [onClosing] the pool waits for this batch before it ends
 * @property {() => void} [stopWatching] for the batch to call when it ends, if it has a signal
 */

/**
 * The way to a pool's workers, from its owner or from one of its tasks.
 * @typedef {object} Link
 * @property {Resource} handle
 * @property {number} size
 * @property {number} concurrency
 * @property {boolean} isForSubtasks
 * @property {() => number} nextId
 * @property {() => Promise<void>} [terminate]
 * @property {(number: number, isPending: boolean) => void} [onChange] that batch has begun or ended
 */

/** @param {number} id */
const batchNumber = (id) => Math.floor(id / LARGEST_BATCH);

class Dispatcher {
  /** By number. @type {Map<number, Batch>} */
  #pending = new Map();
  #link;
  #capacity;
  /** Why no task runs any more. @type {{ error: unknown } | undefined} */
  #abandonment;
  /** It takes no new tasks. */
  isClosing = false;
  /** Those that wait for room. Each says whether it still wanted it. @type {Queue<() => boolean>} */
  #waiters = new Queue();
  /** @type {(() => void) | undefined} */
  #onDrained;
  /** @type {Promise<void> | undefined} */
  #closing;
  /** Keeps the pool from being collected while it has tasks. @type {object | undefined} */
  sentinel;

  /** @param {Link} link @param {number} maxQueue */
  constructor(link, maxQueue) {
    this.#link = link;
    this.handle = link.handle;
    this.size = link.size;
    this.isForSubtasks = link.isForSubtasks;
    /** How many tasks can run at once. */
    this.width = link.size * link.concurrency;
    this.#capacity = this.width + maxQueue;
  }

  get pending() {
    return this.#pending.size;
  }

  /** Whether a batch would be admitted, or refused for good. */
  get hasRoom() {
    return this.#pending.size < this.#capacity || this.isClosing;
  }

  /** Waiters are woken one at a time, and each must call `offerRoom` after its turn. @param {() => boolean} wake */
  waitForRoom(wake) {
    this.#waiters.push(wake);
  }

  offerRoom() {
    while (this.#waiters.length > 0 && this.hasRoom) if (this.#waiters.shift()()) return;
  }

  /** Returns the id for a new batch's first task, or throws. */
  admit() {
    if (this.isClosing) throw this.refusal();
    if (this.#pending.size < this.#capacity) return this.#link.nextId();
    const message = `The pool's queue is full: maxQueue is ${this.#capacity - this.width}`;
    throw nodeError(RangeError, 'ERR_POOL_QUEUE_FULL', message);
  }

  /** As `admit`, for a step of a call that was admitted as a whole. */
  admitStep() {
    if (this.#abandonment) throw this.#abandonment.error;
    return this.#link.nextId();
  }

  /** Why it is closing. */
  refusal() {
    if (this.#abandonment) return this.#abandonment.error;
    const message = this.isForSubtasks ? 'The task that this `task.pool` belongs to has ended' : 'The pool is closed';
    return nodeError(Error, 'ERR_POOL_CLOSED', message);
  }

  /** Call once the batch is in the native queue. @param {Batch} batch @param {object | undefined} sentinel */
  track(batch, sentinel) {
    // Cloning the arguments has run their getters, which may have ended the pool.
    if (this.#abandonment) return batch.fail(this.#abandonment.error);
    const number = batchNumber(batch.id);
    this.#pending.set(number, batch);
    this.sentinel = sentinel;
    hold();
    this.#link.onChange?.(number, true);
  }

  /** @param {Batch} batch @param {object | undefined} sentinel @param {import('web/abort').AbortSignal | undefined} signal */
  trackUntilAborted(batch, sentinel, signal) {
    if (signal === undefined) return this.track(batch, sentinel);
    this.#watch(batch, signal);
    this.track(batch, sentinel);
    // A getter among the arguments may have aborted it.
    if (signal.aborted) this.cancel(batch, abortError(signal));
  }

  /** @param {Batch} batch @param {import('web/abort').AbortSignal} signal */
  #watch(batch, signal) {
    batch.stopWatching = require('web/abort').onAbort(signal, () => this.cancel(batch, abortError(signal)));
  }

  /** @param {number} number */
  #forget(number) {
    if (!this.#pending.delete(number)) return;
    release();
    this.#link.onChange?.(number, false);
    if (this.#pending.size === 0) {
      this.sentinel = undefined;
      this.#onDrained?.();
    }
    this.offerRoom();
  }

  /** @param {number} id @param {boolean} isOk @param {unknown} outcome */
  answer(id, isOk, outcome) {
    const number = batchNumber(id);
    if (this.#pending.get(number)?.answer(id - number * LARGEST_BATCH, isOk, outcome)) this.#forget(number);
  }

  /** Takes what a worker says about a task. @param {number} id @param {number} kind @param {any} [value] */
  receive(id, kind, value) {
    const number = batchNumber(id);
    const batch = this.#pending.get(number);
    if (batch === undefined) return;
    switch (kind) {
      case RESULT:
        return this.answer(id, true, value);
      case ERROR:
        return this.answer(id, false, require('agents/errors').unpackError(value));
      case TIMED_OUT: {
        const { DOMException } = require('base/dom-exception');
        return this.answer(
          id,
          false,
          new DOMException(`The task took longer than ${batch.timeout} ms`, 'TimeoutError'),
        );
      }
      case HANDED_BACK:
        return void (batch.handBack?.(id - number * LARGEST_BATCH) && this.#forget(number));
      case PART:
        return batch.takePart?.(value);
      case MARK:
        return batch.takeMark?.();
      case COST:
        return batch.noteCost?.(value);
    }
  }

  /** Keeps its tasks from starting, and aborts those that have. @param {Batch} batch @param {unknown} error */
  cancel(batch, error) {
    if (batch.settings !== undefined) native.cancel(this.handle, batch.id, batch.settings);
    batch.fail(error);
    this.#forget(batchNumber(batch.id));
  }

  /** Rejects every task, now and later. @param {unknown} error */
  abandon(error) {
    this.#abandonment = { error };
    this.isClosing = true;
    this.#link.terminate?.();
    for (const [number, batch] of this.#pending) {
      // The workers of subtasks carry on.
      if (this.isForSubtasks) this.cancel(batch, error);
      else batch.fail(error);
      this.#forget(number);
    }
  }

  close() {
    this.isClosing = true;
    this.offerRoom();
    return (this.#closing ??= this.#drain());
  }

  async #drain() {
    hold();
    for (const batch of this.#pending.values()) batch.onClosing?.();
    if (this.#pending.size > 0) await new Promise((resolve) => (this.#onDrained = () => resolve(undefined)));
    this.#abandonment ??= { error: this.refusal() };
    await this.#link.terminate?.();
    release();
  }
}

/** For a task whose worker has ended. @param {number | undefined} code without one, it ran out of memory */
function workerLostError(code) {
  if (code === undefined) return require('base/errors').outOfMemoryError("The pool's worker");
  return nodeError(Error, 'ERR_WORKER_EXITED', `The pool's worker exited with code ${code}`);
}

module.exports = { Dispatcher, batchNumber, workerLostError };
