// Ties a body that is still arriving to the signal of its fetch, whatever produces it and whoever reads it.

const { onAbort } = require('web/abort');

/** @typedef {import('web/fetch/body').BodyFeed} BodyFeed */
/** @typedef {import('web/abort').AbortSignal} AbortSignal */

/** A long-lived signal must keep nothing of a body that was dropped unread. @type {FinalizationRegistry<() => void>} */
const dropped = new FinalizationRegistry((stopListening) => stopListening());

/** Apart, so that the listener shares no scope with the function. @param {AbortSignal} signal @param {WeakRef<() => void>} action */
const listen = (signal, action) => onAbort(signal, () => action.deref()?.());

/**
 * As `onAbort`, but only for as long as the function that it returns is reachable.
 * @param {AbortSignal} signal @param {() => void} action
 */
function onAbortWeakly(signal, action) {
  const stopListening = listen(signal, new WeakRef(action));
  dropped.register(action, stopListening, action);
  return () => {
    dropped.unregister(action);
    stopListening();
  };
}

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
    this.#stopListening = onAbortWeakly(signal, () => this.#abort(signal.reason));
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
          if (isLast || bytes === null) this.#stopListening();
          resolve(bytes);
        },
        (error) => {
          this.#stopListening();
          reject(error);
        },
      );
    });
  }

  /** @param {unknown} reason */
  cancel(reason) {
    this.#stopListening();
    return this.#source.cancel(reason);
  }

  /** @param {unknown} reason */
  #abort(reason) {
    this.#rejectRead?.(reason);
    Promise.try(() => this.cancel(reason)).catch(() => {});
  }
}

module.exports = { AbortableFeed, onAbortWeakly };
