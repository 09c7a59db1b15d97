// An agent's life: from a fresh context to its script, and from its last task to its exit.

const { agent, exit } = require('core/agent');
const { KINDS } = require('core/agent-kinds');
const { counts, LASTING_EFFECTS } = require('core/cells');
const { structuredClone } = require('core/clone');
const { Endpoint } = require('core/endpoint');
const { Event, EventTarget } = require('core/events');
const { addGlobals, addLazyGlobal } = require('core/globals');
const { hook } = require('core/hooks');
const { globalObject, then } = require('core/intrinsics');
const { hold, queueMicrotask, release, watchMicrotasks } = require('core/loop');
const { MessageEvent } = require('core/message-event');
const { load, native } = require('core/require');
const { becomeDedicatedWorker, becomeMain, becomeWorker } = require('core/worker-scope');

/**
 * What an agent is and runs.
 * @typedef {object} StartRecord
 * @property {import('core/agent-kinds').Kind} kind
 * @property {string} url of the script; for the main program, a path will do
 * @property {'module' | 'classic' | 'commonjs'} [format] by default, Node's rules decide
 * @property {string} [source] the script itself, where the URL is only its name
 * @property {string} [name]
 * @property {string[]} [argv]
 * @property {string[]} [execArgv]
 * @property {AgentFlag[]} [flags] what `execArgv` and `NODE_OPTIONS` ask of it, if anything
 * @property {any} [data] for the entry module of its kind
 */

addGlobals({ global: globalObject, Event, EventTarget, MessageEvent, structuredClone, queueMicrotask });

// A registry's callbacks, or a waiter that was never woken, would outlive the context.
const { FinalizationRegistry } = globalThis;
delete globalObject.FinalizationRegistry;
addLazyGlobal('FinalizationRegistry', () => {
  counts[LASTING_EFFECTS] = 1;
  return FinalizationRegistry;
});

const { wait, waitAsync } = Atomics;
Object.assign(Atomics, {
  /** @param {unknown} array @param {unknown} index @param {unknown} value @param {unknown} timeout */
  wait: (array, index, value, timeout) => binding('agent').waitOn(wait, array, index, value, timeout),

  /** @param {any} array @param {number} index @param {any} value @param {any} timeout @returns {any} */
  waitAsync(array, index, value, timeout) {
    counts[LASTING_EFFECTS] = 1;
    timeout = +timeout;
    const result = waitAsync(array, index, value, timeout);
    // V8 does not say that a timeout is pending, so the promise is tracked.
    if (result.async && timeout < Infinity) {
      hold();
      then(result.value, release);
    }
    return result;
  },
});

/** Adds what cannot be in the snapshot. A spare isolate does this before it is needed. @param {ArrayBuffer} microtaskCount */
function prepare(microtaskCount) {
  watchMicrotasks(microtaskCount);
  const { WebAssembly } = globalObject;
  // V8 has no WebAssembly under --jitless.
  if (WebAssembly !== undefined) {
    WebAssembly.compileStreaming = streaming.compileStreaming;
    WebAssembly.instantiateStreaming = streaming.instantiateStreaming;
  }
  binding('modules');
  binding('agent');
}

const streaming = {
  /** @param {unknown} source @param {unknown[]} rest */
  compileStreaming: (source, ...rest) => hook('wasmStreaming').compileStreaming(source, ...rest),
  /** @param {unknown} source @param {unknown[]} rest */
  instantiateStreaming: (source, ...rest) => hook('wasmStreaming').instantiateStreaming(source, ...rest),
};

/** @param {[id: number, timeOrigin: number, port: number | undefined, json: string | undefined]} launch */
function start({ 0: id, 1: timeOrigin, 2: port, 3: json }) {
  agent.id = id;
  agent.timeOrigin = timeOrigin;
  agent.parent = port === undefined ? undefined : new Endpoint(port);
  /** @type {StartRecord} */
  const record = json === undefined ? agent.parent?.receive()?.message : JSON.parse(json);
  const { kind, url, format, name = '', argv = [], execArgv = [], flags } = record;
  const { label, globalScope, entry } = (agent.traits = KINDS[kind]);
  agent.format = format;
  agent.name = name;
  agent.argv = argv;
  agent.execArgv = execArgv;
  agent.url = json === undefined ? url : binding('modules').resolveEntry(url);
  native.identify(label, name, agent.url);

  /** @type {(() => void) | undefined} */
  let onEvaluated;
  if (globalScope === 'main') becomeMain();
  else if (globalScope === 'dedicated') onEvaluated = becomeDedicatedWorker();
  else if (globalScope === 'service') {
    becomeWorker();
    hook('serviceWorkerScope').install();
  }
  const run = () => (entry === undefined ? runScript(record, onEvaluated) : load(entry).start(record.data, record));
  // A thread applies its flags itself, once a preloaded module can find its port and its output.
  if (flags === undefined || kind === 'thread') run();
  else hook('flags').applyFlags(flags, run);
}

let isAwaitingScript = false;

/**
 * Runs the agent's script, and reports what it throws.
 * @param {StartRecord} record
 * @param {() => void} [onEvaluated] called when it has run, however that went
 */
function runScript({ format, source }, onEvaluated) {
  const modules = binding('modules');
  /** @param {unknown} error @param {Place} [place] */
  function fail(error, place) {
    isAwaitingScript = false;
    hook('uncaught').reportScriptFailure(error, place);
    onEvaluated?.();
  }
  function succeed() {
    isAwaitingScript = false;
    onEvaluated?.();
  }
  function evaluate() {
    /** @type {Promise<unknown> | undefined} */
    let evaluation;
    const caught = binding('agent').callCatching(
      () => void (evaluation = modules.runEntry(agent.url, { format, source })),
    );
    if (caught !== undefined) fail(caught[0], caught[1]);
    else if (evaluation === undefined) succeed();
    else then(evaluation, succeed, fail);
  }
  isAwaitingScript = true;
  // As in Node, a module's top level counts as a microtask, so its promise jobs come before its ticks.
  const isModule = (format ?? modules.entryFormat(agent.url, source)) === 'module';
  if (isModule) queueMicrotask(evaluate);
  else evaluate();
}

function beforeExit() {
  agent.emit('beforeExit', agent.exitCode ?? 0);
}

function finish() {
  if (isAwaitingScript) hook('uncaught').reportUnsettledAwait();
  exit();
}

module.exports = { prepare, start, runScript, beforeExit, finish };
