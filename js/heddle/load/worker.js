// One worker of a load test, as the conductor sees it.

const { effectiveLimits, spawn } = require('agents/spawn');
const { agent } = require('core/agent');

/** @typedef {import('heddle/load/agent').Orders} Orders */

/**
 * @typedef {object} Listener
 * @property {(ending: RunEnding, reason: string) => void} stop
 * @property {(message: string, text: string) => void} showError
 * @property {(message: string) => void} countError
 */

/** Left alone, it would keep growing for minutes, in every worker, and its collections would pause for longer. */
const YOUNG_GENERATION_MIB = 6;

class LoadWorker {
  #child;
  #listener;
  /** @type {((result: any) => void) | undefined} */
  #answer;
  #activity = '';
  #isDismissed = false;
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
          if (!this.#isDismissed) listener.stop('script-failure', `worker "${name}" ${what}`);
          this.hasExited = true;
          this.#exit.resolve();
        },
      },
    );
    this.#child.endpoint.onControl = (news) => this.#hear(news);
  }

  /** @param {any} news */
  #hear(news) {
    const listener = this.#listener;
    if ('result' in news) return this.#answer?.(news.result);
    if ('abort' in news) return listener.stop('abort', news.abort);
    const { message, text } = news.shown ?? news.uncaught ?? news.failure;
    const summary = message.replace(/^Uncaught (\(in promise\) )?/, '').split('\n', 1)[0];
    if ('uncaught' in news) listener.countError(summary);
    listener.showError(summary, text);
    if ('failure' in news) listener.stop('script-failure', `${this.#activity} failed: ${summary}`);
    return undefined;
  }

  /**
   * If the order fails, the listener is told to stop, and the promise never settles.
   * @template {keyof Orders} Order
   * @param {Order} order @param {string} activity the order in words @param {Parameters<Orders[Order]>[0]} [argument]
   * @returns {Promise<Awaited<ReturnType<Orders[Order]>>>}
   */
  ask(order, activity, argument) {
    this.#activity = activity;
    this.#child.endpoint.control({ order, argument });
    return new Promise((resolve) => (this.#answer = resolve));
  }

  dismiss() {
    this.#isDismissed = true;
    this.#child.terminate();
    return this.exited;
  }
}

module.exports = { LoadWorker };
