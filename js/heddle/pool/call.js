// The batch of one task, which settles a promise.

class Call {
  /** @type {(() => void) | undefined} */
  stopWatching;

  /**
   * @param {number} id @param {number | undefined} timeout @param {Resource | undefined} settings
   * @param {(result: unknown) => void} resolve @param {(error: unknown) => void} reject
   */
  constructor(id, timeout, settings, resolve, reject) {
    this.id = id;
    this.timeout = timeout;
    this.settings = settings;
    this.resolve = resolve;
    this.reject = reject;
  }

  /** @param {number} _index @param {boolean} isOk @param {unknown} outcome */
  answer(_index, isOk, outcome) {
    this.stopWatching?.();
    (isOk ? this.resolve : this.reject)(outcome);
    return true;
  }

  /** @param {unknown} error */
  fail(error) {
    this.answer(0, false, error);
  }
}

module.exports = { Call };
