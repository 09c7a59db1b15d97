// Starts another agent. Workers of every kind, pools and servers are built on this.
// core/agent-kinds says how the life of each kind is tied to its creator's.

const { agent } = require('core/agent');
const { KINDS } = require('core/agent-kinds');
const { Endpoint } = require('core/endpoint');

const native = binding('agents');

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

/** A copy, which the script cannot change. @param {ResourceLimits | undefined} limits */
function checkLimits(limits) {
  if (limits == null) return undefined;
  const { checkType, outOfRange } = require('base/errors');
  checkType(limits, 'object', 'options.resourceLimits');
  /** @type {ResourceLimits} */
  const checked = {};
  for (const name of LIMIT_NAMES) {
    const size = (checked[name] = limits[name]);
    if (size === undefined) continue;
    checkType(size, 'number', `resourceLimits.${name}`);
    if (!(size >= 0)) throw outOfRange(`resourceLimits.${name}`, '>= 0', size);
  }
  return checked;
}

/** The limits that an agent would get. @param {ResourceLimits} [limits] */
const effectiveLimits = (limits) => native.effectiveLimits(checkLimits(limits));

/**
 * @typedef {object} SpawnOptions
 * @property {object[]} [transfer] what the record's data moves rather than copies
 * @property {ResourceLimits} [resourceLimits]
 * @property {string[] | boolean} [environment] names and values in turn, or true to share this agent's; by default a copy
 * @property {(code: number, reason: ExitReason) => void} [onExit] called last: after its messages, and once all that
 *   it held has been released
 */

/**
 * The new agent finds the other end of `endpoint` as `agent.parent`. Its uncaught errors come as control messages,
 * `{ uncaught, loadFailed }`, for `reportFromWorker` in base/uncaught. Set the endpoint's handlers before this task ends.
 * @param {import('core/start').StartRecord} record
 * @param {SpawnOptions} [options]
 */
function spawn(record, { transfer, resourceLimits, environment = false, onExit } = {}) {
  const limits = checkLimits(resourceLimits);
  const { 0: endpoint, 1: inside } = Endpoint.pair();
  /** @type {(() => void) | undefined} */
  let reportExit;
  endpoint.onEnd = () => reportExit?.();
  let id = 0;
  try {
    endpoint.post({ argv: agent.argv, execArgv: agent.execArgv, flags: agent.flags, ...record }, transfer);
    id = native.spawn(inside.detach(), KINDS[record.kind], limits, environment, (code, reason) => {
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

module.exports = { spawn, checkLimits, effectiveLimits };
