// Starts another agent. Workers of every kind, pools and servers are built on this.

const { agent } = require('core/agent');
const { Endpoint } = require('core/endpoint');

const native = binding('agents');

/**
 * How an agent's life is tied to its creator's.
 * - owned: it ends with its creator and, while it is busy, keeps it alive. A web worker.
 * - thread: it ends with its creator, or by itself once it has nothing to do. It keeps nobody alive.
 * - process: it outlives its creator and, while it is busy, keeps the process alive.
 * @typedef {'owned' | 'thread' | 'process'} Tie
 */

/** @typedef {'exit' | 'terminated' | 'out of memory'} ExitReason */

/**
 * In MiB.
 * @typedef {object} ResourceLimits
 * @property {number} [maxOldGenerationSizeMb]
 * @property {number} [maxYoungGenerationSizeMb]
 * @property {number} [stackSizeMb]
 * @property {number} [maxArrayBufferSizeMb]
 */

/** @type {(keyof ResourceLimits)[]} */
const LIMIT_NAMES = ['maxOldGenerationSizeMb', 'maxYoungGenerationSizeMb', 'stackSizeMb', 'maxArrayBufferSizeMb'];

/** @param {ResourceLimits | undefined} limits */
function toLimitList(limits) {
  if (limits == null) return undefined;
  const { checkType, outOfRange } = require('base/errors');
  checkType(limits, 'object', 'options.resourceLimits');
  return LIMIT_NAMES.map((name) => {
    const size = limits[name];
    if (size === undefined) return undefined;
    checkType(size, 'number', `resourceLimits.${name}`);
    if (!(size >= 0)) throw outOfRange(`resourceLimits.${name}`, '>= 0', size);
    return size;
  });
}

/** The limits that an agent would get. @param {ResourceLimits} [limits] @returns {ResourceLimits} */
const effectiveLimits = (limits) =>
  Object.fromEntries(native.limits(toLimitList(limits)).map((size, i) => [LIMIT_NAMES[i], size]));

/**
 * @typedef {object} SpawnOptions
 * @property {Tie} [tie]
 * @property {object[]} [transfer] what the record's data moves rather than copies
 * @property {ResourceLimits} [resourceLimits]
 * @property {string[] | boolean} [environment] names and values in turn, or true to share this agent's; by default a copy
 * @property {(code: number, reason: ExitReason) => void} [onExit] called last: after its messages, and once all that
 *   it held has been released
 */

/**
 * The new agent finds the other end of `endpoint` as `agent.parent`. Its uncaught errors come as control messages,
 * `{ uncaught, loadFailed }`, for `reportFromWorker` in web/uncaught. Set the endpoint's handlers before this task ends.
 * @param {import('core/start').StartRecord} record
 * @param {SpawnOptions} [options]
 */
function spawn(record, { tie = 'owned', transfer, resourceLimits, environment = false, onExit } = {}) {
  const limits = toLimitList(resourceLimits);
  const { 0: endpoint, 1: inside } = Endpoint.pair();
  /** @type {(() => void) | undefined} */
  let reportExit;
  endpoint.onEnd = () => reportExit?.();
  let id = 0;
  try {
    endpoint.post({ argv: agent.argv, execArgv: agent.execArgv, ...record }, transfer);
    id = native.spawn(inside.detach(), tie, limits, environment, (code, reason) => {
      reportExit = () => onExit?.(code, reason);
      if (endpoint.isClosed) reportExit();
    });
  } catch (error) {
    endpoint.close();
    inside.close();
    throw error;
  }
  endpoint.listen();
  return { id, endpoint, terminate: () => native.terminate(id) };
}

/** @param {string} what such as "The worker" */
const outOfMemoryError = (what) =>
  require('base/errors').nodeError(
    Error,
    'ERR_WORKER_OUT_OF_MEMORY',
    `${what} was terminated because it reached its memory limit`,
  );

module.exports = { spawn, toLimitList, effectiveLimits, outOfMemoryError };
