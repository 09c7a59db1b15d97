// The body of a measured request that has yet to arrive or be decoded. The request ends when this does.

const { now } = require('core/agent');
const { Queue } = require('core/queue');
const { concatBytes } = require('web/blob/content');
const { discard } = require('web/http/wire');
const { clearTimeout, setTimeout } = require('web/timers');

const native = binding('net');

/** @typedef {import('web/fetch/body').BodyFeed} BodyFeed */

/** How much of an encoded body is decoded before the script gets its response. */
const READ_AHEAD_BYTES = 16 << 20;
/** After its iteration has ended, a download that the script has begun to read waits this long for each next read. */
const PATIENCE_MILLISECONDS = 1000;

/** @implements {BodyFeed} */
class MeasuredBody {
  #source;
  /** Until the request has ended. @type {import('web/http/session').RequestObserver | undefined} */
  #observer;
  #head;
  #isEventStream;
  /** Time in which nobody wanted the body moves this on, since that is not the server's. */
  #receivingSince = now();
  #idleSince = now();
  /** @type {Queue<Uint8Array>} */
  #ahead = new Queue();
  /** @type {{ reason: unknown } | undefined} */
  #failure;
  #isReading = false;
  #wasRead = false;
  /** Its iteration has ended, and waits for it. */
  #isAwaited = false;
  #isDraining = false;
  /** @type {import('web/timers').Timeout | undefined} */
  #idleTimer;

  /**
   * @param {BodyFeed} source
   * @param {import('web/http/session').RequestObserver} observer
   * @param {{ status: number, headers: string, timings: NetTimings, socket: Resource | undefined }} head
   *   without a socket, all of the body has arrived
   */
  constructor(source, observer, head) {
    this.#source = source;
    this.#observer = observer;
    this.#head = head;
    this.#isEventStream = /\ncontent-type:text\/event-stream/.test(head.headers);
  }

  /** Resolves when the script may have the response. A body that cannot be decoded fails even if nobody reads it. */
  async start() {
    try {
      for (let room = READ_AHEAD_BYTES; room > 0 && this.#head.socket === undefined;) {
        const piece = await this.#pull(false);
        if (piece === null) break;
        this.#ahead.push(piece);
        room -= piece.length;
      }
    } catch {
      // The script's own read gets the error.
    }
    this.#observer?.streaming(() => {
      this.#isAwaited = true;
      this.#watchForIdleness();
    });
  }

  /** @param {boolean} isAll */
  async #pull(isAll) {
    if (this.#failure !== undefined) throw this.#failure.reason;
    const source = /** @type {Required<BodyFeed>} */ (this.#source);
    this.#isReading = true;
    try {
      const piece = await (isAll ? source.readAll() : source.read());
      if (isAll || piece === null) this.#complete();
      return piece;
    } catch (error) {
      this.fail(error);
      throw error;
    } finally {
      this.#isReading = false;
      this.#idleSince = now();
      this.#watchForIdleness();
    }
  }

  /** @param {boolean} isAll */
  #pullForScript(isAll) {
    this.#wasRead = true;
    clearTimeout(this.#idleTimer);
    if (!this.#isDraining) return this.#pull(isAll);
    return Promise.reject(new TypeError('The body was discarded, because it was unread when its iteration ended'));
  }

  async read() {
    return this.#ahead.size > 0 ? this.#ahead.shift() : this.#pullForScript(false);
  }

  async readAll() {
    const pieces = [];
    while (this.#ahead.size > 0) pieces.push(this.#ahead.shift());
    const rest = /** @type {Uint8Array} */ (await this.#pullForScript(true));
    return pieces.length === 0 ? rest : concatBytes([...pieces, rest]);
  }

  #watchForIdleness() {
    if (!this.#isAwaited || this.#isReading || this.#observer === undefined) return;
    const delay = this.#wasRead && !this.#isEventStream ? PATIENCE_MILLISECONDS : 1;
    this.#idleTimer = setTimeout(() => this.#release(), delay);
  }

  /** Nobody is reading. An event stream stays open for later iterations, and any other body is read to its end. */
  async #release() {
    this.#isAwaited = false;
    if (this.#isEventStream) return this.#observer?.kept(() => this.#complete());
    this.#isDraining = true;
    this.#receivingSince += now() - this.#idleSince;
    try {
      while ((await this.#pull(false)) !== null);
    } catch {
      // It has been recorded.
    }
    return undefined;
  }

  #timings() {
    const { timings, socket } = this.#head;
    if (socket !== undefined) {
      const [sent, received] = native.takeByteCounts(socket);
      timings[5] += now() - this.#receivingSince;
      timings[6] += sent;
      timings[7] += received;
    }
    return timings;
  }

  #complete() {
    this.#observer?.completed(this.#head.status, this.#timings());
    this.#observer = undefined;
  }

  /** This read and all later ones fail with `reason`, and so does the request. @param {unknown} reason */
  fail(reason) {
    if (this.#observer === undefined) return;
    this.#observer.failed(this.#timings(), reason);
    this.#observer = undefined;
    this.cancel(reason);
  }

  /** The signal has been aborted, which is also the usual way to leave an event stream. @param {any} reason */
  abort(reason) {
    if (this.#isEventStream && reason?.name !== 'TimeoutError') this.cancel(reason);
    else this.fail(reason);
  }

  /** The script wants no more. @param {unknown} reason */
  cancel(reason) {
    this.#complete();
    this.#failure ??= { reason };
    discard(this.#source, reason);
  }
}

module.exports = { MeasuredBody };
