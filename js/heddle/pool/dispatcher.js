// What a pool's methods are built on: it admits batches of tasks, and gives each answer to its batch.
// `run` submits a batch of one.

const { hold, release } = require('core/loop');
const { nodeError } = require('base/errors');
const { Queue } = require('base/queue');
const { Workers } = require('heddle/pool/workers');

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
 */

/** @param {number} id */
const batchNumber = (id) => Math.floor(id / LARGEST_BATCH);

class Dispatcher {
  /** By number. @type {Map<number, Batch>} */
  #pending = new Map();
  #lastId = 0;
  #workers;
  #capacity;
  /** Why no task is accepted any more. @type {{ error: unknown } | undefined} */
  #refusal;
  #isAbandoned = false;
  /** Those that wait for room. Each says whether it still wanted it. @type {Queue<() => boolean>} */
  #waiters = new Queue();
  /** @type {(() => void) | undefined} */
  #onDrained;
  /** @type {Promise<void> | undefined} */
  #closing;
  /** Keeps the pool from being collected while it has tasks. @type {object | undefined} */
  sentinel;

  /** @param {import('heddle/pool/workers').WorkerOptions} options @param {number} maxQueue */
  constructor(options, maxQueue) {
    this.size = options.size;
    this.#capacity = options.size + maxQueue;
    this.#workers = new Workers(options, this);
    this.handle = this.#workers.handle;
  }

  /** The workers are released once this has been collected. The dispatcher cannot serve, since their ports keep it. */
  createSentinel() {
    return native.createSentinel(this.#workers.number);
  }

  get pending() {
    return this.#pending.size;
  }

  /** Whether a batch would be admitted, or refused for good. */
  get hasRoom() {
    return this.#pending.size < this.#capacity || this.#refusal !== undefined;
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
    if (this.#refusal) throw this.#refusal.error;
    if (this.#pending.size < this.#capacity) return (this.#lastId += LARGEST_BATCH);
    const message = `The pool's queue is full: maxQueue is ${this.#capacity - this.size}`;
    throw nodeError(RangeError, 'ERR_POOL_QUEUE_FULL', message);
  }

  /** Call once the batch is in the native queue. @param {Batch} batch @param {object} sentinel */
  track(batch, sentinel) {
    // Cloning the arguments has run their getters, which may have ended the pool.
    if (this.#isAbandoned) return batch.fail(this.#refusal?.error);
    if (this.#pending.set(batchNumber(batch.id), batch).size > 1) return;
    this.sentinel = sentinel;
    hold();
  }

  /** @param {number} number */
  #forget(number) {
    if (!this.#pending.delete(number)) return;
    if (this.#pending.size === 0) {
      this.sentinel = undefined;
      release();
      this.#onDrained?.();
    }
    this.offerRoom();
  }

  /** @param {number} id @param {boolean} isOk @param {unknown} outcome */
  answer(id, isOk, outcome) {
    const number = batchNumber(id);
    if (this.#pending.get(number)?.answer(id - number * LARGEST_BATCH, isOk, outcome)) this.#forget(number);
  }

  /** @param {number} id */
  handBack(id) {
    const number = batchNumber(id);
    if (this.#pending.get(number)?.handBack?.(id - number * LARGEST_BATCH)) this.#forget(number);
  }

  /** @param {number} id */
  timeOut(id) {
    const batch = this.#pending.get(batchNumber(id));
    if (batch === undefined) return;
    const { DOMException } = require('base/dom-exception');
    this.answer(id, false, new DOMException(`The task took longer than ${batch.timeout} ms`, 'TimeoutError'));
  }

  /** @param {number} id @param {number} cost */
  noteCost(id, cost) {
    this.#pending.get(batchNumber(id))?.noteCost?.(cost);
  }

  /** Keeps its tasks from starting, and aborts those that have. @param {Batch} batch @param {unknown} error */
  cancel(batch, error) {
    native.cancel(this.handle, batch.id, /** @type {Resource} */ (batch.settings));
    batch.fail(error);
    this.#forget(batchNumber(batch.id));
  }

  /** Rejects every task, now and later. @param {unknown} error */
  abandon(error) {
    this.#refusal = { error };
    this.#isAbandoned = true;
    this.#workers.terminate();
    for (const [number, batch] of this.#pending) {
      batch.fail(error);
      this.#forget(number);
    }
  }

  close() {
    this.#refusal ??= { error: nodeError(Error, 'ERR_POOL_CLOSED', 'The pool is closed') };
    this.offerRoom();
    return (this.#closing ??= this.#drain());
  }

  async #drain() {
    hold();
    if (this.#pending.size > 0) await new Promise((resolve) => (this.#onDrained = () => resolve(undefined)));
    this.#isAbandoned = true;
    await this.#workers.terminate();
    release();
  }
}

module.exports = { Dispatcher };
