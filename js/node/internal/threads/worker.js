// The Worker of node:worker_threads.

const { effectiveLimits, spawn } = require('agents/spawn');
const { toTransferList } = require('core/clone');
const { Endpoint } = require('core/endpoint');
const {
  contextForTask,
  hold,
  nextTick,
  queueTask,
  release,
  reportException,
  runTask,
  setAsyncContext,
} = require('core/loop');
const { countForNode, createPort } = require('web/message-port');
const { load, loaded } = require('core/require');
const { EventEmitter } = require('node/events');
const { checkInteger, checkType, nodeError, notBuilt } = require('base/errors');
const { readOptions } = require('node/internal/threads/options');
const { thread } = require('node/internal/threads/state');

/** Node's four keys, of which the size for compiled code is only repeated, and ours if it was given. @param {any} given */
function describeLimits(given) {
  const limits = { ...effectiveLimits(given), codeRangeSizeMb: given?.codeRangeSizeMb ?? 0 };
  if (given?.maxArrayBufferSizeMb === undefined) delete limits.maxArrayBufferSizeMb;
  return limits;
}

const outOfMemory = () =>
  nodeError(Error, 'ERR_WORKER_OUT_OF_MEMORY', 'Worker terminated due to reaching memory limit: JS heap out of memory');

const notRunning = () => nodeError(Error, 'ERR_WORKER_NOT_RUNNING', 'Worker instance not running');

class Worker extends EventEmitter {
  /** Until the thread has exited. @type {ReturnType<typeof spawn> | undefined} */
  #child;
  /** The other end of its `parentPort`. */
  #port;
  #name;
  #resourceLimits;
  #isReferenced = false;
  #isOnline = false;
  /** @type {{ fatal: import('agents/errors').Packed, report: import('base/error-report').Report } | undefined} */
  #failure;
  /** By descriptor; made on first use. @type {any[]} */
  #streams = [];
  #hasInput;
  /** By descriptor. @type {boolean[]} */
  #isCaptured;
  /** Where the thread reads whether to copy its other output here. @type {Int32Array | undefined} */
  #interest;
  /** @type {{ eventLoopUtilization: Function } | undefined} */
  #performance;
  /** Made on first use. @type {import('agents/calls').Calls | undefined} */
  #calls;
  /** @type {((code: number) => void)[]} */
  #terminations = [];
  /** Set while the thread has ended, and its last messages are being delivered. @type {(() => void) | undefined} */
  #afterBacklog;

  /** @param {unknown} filename @param {any} [options] */
  constructor(filename, options = {}) {
    super();
    const { record, environment } = readOptions(filename, options);
    const { resourceLimits, workerData, stdin, stdout, stderr } = options;
    const [port, inside] = Endpoint.pair();
    const parentPort = createPort(inside);
    this.#port = port;
    this.#name = record.name;
    this.#hasInput = Boolean(stdin);
    this.#isCaptured = [false, Boolean(stdout), Boolean(stderr)];
    try {
      this.#resourceLimits = describeLimits(resourceLimits);
      const keepsDescriptors = !(options.trackUnmanagedFds ?? true);
      const { environmentData } = thread;
      const state = { parentPort, workerData, resourceLimits: this.#resourceLimits, environmentData, keepsDescriptors };
      const data = { state, stdin: Boolean(stdin), stdout: Boolean(stdout), stderr: Boolean(stderr) };
      const transfer = [parentPort, ...(toTransferList(options.transferList) ?? [])];
      const onExit = this.#exit.bind(this);
      this.#child = spawn({ ...record, kind: 'thread', data }, { transfer, resourceLimits, environment, onExit });
    } catch (error) {
      port.close();
      throw error;
    }
    port.context = this.#child.endpoint.context = contextForTask();
    this.#child.endpoint.onControl = (news) => this.#hear(news);
    port.onMessage = (message) => this.#emitMessage(message);
    port.onMessageError = (error) => this.#tell('messageerror', error);
    // Messages wait while nobody listens.
    this.on('newListener', (/** @type {unknown} */ name) => name === 'message' && port.listen());
    this.on('removeListener', (/** @type {unknown} */ name) => {
      if (name !== 'message') return;
      port.listen(this.listenerCount(name) > 0);
      if (this.#afterBacklog) queueTask(() => port.isStarted || this.#afterBacklog?.());
    });
    this.ref();
    countForNode(0, 1);
    const process = loaded('node/process');
    if (process) nextTick(() => process.emit('worker', this));
  }

  /** @param {string} name @param {unknown} [value] */
  #tell(name, value) {
    try {
      this.emit(name, value);
    } catch (error) {
      reportException(error);
    }
  }

  #comeOnline() {
    this.#isOnline = true;
    this.#tell('online');
  }

