// The inside of a `node:` thread. `parentPort` is the script's own; the runtime talks over `agent.parent`.
// Every thread loads this, so what few of them need is in other modules.

const { agent, exit } = require('core/agent');
const { load } = require('core/require');
const { runScript } = require('core/start');
const { thread } = require('node/internal/threads/state');

/**
 * @typedef {object} Setup
 * @property {typeof thread} state
 * @property {boolean} stdin
 * @property {boolean} stdout
 * @property {boolean} stderr
 */

const parent = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);

const requests = () => require('node/internal/threads/requests');

/** @param {number} descriptor @param {boolean} isCaptured */
function writer(descriptor, isCaptured) {
  /** @type {((descriptor: number, data: string | Uint8Array) => void) | undefined} */
  let write;
  return (/** @type {string | Uint8Array} */ data) =>
    (write ??= require('node/internal/threads/output')[isCaptured ? 'capture' : 'echo'])(descriptor, data);
}

/** @param {Setup} setup @param {import('core/start').StartRecord} record */
function start({ state, stdin, stdout, stderr }, record) {
  Object.assign(thread, state);
  agent.output = { 1: writer(1, stdout), 2: writer(2, stderr) };
  agent.input = () => (stdin ? requests().openInput() : load('node/stream').Readable.from([], { objectMode: false }));
  parent.onControl = (call) => requests().calls.receive(call);
  parent.listen();
  parent.control({ online: true });
  if (record.source === undefined && record.flags === undefined && record.url.startsWith('file:')) runScript(record);
  else require('node/internal/threads/unusual-start').start(record);
}

/** Nobody in this thread dealt with `error`. @param {unknown} error @param {import('base/error-report').Report} report */
function die(error, report) {
  parent.control({ fatal: require('agents/errors').packError(error), report });
  exit(1);
}

module.exports = { start, die };
