// A pool's worker. While it has room it takes one task after another from the native queue, and answers each as it ends.
// An item of a `map` is a task like any other, with a message and an answer of its own.

const { agent, exit, now } = require('core/agent');
const { EventTarget } = require('core/events');
const { apply, then } = require('core/intrinsics');
const { checkpoint, hold, queueTask, release } = require('core/loop');
const { becomeWorker } = require('core/worker-scope');
const { COST, ERROR, HANDED_BACK, RESULT, TIMED_OUT } = require('heddle/pool/kinds');
const { pack, reply } = require('heddle/pool/replies');
const { RunningTask, running } = require('heddle/pool/task');
const { findTask, isThenable, worker } = require('heddle/pool/worker');

/** After this long, the worker's own timers and I/O get a turn. */
const SLICE_MILLISECONDS = 2;
/** Moving a result may take no time, so its size counts as time. That keeps a batch's results small. */
const BYTES_PER_MILLISECOND = 1 << 20;
/** Once a worker's results for a batch pass this, the items that have not started are handed back. */
const MOST_RESULT_BYTES = 4 << 20;
/** What it has room for: `Room` in ipc/src/work_queue.rs. */
const [NOTHING, SUBTASK, ANY_TASK] = [0, 1, 2];

const native = binding('pool');
const { IS_HANDED_BACK, IS_LAST, IS_REPLY, IS_TIMED, IS_TRACING, LARGEST_BATCH } = native;
const parent = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);
/** For `take`. */
const cells = new Float64Array(3);

let hasJoined = false;
let isWorking = false;
let isWorkDue = false;
let isReleased = false;
let hasFolded = false;

/** What is done with the items of one call. @typedef {{ name: import('heddle/pool/options').TaskName, run(item: unknown, id: number): unknown }} Job */

/** Of the item that was taken last. */
const latest = {
  id: 0,
  number: 0,
  /** @type {Job | undefined} */
  job: undefined,
  /** @type {import('heddle/pool/task').Streak} */
  streak: { count: 0, began: 0, bytes: 0 },
  /** A task that has ended, which the next `take` reports. */
  ended: 0,
};

/** @param {{ pool: number, slot: number, size: number, concurrency: number, hasModule: boolean }} place */
async function start({ pool, slot, size, concurrency, hasModule }) {
  becomeWorker();
  // The owner decides when this agent ends.
  hold();
  for (const type of ['error', 'unhandledrejection'])
    EventTarget.prototype.addEventListener.call(undefined, type, failOnUncaught);
  parent.onControl = onRelease;
  parent.listen();
  try {
    Object.assign(worker, { member: native.attach(pool, slot), slot, size, concurrency, onRoom });
    worker.data = native.readData(worker.member);
    if (hasModule) [worker.exported] = await binding('modules').importModule(agent.url, agent.url);
    native.join(worker.member);
  } catch (error) {
    return parent.control({ broken: require('agents/errors').packError(error) });
  }
  hasJoined = true;
  onRoom();
}

/** No task will come any more, so this agent ends when it has nothing to do. A further port could still bring work. */
function onRelease() {
  if (isReleased || native.isReachable()) return;
  isReleased = true;
  release();
}

/** Its tasks may never settle now, and its state is in doubt. @param {any} event */
function failOnUncaught(event) {
  const error = event.type === 'error' ? event.error : event.reason;
  if (require('heddle/pool/subtasks').isCancellation(error)) return event.preventDefault();
  const tasks = [...running.lasting.values(), ...(running.calling ? [running.calling] : [])];
  if (tasks.length === 0) return;
  event.preventDefault();
  for (const task of tasks) answer(task, false, error);
  exit(1);
}

/** @param {RunningTask} task @param {boolean} isOk @param {unknown} outcome */
function settle(task, isOk, outcome) {
  if (task.subtasks !== undefined) {
    const { dispatcher } = task.subtasks;
    if (!isOk) task.subtasks.cancel();
    else if (dispatcher.pending === 0) dispatcher.isClosing = true;
    else {
      if (!task.isLasting) task.last();
      return void then(dispatcher.close(), () => answer(task, true, outcome));
    }
  }
  answer(task, isOk, outcome);
}

/** @param {RunningTask} task @param {boolean} isOk @param {unknown} outcome */
function answer(task, isOk, outcome) {
  if (task.isEnded) return;
  task.end();
  const { id, flags, streak } = task;
  if (streak !== undefined) {
    streak.count++;
    if (flags & IS_LAST) reportCost(task, streak);
  }
  // A task that saw its signal may have returned early, and the owner may read this before it hears of the timeout.
  if (flags & IS_TIMED && task.isAborted) reply(task, TIMED_OUT);
  else if (!isOk) reply(task, ERROR, pack(task, outcome));
  else {
    try {
      const bytes = reply(task, RESULT, outcome);
      if (streak !== undefined && (streak.bytes += bytes) > MOST_RESULT_BYTES) native.handBackRest(worker.member, id);
    } catch (error) {
      reply(task, ERROR, pack(task, error));
    }
  }
  if (flags & IS_TIMED) native.stopClock(worker.member, id);
  if (task.isLasting) native.end(worker.member, id);
  else latest.ended = id;
}

