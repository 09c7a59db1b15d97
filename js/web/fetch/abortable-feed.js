// Ties a body that is still arriving to the signal of its fetch, whatever produces it and whoever reads it.

const { onAbort } = require('web/abort');

/** @typedef {import('web/fetch/body').BodyFeed} BodyFeed */
/** @typedef {import('web/abort').AbortSignal} AbortSignal */

/** A long-lived signal must keep nothing of a body that was dropped unread. @type {FinalizationRegistry<() => void>} */
const dropped = new FinalizationRegistry((stopListening) => stopListening());

/** @param {WeakRef<AbortableFeed>} feed @param {AbortSignal} signal */
const listen = (feed, signal) => onAbort(signal, () => feed.deref()?.abort(signal.reason));

/** @implements {BodyFeed} */
class AbortableFeed {
  #source;
  #signal;
  #stopListening;
  /** @type {((reason: unknown) => void) | undefined} */
  #rejectRead;

  /** @param {BodyFeed} source @param {AbortSignal} signal */
  constructor(source, signal) {
    this.#source = source;
    this.#signal = signal;
    this.#stopListening = listen(new WeakRef(this), signal);
    dropped.register(this, this.#stopListening, this);
    const { readAll } = source;
    /** @type {BodyFeed['readAll']} */
    this.readAll = readAll && (() => this.#forward(() => readAll.call(source), true));
  }

  read() {
    return this.#forward(() => this.#source.read(), false);
  }

  /** @template T @param {() => Promise<T>} read @param {boolean} isLast @returns {Promise<T>} */
  #forward(read, isLast) {
    return new Promise((resolve, reject) => {
      if (this.#signal.aborted) throw this.#signal.reason;
      this.#rejectRead = reject;
      read().then(
        (bytes) => {
          if (isLast || bytes === null) this.#end();
          resolve(bytes);
        },
        (error) => {
          this.#end();
          reject(error);
        },
      );
    });
  }

  /** @param {unknown} reason */
  cancel(reason) {
    this.#end();
    return this.#source.cancel(reason);
  }

  /** @param {unknown} reason */
  abort(reason) {
    this.#rejectRead?.(reason);
    Promise.try(() => this.cancel(reason)).catch(() => {});
  }

  #end() {
    this.#stopListening();
    dropped.unregister(this);
  }
}

module.exports = { AbortableFeed };