  /** @param {unknown} message */
  #emitMessage(message) {
    // The news of its start travels on the other channel.
    if (!this.#isOnline) this.#comeOnline();
    this.#tell('message', message);
  }

  /** @param {any} news from js/node/internal/threads/inside.js */
  #hear(news) {
    if ('output' in news) this.#takeOutput(news);
    else if ('fatal' in news) this.#failure ??= news;
    else if (!this.#isOnline) this.#comeOnline();
  }

  /**
   * `exit` follows the messages that are heard. The loop delivers them within its budget, as while the thread ran.
   * @param {number} code @param {import('agents/spawn').ExitReason} reason
   */
  #exit(code, reason) {
    const port = this.#port;
    let left = port.isClosed || !port.isStarted ? 0 : binding('ports').unread(port.id);
    if (left === 0) return this.#finish(code, reason);
    this.#afterBacklog = () => this.#finish(code, reason);
    /** @param {((value: any) => void) | undefined} handler */
    const counting = (handler) => (/** @type {unknown} */ value) => {
      handler?.(value);
      if (--left === 0) queueTask(() => this.#afterBacklog?.());
    };
    port.onMessage = counting(port.onMessage);
    port.onMessageError = counting(port.onMessageError);
  }

  /** @param {number} code @param {import('agents/spawn').ExitReason} reason */
  #finish(code, reason) {
    this.#afterBacklog = undefined;
    this.#port.close();
    setAsyncContext(this.#port.context);
    if (reason === 'out of memory') runTask(() => this.emit('error', outOfMemory()));
    else if (this.#failure) runTask(() => this.#fail());
    setAsyncContext(this.#port.context);
    this.unref();
    countForNode(0, -1);
    this.#child = undefined;
    this.#calls?.end(notRunning);
    for (const descriptor of [1, 2]) this.#streams[descriptor]?.push(null);
    this.#tell('exit', code);
    for (const resolve of this.#terminations) resolve(code);
    this.removeAllListeners();
  }

  #fail() {
    if (this.#failure === undefined) return;
    const error = require('agents/errors').unpackError(this.#failure.fatal);
    if (this.listenerCount('error') > 0) this.emit('error', error);
    else require('base/uncaught').reportFromWorker(undefined, { uncaught: this.#failure.report }, error);
  }

  /** @param {{ descriptor: number, output: string | Uint8Array, interest?: Int32Array }} news */
  #takeOutput({ descriptor, output, interest }) {
    if (interest) require('node/internal/threads/output').answerEcho((this.#interest = interest), this.#streams);
    if (this.#isCaptured[descriptor] || this.#streams[descriptor]) this.#output(descriptor).push(output);
  }

  /** @param {number} descriptor */
  #output(descriptor) {
    if (this.#streams[descriptor] === undefined) {
      this.#streams[descriptor] = new (load('node/stream').Readable)({ read() {} });
      if (this.#child === undefined) this.#streams[descriptor].push(null);
      // A copy that nobody reads is dropped.
      if (!this.#isCaptured[descriptor]) this.#streams[descriptor].resume();
      if (this.#interest) require('node/internal/threads/output').answerEcho(this.#interest, this.#streams);
      else if (this.#child) binding('agents').requestOutput(this.#child.id, descriptor);
    }
    return this.#streams[descriptor];
  }

  /** @param {ReturnType<typeof spawn>} child */
  #callsTo({ endpoint }) {
    return (this.#calls ??= require('agents/calls').callsOver(endpoint, {}, (news) => this.#hear(news)));
  }

  /** @param {string} name of a function in node/internal/threads/requests */
  #ask(name) {
    return this.#child ? this.#callsTo(this.#child).call(name) : Promise.reject(notRunning());
  }

  get threadId() {
    return this.#child?.id ?? -1;
  }
  get threadName() {
    return this.#child ? this.#name : null;
  }
  get resourceLimits() {
    return this.#child ? { ...this.#resourceLimits } : {};
  }
  get stdout() {
    return this.#output(1);
  }
  get stderr() {
    return this.#output(2);
  }

  get performance() {
    /** @typedef {{ idle: number, active: number }} Usage */
    /** In all, since `first`, or from `second` to `first`. @param {Usage} [first] @param {Usage} [second] */
    const eventLoopUtilization = (first, second) => {
      const times =
        this.#isOnline &&
        binding('stats')
          .listAgents()
          .find((row) => row.id === this.threadId);
      if (!times) return { idle: 0, active: 0, utilization: 0 };
      const to = (second && first) ?? { idle: times.idle, active: times.uptime - times.idle };
      return require('node/perf_hooks').eventLoopUtilization(to, second ?? first ?? { idle: 0, active: 0 });
    };
    return (this.#performance ??= { eventLoopUtilization });
  }

  get stdin() {
    if (!this.#hasInput) return null;
    /** @param {Uint8Array | null} input @param {() => void} done */
    const send = (input, done) => {
      if (this.#child) this.#callsTo(this.#child).tell('input', [input]);
      done();
    };
    return (this.#streams[0] ??= new (load('node/stream').Writable)({
      write: (/** @type {Uint8Array} */ chunk, /** @type {unknown} */ _, /** @type {() => void} */ done) =>
        send(new Uint8Array(chunk), done),
      final: (/** @type {() => void} */ done) => send(null, done),
    }));
  }

  /** @param {unknown} message @param {unknown} [transferList] */
  postMessage(message, transferList) {
    this.#port.post(message, toTransferList(transferList));
  }

  /** @returns {Promise<number | undefined>} its exit code */
  terminate() {
    if (this.#child === undefined) return Promise.resolve(undefined);
    this.ref();
    this.#child.terminate();
    return new Promise((resolve) => this.#terminations.push(resolve));
  }

  async [Symbol.asyncDispose]() {
    await this.terminate();
  }

  ref() {
    if (this.#child && !this.#isReferenced) hold();
    this.#isReferenced = this.#child !== undefined;
  }

  unref() {
    if (this.#isReferenced) release();
    this.#isReferenced = false;
  }

  getHeapStatistics() {
    return this.#ask('heapStatistics');
  }

  /** @param {{ user: number, system: number }} [previous] */
  cpuUsage(previous) {
    const before = previous || { user: 0, system: 0 };
    checkType(before, 'object', 'prevValue');
    checkInteger(before.user, 'prevValue.user', 0);
    checkInteger(before.system, 'prevValue.system', 0);
    return this.#ask('cpuUsage').then(({ user, system }) => ({
      user: user - before.user,
      system: system - before.system,
    }));
  }

  /** @param {unknown} [options] */
  getHeapSnapshot(options) {
    const { checkOptions, toStream } = require('node/internal/heap-snapshot');
    checkOptions(options);
    return this.#ask('heapSnapshot').then(toStream);
  }

  startCpuProfile() {
    throw notBuilt('worker.startCpuProfile');
  }

  startHeapProfile() {
    throw notBuilt('worker.startHeapProfile');
  }
}

module.exports = { Worker };
