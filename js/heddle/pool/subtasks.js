// `task.pool`: a task submits to its own pool's queue, and the answers come straight to its worker.
// While it waits for them it lends its place to subtasks, so a pool of any size runs subtasks of any depth.

const { abortError } = require('base/errors');
const { Dispatcher, batchNumber, workerLostError } = require('heddle/pool/dispatcher');
const { TIMED_OUT } = require('heddle/pool/kinds');
const { Scheduler } = require('heddle/pool/scheduler');
const { worker } = require('heddle/pool/worker');

/** For each task. A limit for the whole pool could leave tasks waiting for each other. */
const MAX_QUEUE = 1_000_000;

const native = binding('pool');
const { IS_LOST, IS_TIMED } = native;

/** By the number of each batch that is pending. @type {Map<number, Dispatcher>} */
const dispatchers = new Map();
/** The errors with which subtasks were cancelled. @type {WeakSet<object>} */
const cancellations = new WeakSet();

/** The link from one task to its pool. */
class Subtasks {
  #parent;
  size = worker.size;
  concurrency = worker.concurrency;
  isForSubtasks = true;

  /** @param {import('heddle/pool/task').RunningTask} parent */
  constructor(parent) {
    this.#parent = parent;
    this.handle = native.createSubmitter(worker.member, parent.id);
    /** @type {Dispatcher} */
    this.dispatcher = new Dispatcher(this, MAX_QUEUE);
    this.scheduler = new Scheduler(this.dispatcher);
    if (parent.isAborted) this.cancel();
  }

  nextId() {
    return native.nextSubtaskId(this.handle);
  }

  /** @param {number} number @param {boolean} isPending */
  onChange(number, isPending) {
    if (isPending) dispatchers.set(number, this.dispatcher);
    else dispatchers.delete(number);
    this.#parent.updatePlace();
  }

  /** The task has failed or was aborted. */
  cancel() {
    const error = abortError();
    cancellations.add(error);
    this.dispatcher.abandon(error);
  }
}

/** Nobody need be waiting for a subtask that its task has given up. @param {any} error */
const isCancellation = (error) => cancellations.has(error);

/** Takes what `take` has read from the worker's inbox. @param {number} id @param {number} flags @param {number} kind @param {any} value */
function receive(id, flags, kind, value) {
  if (flags & IS_LOST) fail(id, workerLostError(value));
  else dispatchers.get(batchNumber(id))?.receive(id, flags & IS_TIMED ? TIMED_OUT : kind, value);
}

/** @param {number} id @param {unknown} error */
const fail = (id, error) => dispatchers.get(batchNumber(id))?.answer(id, false, error);

module.exports = { Subtasks, fail, isCancellation, receive };
