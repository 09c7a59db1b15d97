// The owner's side of a pool's workers: it reads their answers, and hears from natives/parallel/src/pool/workers.rs
// of each that starts, ends or runs out of time.

const { agent } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { nodeError } = require('base/errors');
const { checkLimits } = require('agents/spawn');

const native = binding('pool');

/** The pools that have workers, by number. @type {Map<number, Workers>} */
const pools = new Map();

/** @param {import('agents/errors').Packed} packed */
const unpack = (packed) => require('agents/errors').unpackError(packed);

/** @typedef {{ url: string, size: number, name: string, resourceLimits?: import('agents/spawn').ResourceLimits }} WorkerOptions */

/**
 * @typedef {object} Listener
 * @property {(id: number, isOk: boolean, outcome: unknown) => void} answer
 * @property {(id: number) => void} timeOut
 * @property {(id: number) => void} handBack an item of a map that was not run
 * @property {(id: number, cost: number) => void} noteCost what each task of that one's batch takes: see inside.js
 * @property {(error: unknown) => void} abandon no worker can run the module
 */

class Workers {
  /** By agent id. @type {Map<number, Endpoint>} */
  #endpoints = new Map();
  /** How many slots have a worker, or are about to. */
  #occupied;
  #isClosing = false;
  /** @type {PromiseWithResolvers<void>} */
  #ended = Promise.withResolvers();

  /** @param {WorkerOptions} options @param {Listener} listener */
  constructor({ url, size, name, resourceLimits }, listener) {
    const number = (this.number = native.nextNumber());
    const records = Array.from({ length: size }, (_, slot) => ({
      kind: 'pool',
      url,
      name: `${name} ${slot}`,
      argv: agent.argv,
      execArgv: agent.execArgv,
      flags: agent.flags,
      data: { pool: number, slot },
    }));
    this.handle = native.create(number, binding('launcher').create(checkLimits(resourceLimits)), records);
    this.listener = listener;
    this.#occupied = size;
    pools.set(number, this);
  }

  /** @param {number} worker @param {Endpoint} endpoint */
  add(worker, endpoint) {
    const { listener } = this;
    /** The task whose outcome comes next. */
    let id = 0;
    endpoint.onMessage = (result) => listener.answer(id++, true, result);
    endpoint.onMessageError = (error) => listener.answer(id++, false, error);
    endpoint.onControl = (control) => {
      if (typeof control === 'number') id = control;
      else if ('cost' in control) listener.noteCost(id, control.cost);
      else if ('error' in control) listener.answer(id++, false, unpack(control.error));
      else if ('handedBack' in control) listener.handBack(control.handedBack);
      else if ('isTimedOut' in control) listener.timeOut(id++);
      else if ('broken' in control) listener.abandon(unpack(control.broken));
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
    const [[code, task], [isReplaced, failure]] = [ending, replacement];
    if (!this.#isClosing) {
      const error =
        code === undefined
          ? require('base/errors').outOfMemoryError("The pool's worker")
          : nodeError(Error, 'ERR_WORKER_EXITED', `The pool's worker exited with code ${code}`);
      if (task !== undefined) this.listener.answer(task, false, error);
      if (!isReplaced) this.listener.abandon(failure ?? error);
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
    native.createSentinel(this.number);
  }

  /** Settles once they have all ended. */
  terminate() {
    this.#isClosing = true;
    native.terminate(this.handle);
    return this.#ended.promise;
  }
}

/** @typedef {[code: number | undefined, task: number | undefined]} Ending without a code, it ran out of memory */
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
const onTimeout = (pool, task) => pools.get(pool)?.listener.timeOut(task);

/** @param {number} pool */
const onUnreachable = (pool) => pools.get(pool)?.release();

module.exports = { Workers, onWorkerStart, onWorkerExit, onTimeout, onUnreachable };
