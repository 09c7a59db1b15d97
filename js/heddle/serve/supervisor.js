// The main program of `heddle serve`. It serves nothing itself: it keeps one version of the script running in a set of
// workers, replaces those that are lost, and switches to a new version only once all of its workers have installed.

const { exit } = require('core/agent');
const { setTimeout } = require('web/timers');
const { Ports } = require('heddle/serve/ports');
const { ServingWorker } = require('heddle/serve/worker');
const { write } = require('base/stdio');

const native = binding('serve');

/**
 * From cli/src/serve.rs. Times are in seconds.
 * @typedef {object} Options
 * @property {string | null} host
 * @property {number | null} port from --port or PORT
 * @property {boolean} movesFirstListen whether a script's first `listen()` gets that port, whichever it asks for
 * @property {number | null} workers
 * @property {string | null} cert
 * @property {string | null} key
 * @property {boolean} watch
 * @property {number} maxBody in bytes
 * @property {number} maxConnections for each worker
 * @property {number | null} maxMemory in MiB
 * @property {number} timeout
 * @property {number} spinLimit
 * @property {number} startTimeout
 * @property {number} drainTimeout
 */

/** A slot starts a worker at most this often, so that a script that dies at once does not take a whole core. */
const RESTART_MILLISECONDS = 100;
const FAILED_RESTART_MILLISECONDS = 2000;

/** A server outlives the reader of its log. @param {1 | 2} descriptor @param {string} text */
function log(descriptor, text) {
  try {
    write(descriptor, `${text}\n`);
  } catch {}
}

/** @param {string} text */
const warn = (text) => log(2, `heddle: ${text}`);

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

class Supervisor {
  #options;
  #watcher;
  /** The workers of the version that serves. @type {ServingWorker[]} */
  #current = [];
  /** Those of any version that have not exited. @type {Set<ServingWorker>} */
  #running = new Set();
  ports = new Ports();
  #loadCount = 0;
  #isLoading = false;
  #mustLoadAgain = false;
  #isStopping = false;

  /** @param {Options} options */
  constructor(options) {
    this.#options = options;
    this.#watcher = options.watch ? new (require('heddle/serve/watch').Watcher)(() => this.load()) : undefined;
  }

  /** @param {number} slot */
  #spawn(slot) {
    const worker = new ServingWorker(`${slot + 1}`, this.#options, this);
    this.#running.add(worker);
    worker.exited.then(() => {
      this.#running.delete(worker);
      this.ports.forget(worker);
    });
    return worker;
  }

