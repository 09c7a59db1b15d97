// A pool's worker. It takes one task after another from the native queue, and answers each with a control message
// that has its id, followed by its result or by a control message with its error.

const { agent, exit, now } = require('core/agent');
const { structuredClone } = require('core/clone');
const { EventTarget } = require('core/events');
const { apply } = require('core/intrinsics');
const { checkpoint, hold, queueTask } = require('core/loop');
const { becomeWorker } = require('core/worker-scope');
const { current } = require('heddle/pool/task');

/** @typedef {import('heddle/pool/map').BatchResult} BatchResult */

/** After this long, the worker's own timers and I/O get a turn. */
const SLICE_MILLISECONDS = 2;

const native = binding('pool');
const parent = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);
const takenId = new Float64Array(1);

/** @type {Resource} */
let seat;
/** @type {Record<string, any>} */
let exported;

/** @param {unknown} error */
const pack = (error) => require('agents/errors').packError(error);

/** @param {{ pool: number, seat: number }} place */
async function start(place) {
  becomeWorker();
  // The owner decides when this agent ends.
  hold();
  for (const type of ['error', 'unhandledrejection'])
    EventTarget.prototype.addEventListener.call(undefined, type, failOnUncaught);
  parent.onControl = () => current.running?.signal?.aborted;
  parent.listen();
  try {
    [exported] = await binding('modules').importModule(agent.url, agent.url);
  } catch (error) {
    return parent.control({ broken: pack(error) });
  }
  seat = native.join(place.pool, place.seat);
  parent.control({ isReady: true });
  queueTask(work);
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

/**
 * Runs some items of a `map`, and stops at the first that fails.
 * @param {Function} action @param {unknown[]} items
 * @returns {Promise<BatchResult>}
 */
async function runBatch(action, items) {
  const began = now();
  const results = [];
  try {
    for (let i = 0; i < items.length; i++) {
      const result = action(items[i]);
      results[i] = isThenable(result) ? await result : result;
    }
  } catch (error) {
    return { results, time: now() - began, error: pack(error) };
  }
  return { results, time: now() - began };
}

/** @param {unknown} result */
function succeed(result) {
  const { running } = current;
  if (running === undefined) return;
  current.running = undefined;
  parent.control(running.id);
  try {
    parent.post(result, running.transfers);
  } catch (error) {
    if (running.isBatch) parent.post(cutAtFailure(/** @type {BatchResult} */ (result), error));
    else parent.control({ error: pack(error) });
  }
}

/** Keeps the results before the first that cannot be cloned. @param {BatchResult} batch @param {unknown} error */
function cutAtFailure({ results, time }, error) {
  const copies = [];
  try {
    for (let i = 0; i < results.length; i++) copies[i] = structuredClone(results[i]);
  } catch {
    return { results: copies, time, error: pack(error) };
  }
  // The fault is in what was to be transferred, which belongs to no one item.
  return { results: [], time, error: pack(error) };
}

/** @param {unknown} error */
function fail(error) {
  if (current.running === undefined) return;
  parent.control(current.running.id);
  current.running = undefined;
  parent.control({ error: pack(error) });
}

/** @param {number} id @returns {NonNullable<typeof current.running>} */
const begin = (id) => ({
  id,
  isBatch: false,
  isAborted: () => native.isAborted(seat, id),
  signal: undefined,
  transfers: undefined,
});

/** False if no task waits. */
function runNext() {
  let order;
  try {
    order = native.take(seat, takenId);
  } catch (error) {
    current.running = begin(takenId[0]);
    fail(error);
    return true;
  }
  if (order !== undefined) run(order, takenId[0]);
  return order !== undefined;
}

/** @param {import('heddle/pool').Order} order @param {number} id */
function run({ name, args, isBatch, isTimed }, id) {
  current.running = begin(id);
  try {
    current.running.isBatch = isBatch;
    if (isTimed) parent.control({ started: id });
    const result = isBatch ? runBatch(findTask(name), args) : apply(findTask(name), undefined, args);
    if (!isThenable(result)) return succeed(result);
    Promise.resolve(result)
      .then(succeed, fail)
      .then(() => isWorking || queueTask(work));
  } catch (error) {
    fail(error);
  }
}

let isWorking = false;

/** Also called by worker/src/pool.rs, when a task has come for an idle worker. */
function work() {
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

module.exports = { start, work };
