// A pool's worker. It takes one task after another from the native queue, and answers each at once: with its result, or
// with a control message that has its error. The task's id goes first, unless it is the one after the last.
// An item of a `map` is a task like any other, with a message and an answer of its own.

const { agent, exit, now } = require('core/agent');
const { EventTarget } = require('core/events');
const { apply } = require('core/intrinsics');
const { checkpoint, hold, queueTask, release } = require('core/loop');
const { becomeWorker } = require('core/worker-scope');
const { RunningTask, current } = require('heddle/pool/task');

/** After this long, the worker's own timers and I/O get a turn. */
const SLICE_MILLISECONDS = 2;
/** Moving a result may take no time, so its size counts as time. That keeps a batch's results small. */
const BYTES_PER_MILLISECOND = 1 << 20;
/** Once a worker's results for a batch pass this, the items that have not started are handed back. */
const MOST_RESULT_BYTES = 4 << 20;

const native = binding('pool');
const { IS_HANDED_BACK, IS_ITEM, IS_LAST, IS_TIMED, LARGEST_BATCH } = native;
const parent = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);
/** The id and the flags of the task that was taken last. */
const taken = new Float64Array(2);

/** @type {Resource} */
let member;
/** @type {Record<string, any>} */
let exported;
/** The id that the owner takes the next answer to have. */
let expectedId = 0;
let isWorking = false;
let isReleased = false;

/** The items of one batch that this worker has been running in a row. */
const streak = { name: '', count: 0, began: 0, bytes: 0 };

/** @param {unknown} error */
const pack = (error) => require('agents/errors').packError(error);

/** @param {{ pool: number, slot: number }} place */
async function start(place) {
  becomeWorker();
  // The owner decides when this agent ends.
  hold();
  for (const type of ['error', 'unhandledrejection'])
    EventTarget.prototype.addEventListener.call(undefined, type, failOnUncaught);
  parent.onControl = onRelease;
  parent.listen();
  try {
    [exported] = await binding('modules').importModule(agent.url, agent.url);
    member = native.join(place.pool, place.slot);
  } catch (error) {
    return parent.control({ broken: pack(error) });
  }
  queueTask(work);
}

/** No task will come any more, so this agent ends when it has nothing to do. A further port could still bring work. */
function onRelease() {
  if (isReleased || native.isReachable()) return;
  isReleased = true;
  release();
}

/** The task may never settle now, and its worker's state is in doubt. @param {any} event */
function failOnUncaught(event) {
  if (current.running === undefined) return;
  event.preventDefault();
  fail(event.type === 'error' ? event.error : event.reason);
  exit(1);
}

/** @param {string} name */
function findTask(name) {
  // A CommonJS module's names cannot always be seen from outside.
  const owner = name in exported || !Object.hasOwn(Object(exported.default), name) ? exported : exported.default;
  if (typeof owner[name] === 'function') return owner[name];
  throw require('base/errors').nodeError(
    TypeError,
    'ERR_POOL_UNKNOWN_TASK',
    `${agent.url} exports no function "${name}"`,
  );
}

/** @param {any} value @returns {value is PromiseLike<unknown>} */
const isThenable = (value) => typeof value?.then === 'function';

/** @param {unknown} result */
const succeed = (result) => answer(true, result);

/** @param {unknown} error */
const fail = (error) => answer(false, error);

/** @param {boolean} isOk @param {unknown} outcome */
function answer(isOk, outcome) {
  const task = current.running;
  if (task === undefined) return;
  current.running = undefined;
  const { id, flags, transfers } = task;
  if (id !== expectedId) parent.control(id);
  expectedId = id + 1;
  if (flags & IS_ITEM) {
    streak.count++;
    if (flags & IS_LAST) reportCost(task);
  }
  // A task that saw its signal may have returned early, and the owner may read this before it hears of the timeout.
  if (flags & IS_TIMED && task.isAborted) parent.control({ isTimedOut: true });
  else if (!isOk) parent.control({ error: pack(outcome) });
  else {
    try {
      streak.bytes += parent.postAndMeasure(outcome, transfers);
      if (flags & IS_ITEM && streak.bytes > MOST_RESULT_BYTES) native.handBackRest(member);
    } catch (error) {
      parent.control({ error: pack(error) });
    }
  }
  if (flags & IS_TIMED) native.stopClock(member);
}

/** Tells the owner how many milliseconds an item costs, for the size of later batches. @param {RunningTask} task */
function reportCost({ transfers }) {
  // This must precede the last result, whose size is not known until it has been sent.
  let { bytes } = streak;
  if (transfers !== undefined)
    for (const object of transfers) if (object instanceof ArrayBuffer) bytes += object.byteLength;
  parent.control({ cost: (now() - streak.began + bytes / BYTES_PER_MILLISECOND) / streak.count });
}

function begin() {
  const id = taken[0];
  const flags = taken[1];
  current.running = new RunningTask(member, id, flags);
  if (!(flags & IS_ITEM) || (id === expectedId && id % LARGEST_BATCH !== 0)) return;
  streak.name = native.taskName(member);
  streak.count = streak.bytes = 0;
  streak.began = now();
}

/** False if no task waits. */
function runNext() {
  let message;
  try {
    message = native.take(member, taken);
  } catch (error) {
    begin();
    fail(error);
    return true;
  }
  if (taken[0] === 0) return false;
  if (taken[1] & IS_HANDED_BACK) {
    parent.control({ handedBack: taken[0] });
    return true;
  }
  begin();
  try {
    const result =
      taken[1] & IS_ITEM ? findTask(streak.name)(message) : apply(findTask(message.name), undefined, message.args);
    if (isThenable(result)) Promise.resolve(result).then(succeed, fail).then(resume);
    else succeed(result);
  } catch (error) {
    fail(error);
  }
  return true;
}

const resume = () => isWorking || queueTask(work);

/** Also called by natives/parallel/src/pool/workers.rs, when a task has come for an idle worker. */
function work() {
  // A call that was meant for the worker that this one replaces.
  if (member === undefined) return;
  isWorking = true;
  const until = now() + SLICE_MILLISECONDS;
  while (current.running === undefined && runNext()) {
    checkpoint();
    if (now() > until) {
      queueTask(work);
      break;
    }
  }
  isWorking = false;
}

/** Called from there too, when a task of this worker's was cancelled or ran out of time. */
const onAbort = () => current.running?.updateSignal();

module.exports = { start, work, onAbort };
