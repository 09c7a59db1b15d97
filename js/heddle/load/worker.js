// One worker of a load test, as the coordinator sees it.

const { effectiveLimits, spawn } = require('agents/spawn');
const { agent } = require('core/agent');
const { countError } = require('heddle/load/errors');

/** @typedef {import('heddle/load/agent').Commands} Commands */

/**
 * @typedef {object} Listener
 * @property {(ending: RunEnding, reason: string) => void} stop
 * @property {(message: string, text: string) => void} showError
 * @property {(slot: number, due: number) => void} passArrival
 */

/** Left alone, it would keep growing for minutes, in every worker, and its collections would pause for longer. */
const YOUNG_GENERATION_MIB = 6;

class LoadWorker {
  #child;
  #listener;
  /** @type {((result: any) => void) | undefined} */
  #answer;
  #activity = '';
  #isStopping = false;
  hasExited = false;
  /** @type {PromiseWithResolvers<void>} */
  #exit = Promise.withResolvers();
  /** Settles once all its samples have been counted. */
  exited = this.#exit.promise;

  /** @param {string} name @param {boolean} isLive @param {Listener} listener */
  constructor(name, isLive, listener) {
    this.#listener = listener;
    const young = Math.min(YOUNG_GENERATION_MIB, effectiveLimits().maxYoungGenerationSizeMb ?? Infinity);
    const record = { url: agent.url, name, bootstrap: 'heddle/load/agent', data: { isLive } };
    this.#child = spawn(
      { kind: 'dedicated', ...record },
      {
        resourceLimits: { maxYoungGenerationSizeMb: young },
        onExit: (code, reason) => {
          const what = reason === 'out of memory' ? 'ran out of memory' : `exited with ${code}`;
          if (!this.#isStopping) listener.stop('script-failure', `worker "${name}" ${what}`);
          this.hasExited = true;
          this.#exit.resolve();
        },
      },
    );
    this.#child.endpoint.onControl = (message) => this.#onMessage(message);
  }

  /** @param {any} message */
  #onMessage(message) {
    const listener = this.#listener;
    if ('result' in message) return this.#answer?.(message.result);
    if ('abort' in message) return listener.stop('abort', message.abort);
    if ('arrival' in message) return listener.passArrival(message.arrival.slot, message.arrival.due);
    const { message: line, text } = message.shown ?? message.uncaught ?? message.failure;
    const summary = line.replace(/^Uncaught (\(in promise\) )?/, '').split('\n', 1)[0];
    if ('uncaught' in message) countError(summary, false);
    listener.showError(summary, text);
    if ('failure' in message) listener.stop('script-failure', `${this.#activity} failed: ${summary}`);
    return undefined;
  }

  /**
   * If the command fails, the listener is told to stop, and the promise never settles.
   * @template {keyof Commands} Command
   * @param {Command} command @param {string} activity the command in words
   * @param {Parameters<Commands[Command]>[0]} [argument]
   * @returns {Promise<Awaited<ReturnType<Commands[Command]>>>}
   */
  ask(command, activity, argument) {
    this.#activity = activity;
    this.#child.endpoint.control({ command, argument });
    return new Promise((resolve) => (this.#answer = resolve));
  }

  /** Another worker has claimed one of its idle users. @param {number} due in Unix time */
  passArrival(due) {
    this.#child.endpoint.control({ command: 'arrival', argument: due });
  }

  /** Has it record its open requests and sockets, and exit. A script that never yields keeps it from that. */
  stop() {
    this.#isStopping = true;
    this.#child.endpoint.control({ command: 'stop' });
    return this.exited;
  }

  terminate() {
    this.#child.terminate();
    return this.exited;
  }
}

module.exports = { LoadWorker };
