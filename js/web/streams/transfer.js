// Streams across agents: https://streams.spec.whatwg.org/#transferable-streams
//
// A transferred stream is piped into a Sender, whose chunks come out of a Receiver at the other end of a channel.
// The Sender may post while it has credit. The Receiver starts by granting one chunk for each read, as the standard
// does, and grants more at a time only while its reader keeps asking quickly: that saves a round trip for each chunk.

const { agent, now } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { hold, release } = require('core/loop');
const { createPort, endpointOf } = require('web/message-port');
const { ByteReadable } = require('web/streams/byte-readable');
const { pipeTo } = require('web/streams/pipe');
const { ignore, upon } = require('web/streams/promises');
const { ValueReadable } = require('web/streams/readable');
const { readableOf, wrapReadable } = require('web/streams/readable-stream');
const { LATER, Writable } = require('web/streams/writable');
const { writableOf, wrapWritable } = require('web/streams/writable-stream');

/** @typedef {import('web/message-port').MessagePort} MessagePort */

/**
 * Chunks are plain messages. A control message is a number (credit granted, or extra credit spent on the next chunk),
 * null (the end), or an error.
 * @typedef {number | null | { reason: unknown }} Control
 */

/** A chunk costs one credit, and one more for each of these. */
const BYTES_PER_CREDIT = 2048;
const LARGEST_WINDOW = 512;
/** The window doubles while it is used up in less than this, and halves otherwise. */
const QUICK_MILLISECONDS = 4;
/** Below this, copying a buffer is cheaper than moving it. */
const SMALLEST_MOVED = 16384;

/** @param {unknown} chunk */
function bytesIn(chunk) {
  if (typeof chunk === 'string') return chunk.length;
  if (ArrayBuffer.isView(chunk)) return chunk.buffer.byteLength;
  return chunk instanceof ArrayBuffer ? chunk.byteLength : 0;
}

/** What both ends of the channel do. */
class Link {
  endpoint;
  #isHeld = false;

  /** @param {Endpoint} endpoint @param {(reason: unknown) => void} fail errors the stream at this end */
  constructor(endpoint, fail) {
    this.endpoint = endpoint;
    this.fail = (/** @type {unknown} */ reason) => {
      this.disconnect();
      fail(reason);
    };
    endpoint.target = undefined;
    endpoint.onEnd = () => this.fail(domException('The other end of the transferred stream is gone', 'AbortError'));
    endpoint.onMessageError = () => {
      const error = domException('A chunk of the transferred stream could not be deserialized', 'DataCloneError');
      this.sendError(error);
      this.fail(error);
    };
    endpoint.listen();
  }

  /** A node:worker_threads thread must not end while it waits for the other side. @param {boolean} isWaiting */
  setWaiting(isWaiting) {
    if (isWaiting === this.#isHeld || agent.kind !== 'thread') return;
    this.#isHeld = isWaiting;
    if (isWaiting) hold();
    else release();
  }

  /** If the reason cannot be cloned, sends that error instead, and throws it. @param {unknown} reason */
  sendError(reason) {
    if (this.endpoint.isClosed) return;
    try {
      this.endpoint.control({ reason });
    } catch (error) {
      this.endpoint.control({ reason: error });
      throw error;
    } finally {
      this.disconnect();
    }
  }

  disconnect() {
    this.setWaiting(false);
    this.endpoint.close();
  }
}

/** @param {string} message @param {string} name */
const domException = (message, name) => new (require('base/dom-exception').DOMException)(message, name);

class Sender {
  stream = new Writable(1);
  #link;
  #ownsChunks;
  #credit = 0;
  /** The chunk that waits for credit. @type {{ chunk: unknown } | undefined} */
  #waiting;

