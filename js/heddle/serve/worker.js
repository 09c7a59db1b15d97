// One serving worker, as the supervisor sees it.

const { callsOver } = require('agents/calls');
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
 * @property {InstanceType<typeof import('heddle/serve/ports').Ports>} ports
 * @property {(asker: ServingWorker) => void} stopMovingListen the script has a use of its own for the chosen port
 * @property {(files: string[]) => void} onFiles
 * @property {(worker: ServingWorker, reason: string) => void} onLost it has ended or is being ended, unasked
 */

class ServingWorker {
  #options;
  #observer;
  #child;
  #calls;
  /** Why it can no longer serve. @type {string | undefined} */
  #endReason;
  /** @type {PromiseWithResolvers<void>} */
  #exited = Promise.withResolvers();
  #missedChecks = 0;
  /** @type {import('web/timers').Timeout | undefined} */
  #watchdog;
  #isRetiring = false;
  /** Where it serves. */
  url = '';
  hasServed = false;
  hasEnded = false;

  /** @param {string} name @param {import('heddle/serve/supervisor').Options} options @param {Observer} observer */
  constructor(name, options, observer) {
    this.name = name;
    this.#options = options;
    this.#observer = observer;
    const megabytes = options.maxMemory ?? undefined;
    this.#child = spawn(
      { kind: 'serveWorker', url: agent.url, name, data: options },
      {
        resourceLimits: { maxOldGenerationSizeMb: megabytes, maxArrayBufferSizeMb: megabytes },
        onExit: (code, reason) => {
          if (this.#isRetiring && code === 0) this.discard();
          this.#lose(reason === 'out of memory' ? 'ran out of memory' : `exited with ${code}`);
          this.#exited.resolve();
        },
      },
    );
    const { ports } = observer;
    this.#calls = callsOver(this.#child.endpoint, {
      openForFetch: (host, port) => ports.openForFetch(this, host, port),
      openForListen: (request) => ports.openForListen(this, request),
      release: (id) => ports.release(this, id),
      stopMovingListen: () => observer.stopMovingListen(this),
    });
  }

  /**
   * Resolves to nothing when the worker answers, or to the reason why it has ended.
   * @param {string} name of a function in heddle/serve/agent @param {unknown[]} args
   */
  async #ask(name, ...args) {
    try {
      /** @type {Status} */
      const { failure, files, url } = await this.#calls.call(name, args);
      this.#missedChecks = 0;
      this.url = url ?? this.url;
      if (files !== undefined) this.#observer.onFiles(files);
      if (failure !== undefined) this.#end(`could not start:\n${failure}`);
    } catch (error) {
      this.#lose(`failed: ${error}`);
    }
    return this.#endReason;
  }

  /** @param {string} reason completes "The worker ..." */
  #end(reason) {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.#endReason = reason;
    clearInterval(this.#watchdog);
    this.#child.terminate();
    this.#calls.end(() => new Error(reason));
    setTimeout(this.#exited.resolve, TERMINATION_MILLISECONDS);
  }

  /** @param {string} reason */
  #lose(reason) {
    const wasServing = !this.hasEnded && this.hasServed;
    this.#end(reason);
    if (wasServing) this.#observer.onLost(this, reason);
  }

  /** Resolves to the reason if it fails. @param {boolean} isFirstStart no version serves yet */
  async installed(isFirstStart) {
    const { startTimeout } = this.#options;
    const timer = setTimeout(() => this.#end(`did not start in ${startTimeout} s`), startTimeout * 1000);
    const failure = await this.#ask('install', isFirstStart);
    clearTimeout(timer);
    return failure;
  }

  /** Resolves once it accepts connections, or has been lost. */
  async serve() {
    const { spinLimit } = this.#options;
    const check = () => {
      if (this.#missedChecks === 0) this.#ask('ping');
      if (this.#missedChecks++ === CHECKS_PER_SPIN_LIMIT) this.#lose(`was blocked for over ${spinLimit} s`);
    };
    this.#watchdog = setInterval(check, (spinLimit * 1000) / CHECKS_PER_SPIN_LIMIT);
    this.hasServed = true;
    await this.#ask('serve');
  }

  /**
   * Resolves once it accepts no more connections. It ends when its requests have, or at the drain timeout.
   * @param {import('heddle/serve/agent').StopSignal} signal what its script is told
   */
  async retire(signal) {
    const { drainTimeout } = this.#options;
    this.#isRetiring = true;
    const timer = setTimeout(
      () => this.#lose(`still had work after draining for ${drainTimeout} s`),
      drainTimeout * 1000,
    );
    const stopped = this.#ask('stopAccepting');
    this.#ask('finish', signal).then(() => {
      clearTimeout(timer);
      this.discard();
    });
    await stopped;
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
