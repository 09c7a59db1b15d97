// One serving worker, as the supervisor sees it.

const { spawn } = require('agents/spawn');
const { agent } = require('core/agent');
const { clearInterval, clearTimeout, setInterval, setTimeout } = require('web/timers');

/** @typedef {import('heddle/serve/agent').Status} Status */

/** A worker is taken to be blocked once it has let this many checks pass without answering. */
const CHECKS_PER_SPIN_LIMIT = 4;
/** How long a terminated worker gets to refuse its requests. One in a blocking system call cannot. */
const TERMINATION_MILLISECONDS = 1000;

/**
 * @typedef {object} Observer
 * @property {(text: string) => void} onError an uncaught error, which the worker survives
 * @property {(files: string[]) => void} onFiles
 * @property {(worker: ServingWorker, reason: string) => void} onLost it has ended or is being ended, unasked
 */

class ServingWorker {
  #options;
  #observer;
  #child;
  /** @type {Map<Status['type'], () => void>} */
  #awaited = new Map();
  /** Why it can no longer serve. @type {PromiseWithResolvers<string>} */
  #ended = Promise.withResolvers();
  /** @type {PromiseWithResolvers<void>} */
  #exited = Promise.withResolvers();
  #missedChecks = 0;
  /** @type {import('web/timers').Timeout | undefined} */
  #watchdog;
  hasServed = false;
  hasEnded = false;

  /** @param {string} name @param {import('heddle/serve/supervisor').Options} options @param {Observer} observer */
  constructor(name, options, observer) {
    this.name = name;
    this.#options = options;
    this.#observer = observer;
    const megabytes = options.maxMemory ?? undefined;
    this.#child = spawn(
      { kind: 'service', url: agent.url, name, bootstrap: 'heddle/serve/agent', data: options },
      {
        resourceLimits: { maxOldGenerationSizeMb: megabytes, maxArrayBufferSizeMb: megabytes },
        onExit: (code, reason) => {
          this.#lose(reason === 'out of memory' ? 'ran out of memory' : `exited with ${code}`);
          this.#exited.resolve();
        },
      },
    );
    this.#child.endpoint.onControl = (status) =>
      'uncaught' in status ? observer.onError(status.uncaught.text) : this.#onStatus(status);
  }

  /** @param {Status} status */
  #onStatus({ type, reason, files }) {
    this.#missedChecks = 0;
    if (files !== undefined) this.#observer.onFiles(files);
    if (type === 'failed') this.#end(`could not start:\n${reason}`);
    this.#awaited.get(type)?.();
  }

  /** Resolves to nothing when the status comes, or to the reason why it never will. @param {Status['type']} type */
  #until(type) {
    /** @type {Promise<undefined>} */
    const reported = new Promise((resolve) => this.#awaited.set(type, () => resolve(undefined)));
    return Promise.race([reported, this.#ended.promise]);
  }

  /** @param {import('heddle/serve/agent').Command} command */
  #command(command) {
    if (!this.hasEnded) this.#child.endpoint.control(command);
  }

  /** @param {string} reason completes "The worker ..." */
  #end(reason) {
    if (this.hasEnded) return;
    this.hasEnded = true;
    clearInterval(this.#watchdog);
    this.#child.terminate();
    this.#ended.resolve(reason);
    setTimeout(this.#exited.resolve, TERMINATION_MILLISECONDS);
  }

  /** @param {string} reason */
  #lose(reason) {
    const wasServing = !this.hasEnded && this.hasServed;
    this.#end(reason);
    if (wasServing) this.#observer.onLost(this, reason);
  }

  /** Resolves to the reason if it fails. Call it in the task that made the worker. */
  async installed() {
    const { startTimeout } = this.#options;
    const timer = setTimeout(() => this.#end(`did not start in ${startTimeout} s`), startTimeout * 1000);
    const failure = await this.#until('installed');
    clearTimeout(timer);
    return failure;
  }

  /** Resolves once it accepts connections, or has been lost. */
  async serve() {
    const { spinLimit } = this.#options;
    const check = () => {
      if (this.#missedChecks === 0) this.#command('ping');
      if (this.#missedChecks++ === CHECKS_PER_SPIN_LIMIT) this.#lose(`was blocked for over ${spinLimit} s`);
    };
    this.#watchdog = setInterval(check, (spinLimit * 1000) / CHECKS_PER_SPIN_LIMIT);
    this.hasServed = true;
    this.#command('serve');
    await this.#until('serving');
  }

  /**
   * Resolves once it accepts no more connections. It ends when its requests have, or at the drain timeout.
   * @param {import('heddle/serve/agent').StopSignal} signal what its script is told
   */
  async retire(signal) {
    const { drainTimeout } = this.#options;
    const timer = setTimeout(
      () => this.#lose(`still had work after draining for ${drainTimeout} s`),
      drainTimeout * 1000,
    );
    this.#until('drained').then(() => {
      clearTimeout(timer);
      this.discard();
    });
    this.#command(signal);
    await this.#until('draining');
  }

  discard() {
    this.#end('was not needed');
  }

  /** Resolves when it has closed its connections. */
  get exited() {
    return this.#exited.promise;
  }
}

module.exports = { ServingWorker };