  /** @param {Endpoint} endpoint @param {boolean} ownsChunks whether nobody else can reach their buffers */
  constructor(endpoint, ownsChunks) {
    this.#ownsChunks = ownsChunks;
    const link = (this.#link = new Link(endpoint, (reason) => {
      this.stream.error(reason);
      if (this.#waiting) this.stream.writeFailed(reason);
      this.#waiting = undefined;
    }));
    endpoint.onControl = (/** @type {NonNullable<Control>} */ control) => {
      if (typeof control === 'number') this.#addCredit(control);
      else link.fail(control.reason);
    };
    const close = () => {
      endpoint.control(null);
      link.disconnect();
    };
    this.stream.open({ receiver: this, write: this.#write, close, abort: (reason) => link.sendError(reason) });
  }

  /** @param {unknown} chunk */
  #write(chunk) {
    if (this.#credit > 0) return this.#send(chunk);
    this.#waiting = { chunk };
    this.#link.setWaiting(true);
    return LATER;
  }

  /** @param {number} credit */
  #addCredit(credit) {
    this.#credit += credit;
    if (this.#waiting === undefined || this.#credit <= 0) return;
    const { chunk } = this.#waiting;
    this.#waiting = undefined;
    this.#link.setWaiting(false);
    try {
      this.#send(chunk);
    } catch (error) {
      this.stream.writeFailed(error);
      return;
    }
    this.stream.written();
  }

  /** @param {any} chunk */
  #send(chunk) {
    const { endpoint } = this.#link;
    try {
      const bytes = bytesIn(chunk);
      const extra = Math.floor(bytes / BYTES_PER_CREDIT) || 0;
      if (extra > 0) endpoint.control(extra);
      this.#credit -= 1 + extra;
      const ownsBuffer = this.#ownsChunks && chunk.length === bytes && chunk.buffer instanceof ArrayBuffer;
      endpoint.post(chunk, ownsBuffer && bytes >= SMALLEST_MOVED ? [chunk.buffer] : undefined);
    } catch (error) {
      this.#link.sendError(error);
      throw error;
    }
  }
}

class Receiver {
  stream = new ValueReadable(0);
  #link;
  /** How much credit the Sender may have. */
  #window = 1;
  #granted = 0;
  #spent = 0;
  #grantedAt = 0;

  /** @param {Endpoint} endpoint */
  constructor(endpoint) {
    const { stream } = this;
    const link = (this.#link = new Link(endpoint, (reason) => stream.errorAfterQueue(reason)));
    endpoint.onMessage = (chunk) => {
      this.#spent++;
      link.setWaiting(false);
      stream.enqueue(chunk);
    };
    endpoint.onControl = (/** @type {Control} */ control) => {
      if (typeof control === 'number') {
        this.#spent += control;
      } else if (control === null) {
        link.disconnect();
        stream.close();
      } else {
        link.fail(control.reason);
      }
    };
    stream.open(this, undefined, this.#pull, (/** @type {unknown} */ reason) => link.sendError(reason));
  }

  #pull() {
    this.#link.setWaiting(true);
    const outstanding = this.#granted - this.#spent;
    if (outstanding > this.#window / 2) return;
    const time = now();
    const wanted = time - this.#grantedAt < QUICK_MILLISECONDS ? this.#window * 2 : this.#window >> 1;
    this.#grantedAt = time;
    // Never far ahead of a reader that has taken little.
    this.#window = Math.max(1, Math.min(wanted, LARGEST_WINDOW, Math.floor(this.#spent / 8)));
    if (this.#window <= outstanding) return;
    this.#granted += this.#window - outstanding;
    this.#link.endpoint.control(this.#window - outstanding);
  }
}

/** An earlier item of the same transfer list may have locked it. @param {{ lock: unknown } | undefined} stream */
function refuseLocked(stream) {
  if (stream?.lock) throw domException('A locked stream cannot be transferred', 'DataCloneError');
}

/** @param {unknown} stream a ReadableStream @returns {MessagePort} */
function sendReadable(stream) {
  const source = /** @type {import('web/streams/readable').Readable} */ (readableOf(stream));
  refuseLocked(source);
  const [near, far] = Endpoint.pair();
  const port = createPort(far);
  upon(pipeTo(source, wrapWritable(new Sender(near, source instanceof ByteReadable).stream)), undefined, ignore);
  return port;
}

/** @param {unknown} stream a WritableStream @returns {MessagePort} */
function sendWritable(stream) {
  refuseLocked(writableOf(stream));
  const [near, far] = Endpoint.pair();
  const port = createPort(far);
  upon(pipeTo(new Receiver(near).stream, stream), undefined, ignore);
  return port;
}

/** The port itself is never seen again, so its channel must outlive it. @param {MessagePort} port */
function adopt(port) {
  const endpoint = endpointOf(port);
  adopted.set(endpoint, port);
  return endpoint;
}

/** A port closes its channel when it is collected. @type {WeakMap<Endpoint, MessagePort>} */
const adopted = new WeakMap();

/** @param {MessagePort} port */
const receiveReadable = (port) => wrapReadable(new Receiver(adopt(port)).stream);

/** @param {MessagePort} port */
const receiveWritable = (port) => wrapWritable(new Sender(adopt(port), false).stream);

module.exports = { sendReadable, sendWritable, receiveReadable, receiveWritable };
