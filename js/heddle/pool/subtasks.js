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

/** These three are called from natives/parallel/src/pool/. @type {(id: number, kind: number, arrival: [isOk: boolean, value: unknown]) => void} */
function onReply(id, kind, { 0: isOk, 1: value }) {
  const dispatcher = dispatchers.get(batchNumber(id));
  if (isOk) dispatcher?.receive(id, kind, value);
  else dispatcher?.answer(id, false, value);
}

/** @param {number} id */
const onTimeout = (id) => dispatchers.get(batchNumber(id))?.receive(id, TIMED_OUT);

/** @param {number} id @param {number | undefined} code */
const onLost = (id, code) => dispatchers.get(batchNumber(id))?.answer(id, false, workerLostError(code));

module.exports = { Subtasks, isCancellation, onReply, onTimeout, onLost };
