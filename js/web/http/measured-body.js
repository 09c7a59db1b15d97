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
/** How much of a kept event stream is read before the script asks, so that its end is seen when it comes. */
const KEPT_AHEAD_BYTES = 256 << 10;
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
  #aheadBytes = 0;
  #readsAhead = false;
  /** The read ahead that is under way. @type {Promise<void> | undefined} */
  #arrival;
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
      while (this.#aheadBytes < READ_AHEAD_BYTES && this.#head.socket === undefined) {
        const piece = await this.#pull(false);
        if (piece === null) break;
        this.#store(piece);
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

  /** @param {Uint8Array} piece */
  #store(piece) {
    this.#ahead.push(piece);
    this.#aheadBytes += piece.length;
  }

  #readAhead() {
    const isWanted = this.#readsAhead && this.#observer !== undefined && this.#aheadBytes < KEPT_AHEAD_BYTES;
    if (!isWanted || this.#isReading || this.#arrival !== undefined) return;
    this.#arrival = this.#pull(false)
      // A failure has been recorded, and the script's own read gets it.
      .catch(() => null)
      .then((piece) => {
        this.#arrival = undefined;
        if (piece === null) return;
        this.#store(piece);
        this.#readAhead();
      });
  }

  async read() {
    if (this.#ahead.size === 0 && this.#arrival !== undefined) await this.#arrival;
    if (this.#ahead.size === 0) return this.#pullForScript(false);
    const piece = this.#ahead.shift();
    this.#aheadBytes -= piece.length;
    this.#readAhead();
    return piece;
  }

  async readAll() {
    this.#readsAhead = false;
    if (this.#arrival !== undefined) await this.#arrival;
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
    if (this.#isEventStream) {
      this.#observer?.kept(() => this.#complete());
      this.#readsAhead = true;
      return this.#readAhead();
    }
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