  /** The script's first `listen()` was not the one that the port was meant for, so it starts again. @param {ServingWorker} asker */
  async stopMovingListen(asker) {
    if (!this.#options.movesFirstListen) return;
    this.#options = { ...this.#options, movesFirstListen: false };
    const serving = this.#current.includes(asker) ? this.#current.splice(0) : [];
    const starting = [...this.#running].filter((worker) => !worker.hasServed);
    starting.forEach((worker) => worker.discard());
    if (serving.length > 0) await Promise.all(serving.map((worker) => worker.retire('SIGTERM')));
    // Its next start may want the same port on another address.
    for (const worker of [...serving, ...starting]) this.ports.forget(worker);
    this.ports.closeUnused();
    this.load();
  }

  /** @param {string[]} files */
  onFiles(files) {
    this.#watcher?.add(files);
  }

  /** @param {ServingWorker} lost @param {string} reason */
  async onLost(lost, reason) {
    const slot = this.#current.indexOf(lost);
    warn(`worker ${lost.name} ${reason}${slot < 0 ? '' : '; replacing it'}`);
    const isVacant = () => this.#current[slot] === lost;
    for (await sleep(RESTART_MILLISECONDS); isVacant(); await sleep(FAILED_RESTART_MILLISECONDS)) {
      const { workers, failure } = await this.#install([slot]);
      if (failure !== undefined) warn(failure);
      else if (isVacant()) return (this.#current[slot] = workers[0]).serve();
      else return workers[0].discard();
    }
    return undefined;
  }

  /** Starts a worker for each slot, or for none and says why. @param {number[]} slots */
  async #install(slots) {
    /** @type {ServingWorker[]} */
    const workers = [];
    try {
      await Promise.all(
        slots.map(async (slot) => {
          const worker = this.#spawn(slot);
          workers.push(worker);
          const failure = await worker.installed(this.#current.length === 0);
          if (failure !== undefined) throw new Error(`the script ${failure}`);
        }),
      );
      if (workers.some((worker) => worker.hasEnded)) throw new Error('the script exited before it served');
      return { workers };
    } catch (error) {
      workers.forEach((worker) => worker.discard());
      return { workers: [], failure: /** @type {Error} */ (error).message };
    }
  }

  /** Starts the version that is on disk. Calls that come meanwhile lead to one more. */
  async load() {
    this.#mustLoadAgain = true;
    if (this.#isLoading) return;
    this.#isLoading = true;
    while (this.#mustLoadAgain && !this.#isStopping) {
      this.#mustLoadAgain = false;
      const failure = await this.#switchOver();
      if (failure === undefined || this.#isStopping) continue;
      warn(failure);
      if (this.#current.length === 0) exit(1);
      warn('the reload failed, and the old version keeps serving');
    }
    this.#isLoading = false;
  }

  /** Resolves to the reason if it fails. */
  async #switchOver() {
    const options = this.#options;
    const { cert, key, workers: wanted } = options;
    const load = ++this.#loadCount;
    try {
      if (cert !== null && key !== null) native.readCertificate(cert, key);
    } catch (error) {
      return /** @type {Error} */ (error).message;
    }
    this.#watcher?.noteLoad();
    const count = wanted ?? require('web/navigator').navigator.hardwareConcurrency;
    const { workers, failure } = await this.#install(Array.from({ length: count }, (_, slot) => slot));
    if (this.#isStopping || this.#options !== options) return void workers.forEach((worker) => worker.discard());
    if (failure !== undefined) return failure;
    const old = this.#current;
    this.#current = workers;
    await Promise.all(workers.map((worker) => worker.serve()));
    await Promise.all(old.map((worker) => worker.retire('SIGTERM')));
    const isSettled = () => load === this.#loadCount && this.#current.every((worker) => !worker.hasEnded);
    if (old.length > 0) this.ports.closeUnusedAfter(options.startTimeout + options.drainTimeout, isSettled);
    const where = `${workers[0].url} with ${count} worker${count > 1 ? 's' : ''}`;
    return log(1, old.length === 0 ? `Serving ${where}` : `Reloaded ${where}`);
  }

  /**
   * Drains and exits. Asked a second time, it does not wait.
   * @param {import('heddle/serve/agent').StopSignal} signal
   */
  async stop(signal) {
    if (this.#isStopping) return this.#running.forEach((worker) => worker.discard());
    this.#isStopping = true;
    const serving = this.#current;
    this.#current = [];
    for (const worker of this.#running) if (!worker.hasServed) worker.discard();
    await Promise.all(serving.map((worker) => worker.retire(signal)));
    this.ports.close();
    log(1, 'Draining');
    await Promise.all(Array.from(this.#running, (worker) => worker.exited));
    return exit(0);
  }
}

/** @param {string | undefined} text */
function parsePort(text) {
  if (!text) return null;
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  warn(`PORT must be a number from 0 to 65535, and is ${JSON.stringify(text)}`);
  return exit(2);
}

/** @param {Omit<Options, 'movesFirstListen'>} options */
function start(options) {
  const process = require('node/process');
  const port = options.port ?? parsePort(process.env.PORT);
  const supervisor = new Supervisor({ ...options, port, movesFirstListen: true });
  process.on('SIGHUP', () => supervisor.load());
  for (const signal of /** @type {const} */ (['SIGTERM', 'SIGINT'])) {
    process.on(signal, () => supervisor.stop(signal));
  }
  require('core/loop').hold();
  supervisor.load();
}

module.exports = { start };
