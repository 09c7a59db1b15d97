// The checkpoint that follows every task, and the phases that are plain queues: pending and close.
// runtime/src/event_loop/mod.rs decides when each phase runs.

const { counts, times, CLOSES, CLOSING, HOLDS, JOBS, NEXT_FRAME, TASKS, URGENT } = require('core/cells');
const { hook } = require('core/hooks');
const { apply, then } = require('core/intrinsics');
const { Queue } = require('core/queue');
const { reportRejections } = require('core/rejections');
const { native } = require('core/require');

const { getContinuationPreservedEmbedderData: getAsyncContext, setContinuationPreservedEmbedderData: setAsyncContext } =
  engine.extras;

/** @typedef {{ callback: Function, args: unknown[] | undefined, context: unknown }} Job */

/** @type {Queue<Job>} */
const ticks = new Queue();
/** @type {Queue<Job>} */
const tasks = new Queue();
/** @type {Queue<Job>} */
const closes = new Queue();

/** Its one element is the length of V8's microtask queue. @type {Int32Array} */
let microtasks;

/** @param {ArrayBuffer} count */
function watchMicrotasks(count) {
  microtasks = new Int32Array(count);
}

/** @param {unknown} error */
function reportException(error) {
  hook('uncaught').reportException(error);
}

/**
 * Calls a script's callback in its async context, and reports what it throws.
 * @param {Function} callback @param {unknown} receiver @param {unknown[] | undefined} args @param {unknown} context
 */
function invoke(callback, receiver, args, context) {
  setAsyncContext(context);
  try {
    if (args === undefined) apply(callback, receiver, []);
    else apply(callback, receiver, args);
  } catch (error) {
    reportException(error);
  }
}

/** @param {Job} job */
const runJob = (job) => invoke(job.callback, undefined, job.args, job.context);

/** Ticks, then microtasks, until both are empty. Only the loop calls this, so it never nests. */
function checkpoint() {
  setAsyncContext(undefined);
  if ((counts[JOBS] | microtasks[0]) !== 0) runJobs();
}

function runJobs() {
  do {
    while (ticks.size > 0) runJob(ticks.shift());
    setAsyncContext(undefined);
    counts[JOBS] = 0;
    if (microtasks[0] !== 0) native.runMicrotasks();
  } while (ticks.size > 0 || reportRejections());
  counts[JOBS] = 0;
}

/** For code that the loop calls: runs `callback` as a whole task. @param {() => void} callback */
function runTask(callback) {
  native.noteTask?.(callback);
  invoke(callback, undefined, undefined, getAsyncContext());
  checkpoint();
}

/** @param {unknown} callback */
function checkCallback(callback) {
  if (typeof callback !== 'function') throw hook('errors').invalidType('callback', 'of type function', callback);
}

/** @param {Function} callback @param {unknown[]} args */
function nextTick(callback, ...args) {
  checkCallback(callback);
  ticks.push({ callback, args: args.length > 0 ? args : undefined, context: getAsyncContext() });
  counts[JOBS] = 1;
}

/** With no constructor to look up, `then` consults nothing that a script could have patched. */
const settled = Object.setPrototypeOf(Promise.resolve(), null);

/** @param {() => void} callback */
function queueMicrotask(callback) {
  checkCallback(callback);
  then(settled, () => {
    try {
      callback();
    } catch (error) {
      reportException(error);
    }
  });
}

/** @param {Queue<Job>} queue runs the tasks that it has now, but none that they add */
function runQueued(queue) {
  for (let left = queue.size; left > 0 && counts[CLOSING] === 0; left--) {
    const job = queue.shift();
    native.noteTask?.(job.callback);
    runJob(job);
    checkpoint();
  }
}

/**
 * The parts of phases that load on first use. They run their tasks with `runTask`.
 * @type {{ runScheduled(): void, runUrgent(): void, runFrame(isBusy: boolean): void, forTasks(context: any): unknown }}
 */
const phases = { runScheduled() {}, runUrgent() {}, runFrame() {}, forTasks: (context) => context };
let hasScheduled = false;

/** The async context for a new task. A scheduled task's priority passes to its promises, but not to these. */
function contextForTask() {
  const context = getAsyncContext();
  return context === undefined ? undefined : phases.forTasks(context);
}

/**
 * Says whether `phases.runScheduled` has tasks for the pending phase, and `phases.runUrgent` any that go ahead of timers.
 * @param {boolean} hasAny @param {boolean} hasUrgent
 */
function noteScheduled(hasAny, hasUrgent) {
  hasScheduled = hasAny;
  counts[TASKS] = +(hasAny || tasks.size > 0);
  counts[URGENT] = +hasUrgent;
}

/** Has `phases.runFrame` called in each turn from `time` on. Infinity means never. @param {number} time */
function requestFrameAt(time) {
  times[NEXT_FRAME] = time;
}

/** @param {() => void} callback runs in the next pending phase */
function queueTask(callback) {
  tasks.push({ callback, args: undefined, context: contextForTask() });
  counts[TASKS] = 1;
}

function runPending() {
  runQueued(tasks);
  if (hasScheduled && counts[CLOSING] === 0) phases.runScheduled();
  counts[TASKS] = +(hasScheduled || tasks.size > 0);
}

/** @param {boolean} isBusy whether other tasks wait */
const runFrame = (isBusy) => phases.runFrame(isBusy);

/** @param {() => void} callback runs in the next close phase @param {unknown} [context] its async context */
function queueClose(callback, context) {
  closes.push({ callback, args: undefined, context });
  counts[CLOSES] = 1;
}

function runCloses() {
  runQueued(closes);
  counts[CLOSES] = +(closes.size > 0);
}

const isClosing = () => counts[CLOSING] !== 0;
const hold = () => void counts[HOLDS]++;
const release = () => void counts[HOLDS]--;

module.exports = {
  getAsyncContext,
  setAsyncContext,
  contextForTask,
  watchMicrotasks,
  reportException,
  invoke,
  checkpoint,
  runTask,
  checkCallback,
  nextTick,
  queueMicrotask,
  phases,
  noteScheduled,
  requestFrameAt,
  queueTask,
  runPending,
  runFrame,
  queueClose,
  runCloses,
  isClosing,
  hold,
  release,
};
