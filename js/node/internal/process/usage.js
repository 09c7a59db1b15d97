// What `process` tells of time and memory.

const { now } = require('core/agent');

const native = binding('process');
const errors = () => require('base/errors');

/** The monotonic clock's reading at this agent's time origin, so that `hrtime` needs only the cheap `now()`. */
const origin = Number(native.clock()) - now() * 1e6;

/** @param {[number, number]} [since] */
function hrtime(since) {
  const total = Math.round(origin + now() * 1e6);
  let seconds = Math.floor(total / 1e9);
  let nanoseconds = total - seconds * 1e9;
  if (since === undefined) return [seconds, nanoseconds];
  if (!Array.isArray(since)) throw errors().invalidType('time', 'an instance of Array', since);
  if (since.length !== 2) throw errors().outOfRange('time', '2', since.length);
  seconds -= since[0];
  nanoseconds -= since[1];
  return nanoseconds < 0 ? [seconds - 1, nanoseconds + 1e9] : [seconds, nanoseconds];
}
hrtime.bigint = native.clock;

/** @typedef {{ user: number, system: number }} Times */

/** @param {boolean} ofThread @param {Times} [since] */
function timesSince(ofThread, since) {
  const [user, system] = native.usage(ofThread, false);
  if (!since) return { user, system };
  if (typeof since !== 'object' || Array.isArray(since))
    throw errors().invalidType('prevValue', 'of type object', since);
  for (const key of /** @type {const} */ (['user', 'system'])) {
    const value = since[key];
    errors().checkType(value, 'number', `prevValue.${key}`);
    if (value >= 0 && value <= Number.MAX_SAFE_INTEGER) continue;
    const message = `The property 'prevValue.${key}' is invalid. Received ${value}`;
    throw errors().nodeError(RangeError, 'ERR_INVALID_ARG_VALUE', message);
  }
  return { user: user - since.user, system: system - since.system };
}

function memoryUsage() {
  const [heapTotal, heapUsed, external] = native.heapStatistics(false);
  // V8 counts buffers as external memory, and next to nothing else here is.
  return { rss: native.residentBytes(), heapTotal, heapUsed, external, arrayBuffers: external };
}
memoryUsage.rss = native.residentBytes;

/** The limit of this process's control group, or 0 if it has none. */
function constrainedMemory() {
  const limit = native.fact('memoryLimit');
  return limit < require('node/os').totalmem() ? limit : 0;
}

const availableMemory = () =>
  Math.max(0, Math.min(require('node/os').freemem(), native.fact('memoryLimit') - native.residentBytes()));

module.exports = {
  hrtime,
  memoryUsage,
  availableMemory,
  constrainedMemory,
  cpuUsage: (/** @type {Times=} */ since) => timesSince(false, since),
  threadCpuUsage: (/** @type {Times=} */ since) => timesSince(true, since),
  resourceUsage: () => native.usage(false, true),
};
