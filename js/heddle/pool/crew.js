// A pool's workers: it starts them, reads their answers, and replaces one that ends.

const { outOfMemoryError, spawn } = require('agents/spawn');
const { setTimeout } = require('web/timers');
const { nodeError } = require('base/errors');

/** How long a task that was aborted has to end by itself, before its worker is replaced. */
const GRACE_MILLISECONDS = 100;

const native = binding('pool');

/** @param {import('agents/errors').Packed} packed */
const unpack = (packed) => require('agents/errors').unpackError(packed);

/**
 * @typedef {object} Listener
 * @property {(id: number) => void} onStart of a task that has a timeout
 * @property {(id: number, isOk: boolean, outcome: unknown) => void} onSettle
 * @property {(error: unknown) => void} onBroken no worker can run the module
 */

class Crew {
  /** By seat. @type {{ child: ReturnType<typeof spawn>, ended: Promise<unknown> }[]} */
  #workers = [];
  #isDismissed = false;
  #options;
  #listener;
  #number;

  /** @param {{ url: string, size: number, name: string, resourceLimits?: import('agents/spawn').ResourceLimits }} options @param {Listener} listener */
  constructor(options, listener) {
    this.#options = options;
    this.#listener = listener;
    const [queue, number] = native.create(options.size);
    this.queue = queue;
    this.#number = number;
    try {
      for (let seat = 0; seat < options.size; seat++) this.#hire(seat);
    } catch (error) {
      this.dismiss();
      throw error;
    }
  }

  get isDismissed() {
    return this.#isDismissed;
  }

  /** @param {number} seat */
  #hire(seat) {
    const { url, name, resourceLimits } = this.#options;
    const listener = this.#listener;
    const { promise: ended, resolve } = Promise.withResolvers();
    let isReady = false;
    /** The task whose outcome comes next. */
    let answered = 0;

    const child = spawn(
      {
        kind: 'pool',
        url,
        name: `${name} ${seat}`,
        bootstrap: 'heddle/pool/inside',
        data: { pool: this.#number, seat },
      },
      {
        tie: 'thread',
        resourceLimits,
        onExit: (code, reason) => {
          resolve(undefined);
          if (this.#isDismissed) return;
          const error =
            reason === 'out of memory'
              ? outOfMemoryError("The pool's worker")
              : nodeError(Error, 'ERR_WORKER_EXITED', `The pool's worker exited with code ${code}`);
          if (isReady) this.#replace(seat, error);
          else listener.onBroken(error);
        },
      },
    );
    child.endpoint.onMessage = (result) => listener.onSettle(answered, true, result);
    child.endpoint.onMessageError = (error) => listener.onSettle(answered, false, error);
    child.endpoint.onControl = (news) => {
      if (typeof news === 'number') answered = news;
      else if ('error' in news) listener.onSettle(answered, false, unpack(news.error));
      else if ('started' in news) listener.onStart(news.started);
      else if ('isReady' in news) isReady = true;
      else if ('broken' in news) listener.onBroken(unpack(news.broken));
      else require('base/uncaught').reportFromWorker(undefined, news);
    };
    this.#workers[seat] = { child, ended };
  }

  /** @param {number} seat @param {Error} error for the task that the worker ended in */
  #replace(seat, error) {
    const id = native.vacate(this.queue, seat);
    if (id !== undefined) this.#listener.onSettle(id, false, error);
    try {
      this.#hire(seat);
    } catch (cause) {
      this.#listener.onBroken(cause);
    }
  }

  /** Keeps a task from running or, if it runs already, tells it to stop. @param {number} id @param {Resource} ticket */
  cancel(id, ticket) {
    const seat = native.claim(ticket) ? undefined : native.abort(this.queue, id);
    if (seat === undefined) return;
    const { child } = this.#workers[seat];
    child.endpoint.control('abort');
    setTimeout(() => native.condemn(this.queue, seat, id) && child.terminate(), GRACE_MILLISECONDS).unref();
  }

  /** Terminates them all, and settles once they have ended. */
  dismiss() {
    this.#isDismissed = true;
    for (const { child } of this.#workers) child.terminate();
    return Promise.all(this.#workers.map(({ ended }) => ended));
  }
}

module.exports = { Crew };
