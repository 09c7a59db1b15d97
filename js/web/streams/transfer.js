// Streams across agents: https://streams.spec.whatwg.org/#transferable-streams
//
// A transferred stream is piped into a Sender, whose chunks come out of a Receiver at the other end of a channel.
// The Sender may post while it has credit. The Receiver starts by granting one chunk for each read, as the standard
// does, and grants more at a time only while its reader keeps asking quickly: that saves a round trip for each chunk.

const { now } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { createPort } = require('web/message-port');
const { ByteReadable } = require('web/streams/byte-readable');
const { pipeTo } = require('web/streams/pipe');
const { ignore, upon } = require('web/streams/promises');
const { ValueReadable } = require('web/streams/readable');
const { readableOf, wrapReadable } = require('web/streams/readable-stream');
const { ChannelEnd, domException } = require('web/streams/transfer-channel');
const { LATER, Writable } = require('web/streams/writable');
const { writableOf, wrapWritable } = require('web/streams/writable-stream');

/** @typedef {import('web/message-port').MessagePort} MessagePort */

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

class Sender {
  stream = new Writable(1);
  #channel;
  #ownsChunks;
  #credit = 0;
  /** The chunk that waits for credit. @type {{ chunk: unknown } | undefined} */
  #waiting;

  /** @param {Endpoint | MessagePort} end @param {boolean} ownsChunks whether nobody else can reach their buffers */
  constructor(end, ownsChunks) {
    this.#ownsChunks = ownsChunks;
    const channel = (this.#channel = new ChannelEnd(end, this));
    channel.listen(this);
    const close = () => {
      channel.endpoint.control(null);
      channel.disconnect();
    };
    this.stream.onEndAwaited = () => {
      channel.pin(this);
      // A pipe means to finish the stream. A plain writer may keep it open for ever, so nobody waits for that.
      channel.announce();
    };
    this.stream.open({ receiver: this, write: this.#write, close, abort: (reason) => channel.sendError(reason) });
  }

  /** @param {unknown} reason */
  onFailure(reason) {
    this.stream.error(reason);
    if (this.#waiting) this.stream.writeFailed(reason);
    this.#waiting = undefined;
  }

  /** @param {unknown} chunk */
  #write(chunk) {
    if (this.#credit > 0) return this.#send(chunk);
    this.#waiting = { chunk };
    this.#channel.startWaiting(this);
    return LATER;
  }

  /** @param {number} credit */
  onSignal(credit) {
    this.#credit += credit;
    if (this.#waiting === undefined || this.#credit <= 0) return;
    const { chunk } = this.#waiting;
    this.#waiting = undefined;
    this.#channel.stopWaiting();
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
    const { endpoint } = this.#channel;
    try {
      const bytes = bytesIn(chunk);
      const extra = Math.floor(bytes / BYTES_PER_CREDIT) || 0;
      if (extra > 0) endpoint.control(extra);
      this.#credit -= 1 + extra;
      const ownsBuffer = this.#ownsChunks && chunk.length === bytes && chunk.buffer instanceof ArrayBuffer;
      endpoint.post(chunk, ownsBuffer && bytes >= SMALLEST_MOVED ? [chunk.buffer] : undefined);
    } catch (error) {
      this.#channel.sendError(error);
      throw error;
    }
  }
}

class Receiver {
  stream = new ValueReadable(0);
  #channel;
  /** How much credit the Sender may have. */
  #window = 1;
  #granted = 0;
  #spent = 0;
  #grantedAt = 0;

  /** @param {Endpoint | MessagePort} end */
  constructor(end) {
    const channel = (this.#channel = new ChannelEnd(end, this));
    this.stream.onEndAwaited = () => channel.pin(this);
    // A reader that lets go takes its reads with it.
    this.stream.released = () => channel.stopWaiting();
    this.stream.open(this, undefined, this.#pull, (/** @type {unknown} */ reason) => channel.sendError(reason));
  }

  /** @param {unknown} chunk */
  onChunk(chunk) {
    this.#spent++;
    if (this.stream.requests.length <= 1) this.#channel.stopWaiting();
    this.stream.enqueue(chunk);
  }

  /** @param {number | null} spent extra credit, or null for the end */
  onSignal(spent) {
    if (spent !== null) return void (this.#spent += spent);
    this.#channel.disconnect();
    this.stream.close();
  }

  /** @param {unknown} reason */
  onFailure(reason) {
    this.stream.errorAfterQueue(reason);
  }

  #pull() {
    this.#channel.startWaiting(this);
    const outstanding = this.#granted - this.#spent;
    if (outstanding > this.#window / 2) return;
    const time = now();
    const wanted = time - this.#grantedAt < QUICK_MILLISECONDS ? this.#window * 2 : this.#window >> 1;
    this.#grantedAt = time;
    // Never far ahead of a reader that has taken little.
    this.#window = Math.max(1, Math.min(wanted, LARGEST_WINDOW, Math.floor(this.#spent / 8)));
    if (this.#window <= outstanding) return;
    this.#granted += this.#window - outstanding;
    this.#channel.endpoint.control(this.#window - outstanding);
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

/** @param {MessagePort} port */
const receiveReadable = (port) => wrapReadable(new Receiver(port).stream);

/** @param {MessagePort} port */
const receiveWritable = (port) => wrapWritable(new Sender(port, false).stream);

module.exports = { sendReadable, sendWritable, receiveReadable, receiveWritable };
