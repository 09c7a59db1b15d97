// Moves bytes between a socket and the native session, and hands the session's events to its Connection.

const { getAsyncContext, queueMicrotask, reportException, setAsyncContext } = require('core/loop');
const { Queue } = require('base/queue');
const { setImmediate } = require('node/timers');
const { Buffer } = require('node/buffer');

/** @typedef {import('node/internal/http2/connection').Connection} Connection */
/** @typedef {{ kind: number, id: number, first: number, second: number, content: any }} Event */

const native = binding('http2');

/** As in natives/net/src/http2/report.rs. */
const EVENT = { HEADERS: 0, PROMISE: 1, DATA: 2, END: 3, RESET: 4, CONTROL: 5, SENT: 6, FAILED: 7 };
const NOTHING = new Uint8Array(0);

class Link {
  /** @type {Queue<Event>} */
  #events = new Queue();
  #isDispatching = false;
  #isScheduled = false;
  #isClosed = false;
  #connection;
  #socket;
  /** Bytes that the socket has been given and has not finished with. */
  backlog = 0;
  /** Frames that the peer made us answer behind a backlog, and how many of those have left. */
  answers = 0;
  answersWritten = 0;

  /** @param {Connection} connection @param {Resource} handle */
  constructor(connection, handle) {
    this.#connection = connection;
    this.#socket = connection.socket;
    this.handle = handle;
  }

  /** Output waits for the end of the loop's turn, so that many frames share one write. */
  schedule() {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(Link.#flush, this);
  }

  /** @param {Link} link */
  static #flush(link) {
    if (!link.#isClosed) link.#connection.beforeFlush();
    link.#isScheduled = false;
    link.receive(NOTHING);
  }

  /** @param {number} type @param {number} id @param {Uint8Array} payload */
  sendFrame(type, id, payload) {
    native.sendFrame(this.handle, type, id, payload);
    this.schedule();
  }

  /** @param {Uint8Array} input */
  receive(input) {
    if (this.#isClosed) return;
    const { 0: numbers, 1: text, 2: bytes, 3: output } = native.exchange(this.handle, input);
    /** @type {Event[]} */
    const sent = [];
    for (let at = 0, textAt = 0, bytesAt = bytes?.byteOffset ?? 0; at < numbers.length; at += 4) {
      const kind = numbers[at];
      const first = numbers[at + 2];
      let content;
      if (kind <= EVENT.PROMISE) content = text.slice(textAt, (textAt += first));
      else if (kind === EVENT.DATA || kind === EVENT.CONTROL) {
        content = Buffer.from((bytes ?? NOTHING).buffer, bytesAt, first);
        bytesAt += first;
      }
      (kind === EVENT.SENT ? sent : this.#events).push({
        kind,
        id: numbers[at + 1],
        first,
        second: numbers[at + 3],
        content,
      });
    }
    if (output !== undefined) this.#write(output, sent);
    if (!this.#isDispatching) this.#dispatch();
  }

  /** Streams learn what was sent only when the socket has taken it. @param {Uint8Array} output @param {Event[]} sent */
  #write(output, sent) {
    if (this.#socket.destroyed || this.#socket.writableEnded) return;
    const { answers } = this;
    this.backlog += output.length;
    this.#socket.write(output, (/** @type {unknown} */ error) => {
      this.backlog -= output.length;
      this.answersWritten = answers;
      if (error) return;
      for (const event of sent) this.#events.push(event);
      if (!this.#isDispatching) this.#dispatch();
    });
  }

  #dispatch() {
    const context = getAsyncContext();
    const events = this.#events;
    this.#isDispatching = true;
    while (events.length > 0 && !this.#isClosed) {
      const event = /** @type {Event} */ (events.shift());
      try {
        setAsyncContext(this.#connection.context);
        this.#connection.handle(event);
      } catch (error) {
        reportException(error);
      }
      if (events.length > 0 && event.kind !== EVENT.DATA && event.kind !== EVENT.SENT) {
        // What listeners have deferred runs before the next frame can close their stream.
        setAsyncContext(context);
        return queueMicrotask(() => this.#dispatch());
      }
    }
    setAsyncContext(context);
    this.#isDispatching = false;
  }

  /** Calls `action` after the events that have arrived. @param {() => void} action */
  afterEvents(action) {
    if (this.#isDispatching && !this.#isClosed) setImmediate(action);
    else action();
  }

  /** Writes what is left, and frees the native session. */
  close() {
    const output = native.exchange(this.handle, NOTHING)[3];
    this.#isClosed = true;
    native.close(this.handle);
    if (output !== undefined) this.#write(output, []);
  }
}

module.exports = { EVENT, Link };
