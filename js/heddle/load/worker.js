// One worker of a load test, as the coordinator sees it.

const { callsOver } = require('agents/calls');
const { effectiveLimits, spawn } = require('agents/spawn');
const { agent } = require('core/agent');
const { countError } = require('heddle/load/errors');

/** @typedef {import('heddle/load/agent').Commands} Commands */

/**
 * @typedef {object} Listener
 * @property {(ending: RunEnding, reason: string) => void} stop
 * @property {(reason: string) => void} fail
 * @property {(message: string, text: string) => void} showError
 * @property {(worker: number, share: number, due: number) => void} passArrival
 */

/** Left alone, it would keep growing for minutes, in every worker, and its collections would pause for longer. */
const YOUNG_GENERATION_MIB = 6;

class LoadWorker {
  #child;
  #listener;
  #calls;
  #isStopping = false;
  #isTerminated = false;
  hasExited = false;
  /** Whether it has heard the order to stop. */
  hasYielded = false;
  /** @type {PromiseWithResolvers<void>} */
  #exit = Promise.withResolvers();
  /** Settles once all its samples have been counted. */
  exited = this.#exit.promise;

  /** @param {string} name @param {boolean} isLive @param {Listener} listener */
  constructor(name, isLive, listener) {
    this.#listener = listener;
    const young = Math.min(YOUNG_GENERATION_MIB, effectiveLimits().maxYoungGenerationSizeMb ?? Infinity);
    this.#child = spawn(
      { kind: 'loadWorker', url: agent.url, name, data: { isLive } },
      {
        resourceLimits: { maxYoungGenerationSizeMb: young },
        onExit: (code, reason) => {
          const what = reason === 'out of memory' ? 'ran out of memory' : `exited with ${code}`;
          if (!this.#isStopping) listener.stop('script-failure', `worker "${name}" ${what}`);
          else if (code !== 0 && !this.#isTerminated)
            listener.stop('script-failure', `the script set the exit code ${code} in worker "${name}"`);
          this.hasExited = true;
          this.#exit.resolve();
        },
      },
    );
    this.#calls = callsOver(
      this.#child.endpoint,
      {
        abort: (reason) => listener.stop('abort', reason),
        fail: (reason) => listener.fail(reason),
        yielded: () => void (this.hasYielded = true),
        passArrival: (worker, share, due) => listener.passArrival(worker, share, due),
        showError: (report) => this.#show(report),
      },
      ({ uncaught }) => countError(this.#show(uncaught), false),
    );
  }

  /** Returns the error in one line. @param {{ message: string, text: string }} report */
  #show({ message, text }) {
    const summary = message.replace(/^Uncaught (\(in promise\) )?/, '').split('\n', 1)[0];
    this.#listener.showError(summary, text);
    return summary;
  }

  /**
   * If the command fails, the listener is told to stop, and the promise never settles.
   * @template {keyof Commands} Command
   * @param {Command} command @param {string} activity the command in words
   * @param {Parameters<Commands[Command]>[0]} [argument]
   * @returns {Promise<Awaited<ReturnType<Commands[Command]>>>}
   */
  ask(command, activity, argument) {
    return this.#calls.call(command, [argument]).catch((failure) => {
      // The worker describes what its script throws. An error is about the call itself.
      const report = failure instanceof Error ? require('base/error-report').describeError(failure) : failure;
      this.#listener.stop('script-failure', `${activity} failed: ${this.#show(report)}`);
      return new Promise(() => {});
    });
  }

  /** Another worker has claimed one of its idle users. @param {number} share @param {number} due in Unix time */
  passArrival(share, due) {
    this.#calls.tell('arrival', [share, due]);
  }

  /** Has it record its open requests and sockets, and exit. A script that never yields keeps it from that. */
  stop() {
    this.#isStopping = true;
    this.#calls.tell('stop');
    return this.exited;
  }

  terminate() {
    this.#isTerminated = true;
    this.#child.terminate();
    return this.exited;
  }
}

module.exports = { LoadWorker };
