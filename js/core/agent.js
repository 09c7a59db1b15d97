// Who this agent is, its clock, and its end.

const { KINDS } = require('core/agent-kinds');
const { hook, loadedHook } = require('core/hooks');
const { native } = require('core/require');

const agent = {
  /** `process.env` as it was made. @type {object | undefined} */
  environment: undefined,
  /** @type {import('core/agent-kinds').Traits} */
  traits: KINDS.main,
  id: 0,
  name: '',
  /** Of the entry script. */
  url: '',
  /** @type {import('core/start').StartRecord['format']} */
  format: undefined,
  /** The script's own arguments. @type {string[]} */
  argv: [],
  /** @type {string[]} */
  execArgv: [],
  /** What its own workers inherit. @type {AgentFlag[] | undefined} */
  flags: undefined,
  timeOrigin: 0,
  /** @type {number | undefined} */
  exitCode: undefined,
  /** `process.emit`, once there is a process object. @type {(name: string, ...args: any[]) => boolean} */
  emit: () => false,
  /** Takes what is written to descriptors 1 and 2. @type {Record<number, ((data: string | Uint8Array) => void) | undefined> | undefined} */
  output: undefined,
  /** Gives `process.stdin`. @type {(() => any) | undefined} */
  input: undefined,
  /** The port to the agent's creator. @type {import('core/endpoint').Endpoint | undefined} */
  parent: undefined,
};

const now = () => native.now();

/** How many milliseconds the loop has waited. */
const idleTime = () => binding('agent').idleTime();

let isExiting = false;

/**
 * Ends this agent, or the process if it is the main one.
 * @param {number} [code]
 * @returns {never}
 */
function exit(code) {
  if (code !== undefined) agent.exitCode = code;
  if (!isExiting) {
    isExiting = true;
    const process = loadedHook('process');
    if (process) process._exiting = true;
    try {
      agent.emit('exit', agent.exitCode ?? 0);
    } catch (error) {
      hook('uncaught').reportException(error);
    }
  }
  binding('agent').exit(Number(agent.exitCode ?? 0) | 0);
  // V8 stops a script only where it checks for interrupts, as it does in any loop.
  for (;;);
}

module.exports = { agent, now, idleTime, exit };
