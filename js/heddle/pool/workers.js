// The owner's side of a pool's workers: it reads their answers, and hears from natives/parallel/src/pool/workers.rs
// of each that starts, ends or runs out of time.

const { agent } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { checkLimits } = require('agents/spawn');
const { workerLostError } = require('heddle/pool/dispatcher');
const { PART, TIMED_OUT } = require('heddle/pool/kinds');

const native = binding('pool');
const { LARGEST_BATCH } = native;

/** The pools that have workers, by number. @type {Map<number, Workers>} */
const pools = new Map();

/**
 * @typedef {object} WorkerOptions
 * @property {string | undefined} url of the module, if there is one
 * @property {number} size
 * @property {number} concurrency
 * @property {unknown} data
 * @property {string} name
 * @property {import('agents/spawn').ResourceLimits} [resourceLimits]
 */

class Workers {
  /** By agent id. @type {Map<number, Endpoint>} */
  #endpoints = new Map();
  /** How many slots have a worker, or are about to. */
  #occupied;
  #isClosing = false;
  /** @type {PromiseWithResolvers<void>} */
  #ended = Promise.withResolvers();
  #lastId = 0;
  isForSubtasks = false;
  /** To be set before the task that made this ends. */
  listener = /** @type {import('heddle/pool/dispatcher').Dispatcher} */ (/** @type {unknown} */ (undefined));

  /** @param {WorkerOptions} options */
  constructor({ url, size, concurrency, data, name, resourceLimits }) {
    const number = (this.number = native.nextNumber());
    const records = Array.from({ length: size }, (_, slot) => ({
      kind: 'pool',
      url: url ?? agent.url,
      name: `${name} ${slot}`,
      argv: agent.argv,
      execArgv: agent.execArgv,
      flags: agent.flags,
      data: { pool: number, slot, size, concurrency, hasModule: url !== undefined },
    }));
    this.handle = native.create(number, binding('launcher').create(checkLimits(resourceLimits)), records, data);
    this.size = this.#occupied = size;
    this.concurrency = concurrency;
    pools.set(number, this);
  }

  /** The workers are released once this has been collected. This object cannot serve, since their ports keep it. */
  createSentinel() {
    return native.createSentinel(this.number);
  }

  nextId() {
    return (this.#lastId += LARGEST_BATCH);
  }

  /** replies.js describes what it sends. @param {number} worker @param {Endpoint} endpoint */
  add(worker, endpoint) {
    const { listener } = this;
    /** The task that the next message is for, and how far on the one after that is. With 0, messages are parts. */
    let [id, step] = [0, 1];
    endpoint.onMessage = (value) =>
      step === 0 ? listener.receive(id, PART, value) : listener.answer((id += step) - step, true, value);
    endpoint.onMessageError = (error) => listener.answer((id += step) - step, false, error);
    endpoint.onControl = (control) => {
      if (typeof control === 'number') {
        id = Math.abs(control);
        step = control < 0 ? LARGEST_BATCH : 1;
      } else if (Array.isArray(control)) listener.receive(control[0], control[1], control[2]);
      else if ('partsOf' in control) [id, step] = [control.partsOf, 0];
      else if ('broken' in control) listener.abandon(require('agents/errors').unpackError(control.broken));
      else require('base/uncaught').reportFromWorker(undefined, control);
    };
    endpoint.listen();
    this.#endpoints.set(worker, endpoint);
  }

  /** @type {(worker: number, ending: Ending, replacement: Replacement) => void} */
  remove(worker, ending, replacement) {
    const endpoint = /** @type {Endpoint} */ (this.#endpoints.get(worker));
    // What it sent before it ended comes first.
    if (!endpoint.isClosed) return void (endpoint.onEnd = () => this.remove(worker, ending, replacement));
    this.#endpoints.delete(worker);
    const [[code, tasks], [isReplaced, failure]] = [ending, replacement];
    if (!this.#isClosing) {
      for (const task of tasks) this.listener.answer(task, false, workerLostError(code));
      if (!isReplaced) this.listener.abandon(failure ?? workerLostError(code));
    }
    if (isReplaced || --this.#occupied > 0) return;
    pools.delete(this.number);
    native.terminate(this.handle);
    this.#ended.resolve();
  }

  /** Lets each worker end once nobody could notice. Called when no script can reach the pool any more. */
  release() {
    this.#isClosing = true;
    native.stopReplacing(this.handle);
    for (const endpoint of this.#endpoints.values()) endpoint.control('release');
    // A worker that still has ports stays, and is asked again after the next collection.
    this.createSentinel();
  }

  /** Settles once they have all ended. */
  terminate() {
    this.#isClosing = true;
    native.terminate(this.handle);
    return this.#ended.promise;
  }
}

/** @typedef {[code: number | undefined, tasks: number[]]} Ending without a code, it ran out of memory */
/** @typedef {[isReplaced: boolean, failure: Error | undefined]} Replacement */

/** @param {number} pool @param {number} worker @param {number} port */
function onWorkerStart(pool, worker, port) {
  const workers = pools.get(pool);
  // The constructor throws if only some of the workers could start.
  if (workers === undefined) new Endpoint(port).close();
  else workers.add(worker, new Endpoint(port));
}

/** @param {number} pool @param {number} worker @param {Ending} ending @param {Replacement} replacement */
const onWorkerExit = (pool, worker, ending, replacement) => pools.get(pool)?.remove(worker, ending, replacement);

/** @param {number} pool @param {number} task */
const onTimeout = (pool, task) => pools.get(pool)?.listener.receive(task, TIMED_OUT);

/** @param {number} pool */
const onUnreachable = (pool) => pools.get(pool)?.release();

module.exports = { Workers, onWorkerStart, onWorkerExit, onTimeout, onUnreachable };
