// The inside of a `node:` thread. `parentPort` is the script's own; the runtime talks over `agent.parent`.

const { agent, exit } = require('core/agent');
const { hold, queueTask, release, reportException } = require('core/loop');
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

/** @type {any} */
let input;
let isReadingInput = false;

/** Reading it keeps the thread alive until the parent ends it. */
function openInput() {
  const { Readable } = load('node/stream');
  return (input ??= new Readable({
    read() {
      if (!isReadingInput) hold();
      isReadingInput = true;
    },
    /** @param {unknown} error @param {(error: unknown) => void} done */
    destroy(error, done) {
      stopReadingInput();
      done(error);
    },
  }));
}

function stopReadingInput() {
  if (isReadingInput) release();
  isReadingInput = false;
}

/** What the parent can ask about. @type {Record<string, () => unknown>} */
const ANSWERS = {
  heapStatistics: () => load('node/v8').getHeapStatistics(),
  cpuUsage: () => load('node/process').threadCpuUsage(),
};

/** @param {{ input?: Uint8Array | null, question?: string }} news */
function hear({ input: chunk, question }) {
  if (question !== undefined) return parent.control({ answer: ANSWERS[question]() });
  stopReadingInput();
  openInput().push(chunk);
}

/** @param {Setup} setup @param {import('core/start').StartRecord} record */
function start({ state, stdin, stdout, stderr }, record) {
  Object.assign(thread, state);
  /** @param {number} descriptor */
  const sendOutput = (descriptor) => (/** @type {string | Uint8Array} */ data) => {
    // A view would take its whole buffer along.
    parent.control({ descriptor, output: typeof data === 'string' ? data : new Uint8Array(data) });
  };
  if (stdout || stderr) agent.output = { 1: stdout ? sendOutput(1) : undefined, 2: stderr ? sendOutput(2) : undefined };
  agent.input = stdin ? openInput : () => load('node/stream').Readable.from([], { objectMode: false });
  parent.onControl = hear;
  parent.listen();
  parent.control({ online: true });
  const { url, source, execArgv = [] } = record;
  if (url.startsWith('data:') && refuseForeignType(url)) return;
  if (source !== undefined && isPlainScript(source)) record.format = 'commonjs';
  const flags = execArgv.length > 0 ? require('node/internal/threads/flags') : undefined;
  if (flags?.hasPreloads(execArgv)) flags.preload(execArgv).then(() => queueTask(() => runScript(record)), reportException);
  else runScript(record);
}

/** @param {string} url */
function refuseForeignType(url) {
  const type = require('agents/script-type').foreignTypeOf(url);
  if (type === undefined) return false;
  const { nodeError } = require('node/internal/errors');
  reportException(nodeError(RangeError, 'ERR_UNKNOWN_MODULE_FORMAT', `Unknown module format: ${type}`));
  return true;
}

/** Unlike a CommonJS file, evaluated text may declare its own `require` or `__filename`. @param {string} source */
function isPlainScript(source) {
  try {
    binding('vm').compileScript(source, '[worker eval]', 0, 0);
    return true;
  } catch {
    return false;
  }
}

/** Nobody in this thread dealt with `error`. @param {unknown} error @param {import('web/error-report').Report} report */
function die(error, report) {
  parent.control({ fatal: require('agents/errors').packError(error), report });
  exit(1);
}

module.exports = { start, die };