/** Says how many milliseconds an item costs, for the size of later batches. @param {RunningTask} task @param {import('heddle/pool/task').Streak} streak */
function reportCost(task, { bytes, began, count }) {
  // This must precede the last result, whose size is not known until it has been sent.
  for (const object of task.transfers ?? []) if (object instanceof ArrayBuffer) bytes += object.byteLength;
  reply(task, COST, (now() - began + bytes / BYTES_PER_MILLISECOND) / count);
}

/** @param {number} number @param {number} id of one of its items @returns {Job} */
function loadJob(number, id) {
  const fold = hasFolded ? require('heddle/pool/folds').folds.get(number) : undefined;
  if (fold !== undefined) return fold;
  const description = native.readJob(worker.member, id);
  const { name, merge } = description;
  if (merge === undefined) return { name, run: (item) => findTask(name)(item) };
  hasFolded = true;
  return new (require('heddle/pool/folds').Fold)(number, id, description);
}

/** @param {RunningTask} task @param {number} number of its job @param {unknown} item */
function runItem(task, number, item) {
  const { id } = task;
  const isFirst = id !== latest.id + 1 || id % LARGEST_BATCH === 0;
  if (isFirst) latest.streak = { count: 0, began: now(), bytes: 0 };
  task.streak = latest.streak;
  latest.id = id;
  if (number !== latest.number) {
    latest.job = loadJob(number, id);
    latest.number = number;
  }
  const job = /** @type {Job} */ (latest.job);
  task.name = job.name;
  if (IS_TRACING && isFirst) task.trace(id);
  return job.run(item, id);
}

/** @param {RunningTask} task @param {any} message */
function runCall(task, message) {
  const { name, args } = message;
  task.name = name;
  if (IS_TRACING) task.trace(task.id);
  if (message.range) return require('heddle/pool/ranges').runRange(task, message.range, args);
  if (message.isStream) return require('heddle/pool/generators').runGenerator(task, args);
  if (message.fold) return require('heddle/pool/folds').finish(message.fold, args);
  return apply(findTask(name), undefined, args);
}

/** @param {RunningTask} task @param {PromiseLike<unknown>} result */
function settleLater(task, result) {
  then(
    Promise.resolve(result),
    (/** @type {unknown} */ value) => settle(task, true, value),
    (/** @type {unknown} */ error) => settle(task, false, error),
  );
  task.last();
}

/** Takes a reply about a subtask, or else a task. False if there is no reply, and no task that it has room for. */
function runNext() {
  const { concurrency } = worker;
  cells[0] = latest.ended;
  cells[1] = running.placed < concurrency ? ANY_TASK : running.active < concurrency ? SUBTASK : NOTHING;
  latest.ended = 0;
  let message;
  try {
    message = native.take(worker.member, cells);
  } catch (error) {
    if (cells[1] & IS_REPLY) require('heddle/pool/subtasks').fail(cells[0], error);
    else answer(new RunningTask(cells[0], cells[1]), false, error);
    return true;
  }
  if (cells[0] === 0) return false;
  if (cells[1] & IS_REPLY) {
    require('heddle/pool/subtasks').receive(cells[0], cells[1], cells[2], message);
    return true;
  }
  const task = new RunningTask(cells[0], cells[1] | 0);
  if (task.flags & IS_HANDED_BACK) {
    reply(task, HANDED_BACK);
    latest.ended = task.id;
    return true;
  }
  task.enter();
  try {
    const result = cells[2] === 0 ? runCall(task, message) : runItem(task, cells[2], message);
    if (isThenable(result)) settleLater(task, result);
    else settle(task, true, result);
  } catch (error) {
    settle(task, false, error);
  }
  running.calling = undefined;
  return true;
}

function onRoom() {
  if (isWorking || isWorkDue) return;
  isWorkDue = true;
  queueTask(workAsDue);
}

function workAsDue() {
  isWorkDue = false;
  work();
}

/** Also called by natives/parallel/src/pool/workers.rs, when a task has come for an idle worker. */
function work() {
  // A call that was meant for the worker that this one replaces.
  if (!hasJoined) return;
  isWorking = true;
  const until = now() + SLICE_MILLISECONDS;
  let hasMore;
  while ((hasMore = runNext())) {
    checkpoint();
    if (now() > until) break;
  }
  isWorking = false;
  if (!hasMore) return;
  native.end(worker.member, latest.ended);
  latest.ended = 0;
  onRoom();
}

/** Called from there too, when a task was cancelled or ran out of time. @param {number} id */
function onAbort(id) {
  const task = running.lasting.get(id);
  if (task === undefined) return;
  task.isOverdue = running.lasting.size > 1;
  task.subtasks?.cancel();
  task.updatePlace();
  task.updateSignal();
  task.onDemand?.(false);
}

/** And when a stream's consumer wants more, or has left. @param {number} id @param {boolean} wantsMore */
const onDemand = (id, wantsMore) => running.lasting.get(id)?.onDemand?.(wantsMore);

module.exports = { start, work, onAbort, onDemand };
