// One user's event loop. Each task runs on a fiber, followed by the promise jobs that it has queued. While a task is
// blocked, the user's other tasks and jobs wait, and the worker's own loop, the host, goes on.

const { getAsyncContext, nextTick, setAsyncContext } = require('core/loop');
const { Queue } = require('core/queue');
const { diversion } = require('core/rejections');
const patches = require('heddle/k6/patches');

const fibers = binding('fibers');

/** @typedef {import('heddle/k6/user').K6User} K6User */
/** @typedef {(resume: (value: any) => void, fail: (error: unknown) => void) => void} Start */

/** The loop whose fiber is running. @type {EventLoop | undefined} */
let running;
/** The worker is about to exit, and no user goes on. */
let isHalted = false;

const runTask = () => /** @type {EventLoop} */ (running).runTask();
/** @param {EventLoop} loop */
const advance = (loop) => loop.advance();

class EventLoop {
  /** @type {Queue<() => void> | undefined} */
  #tasks;
  /** @type {(() => void) | undefined} */
  #task;
  /** The callbacks that have been registered, and not yet given their task. */
  #expected = 0;
  /** Goes up when a run fails, so that its callbacks do not reach the next. */
  #generation = 0;
  /** @type {PromiseWithResolvers<void> | undefined} */
  #run;
  /** @type {{ error: unknown } | undefined} */
  #failure;
  /** @type {Map<Promise<unknown>, unknown> | undefined} */
  #rejections;
  /** While a task is blocked. @type {number | undefined} */
  #fiber;
  /** What the blocked task has asked the host to start, and in which async context. @type {Start | undefined} */
  #start;
  /** @type {ReturnType<typeof getAsyncContext>} */
  #startContext;
  /** @type {'waiting' | 'resumed' | 'failed'} */
  #wait = 'resumed';
  #waits = 0;
  /** @type {any} */
  #outcome;
  #isAdvancing = false;

  /** @param {K6User} user */
  constructor(user) {
    this.user = user;
  }

  /**
   * Runs `task`, and all that follows from it. As in k6, the first uncaught error or rejection ends that.
   * @param {() => void} task
   */
  run(task) {
    const run = (this.#run = Promise.withResolvers());
    this.#task = task;
    this.advance();
    return run.promise;
  }

  /** Nothing if no run is under way. Otherwise it resolves when that ends, however it does. */
  get ending() {
    return this.#run?.promise.catch(() => {});
  }

  /** @returns {(task: () => void) => void} */
  registerCallback() {
    let generation = this.#generation;
    this.#expected++;
    return (task) => {
      if (generation !== this.#generation) return;
      generation = -1;
      this.#expected--;
      (this.#tasks ??= new Queue()).push(task);
      if (this.#fiber === undefined) this.#schedule();
    };
  }

  /** On its fiber. @param {Start} start */
  block(start) {
    this.#start = start;
    this.#startContext = getAsyncContext();
    try {
      fibers.suspend();
    } finally {
      this.#start = this.#startContext = undefined;
    }
    const outcome = this.#outcome;
    this.#outcome = undefined;
    if (this.#wait === 'resumed') return outcome;
    // It was made on the host, whose stack has none of the script's lines.
    if (outcome instanceof Error) Error.captureStackTrace(outcome);
    throw outcome;
  }

  /** On the host. Ends the run wherever it is, and drops what it was waiting for. */
  cancel() {
    if (this.#fiber !== undefined) fibers.cancel(this.#fiber);
    this.#fiber = undefined;
    this.#waits++;
    this.#dropCallbacks();
    this.#end();
  }

  /** @param {Promise<unknown>} promise @param {unknown} reason */
  onUnhandled(promise, reason) {
    (this.#rejections ??= new Map()).set(promise, reason);
  }

  /** @param {Promise<unknown>} promise */
  onHandled(promise) {
    this.#rejections?.delete(promise);
  }

  /** The base of its fiber. */
  runTask() {
    const task = /** @type {() => void} */ (this.#task);
    this.#task = undefined;
    setAsyncContext(this.user.asyncContext);
    try {
      task();
    } catch (error) {
      this.#failure = { error };
    }
  }

  /** On the host. Runs the user until it has to wait. */
  advance() {
    const context = getAsyncContext();
    this.#isAdvancing = true;
    while (this.#run !== undefined && !isHalted && this.#step());
    this.#isAdvancing = false;
    setAsyncContext(context);
  }

  /** A callback may come in the middle of the host's own work, or from another fiber. */
  #schedule() {
    if (this.#isAdvancing) return;
    this.#isAdvancing = true;
    nextTick(advance, this);
  }

  /** Returns whether there may be more to do now. */
  #step() {
    const fiber = this.#fiber;
    if (fiber === undefined ? !this.#takeTask() : this.#wait === 'waiting') return false;
    patches.enter(this.user.realm);
    running = diversion.to = this;
    try {
      this.#fiber = fiber === undefined ? fibers.start(runTask) : fibers.resume(fiber);
    } catch (error) {
      this.#failure = { error };
    }
    running = diversion.to = undefined;
    patches.leave(this.user);
    if (this.#fiber !== undefined) this.#beginWait();
    return true;
  }

  /** Ends the run if there is no task, and none is expected. */
  #takeTask() {
    const hasQueued = this.#tasks !== undefined && this.#tasks.size > 0;
    if (!hasQueued && this.#rejections !== undefined && this.#rejections.size > 0)
      this.#failure ??= { error: this.#rejections.values().next().value };
    if (this.#failure !== undefined) this.#dropCallbacks();
    else if (hasQueued) this.#task ??= this.#tasks?.shift();
    if (this.#task === undefined && this.#expected === 0) this.#end();
    return this.#task !== undefined;
  }

  /** `start` runs here on the host, since the promise jobs that it queues must not wait for the blocked user. */
  #beginWait() {
    const number = ++this.#waits;
    this.#wait = 'waiting';
    setAsyncContext(this.#startContext);
    try {
      /** @type {Start} */ (this.#start)(
        (value) => this.#endWait(number, 'resumed', value),
        (error) => this.#endWait(number, 'failed', error),
      );
    } catch (error) {
      this.#endWait(number, 'failed', error);
    }
  }

  /** @param {number} number @param {'resumed' | 'failed'} how @param {unknown} outcome */
  #endWait(number, how, outcome) {
    if (number !== this.#waits || this.#wait !== 'waiting') return;
    this.#wait = how;
    this.#outcome = outcome;
    this.#schedule();
  }

  #dropCallbacks() {
    this.#generation++;
    this.#expected = 0;
    this.#task = this.#tasks = this.#rejections = undefined;
    this.user.dropPendingWork();
  }

  #end() {
    const [run, failure] = [this.#run, this.#failure];
    this.#run = this.#failure = undefined;
    if (failure === undefined) run?.resolve();
    else run?.reject(failure.error);
  }
}

const runningUser = () => running?.user;
const haltAll = () => void (isHalted = true);

module.exports = { EventLoop, runningUser, haltAll };
