// Measures one request for a load test. Its bytes are counted with those of its socket.

const { now } = require('core/agent');

/** @typedef {import('web/http/session').SessionHooks} SessionHooks */

class Meter {
  isNodeClient = true;
  #began = now();
  #opened = 0;
  #sent = 0;
  #answered = 0;
  #status = 0;
  /** @type {import('web/http/session').RequestObserver | undefined} */
  #observer;
  #stream;

  /** @param {SessionHooks} hooks @param {string} method @param {string} url @param {any} stream */
  constructor(hooks, method, url, stream) {
    this.#stream = stream;
    this.#observer = hooks.observeRequest(method, url, this);
  }

  /** @param {unknown} reason */
  abort(reason) {
    this.finish(reason);
    this.#stream.destroy(reason);
  }

  onOpen() {
    this.#opened = now();
  }

  onSent() {
    if (this.#answered === 0) this.#sent = now();
  }

  /** @param {number} status */
  onResponse(status) {
    this.#status = status;
    this.#answered = now();
    // The rest arrives only as the script reads it, so the iteration must not wait for a body that nobody reads.
    this.#observer?.streaming(() => {
      if (this.#observer === undefined) return;
      if (this.#stream.readableFlowing === null) this.abandon();
      else this.#observer.kept(() => this.abandon());
    });
  }

  abandon() {
    this.finish(undefined);
    this.#stream.destroy();
  }

  /** @param {unknown} error undefined if the response has ended */
  finish(error) {
    const observer = this.#observer;
    if (observer === undefined) return;
    this.#observer = undefined;
    const ended = now();
    const opened = this.#opened || ended;
    const sent = this.#sent || opened;
    const answered = this.#answered || ended;
    /** @type {NetTimings} */
    const timings = [opened - this.#began, 0, 0, sent - opened, answered - sent, ended - answered, 0, 0];
    if (error === undefined) observer.completed(this.#status, timings);
    else observer.failed(timings, error);
  }
}

module.exports = { Meter };
