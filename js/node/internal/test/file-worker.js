// The inside of a worker that runs one test file as if it were the main program.

const { agent } = require('core/agent');
const { load } = require('core/require');
const { runScript } = require('core/start');
const { link, pack } = require('node/internal/test/link');

const parent = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);

/** The script asked for what only a process has. The runner starts the file again in one. @param {string} deed */
function moveToProcess(deed) {
  parent.control({ needsProcess: deed });
  agent.emit = () => false;
  require('core/agent').exit(1);
}

/** @param {number} descriptor */
const capture = (descriptor) => (/** @type {string | Uint8Array} */ data) =>
  // A view would take its whole buffer along.
  parent.control({ descriptor, output: typeof data === 'string' ? data : new Uint8Array(data) });

/**
 * @param {{ settings: import('node/internal/test/settings').Settings, flags: AgentFlag[] }} data
 * @param {import('core/start').StartRecord} record
 */
function start({ settings, flags }, record) {
  link.runner = { settings, send: (message) => parent.control(pack(message)) };
  agent.output = { 1: capture(1), 2: capture(2) };
  if (flags.length === 0) runScript(record);
  else load('node/internal/process/flags').applyFlags(flags, () => runScript(record));
}

module.exports = { start, moveToProcess };
