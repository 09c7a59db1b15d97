// What is behind an Http2Stream: where each direction is on the wire, and the flow of its bytes.

const { getAsyncContext, nextTick } = require('core/loop');
const { Buffer } = require('node/buffer');
const { setImmediate } = require('node/timers');
const { CODE, FLAG, FRAME } = require('node/internal/http2/constants');

/** @typedef {import('node/internal/http2/connection').Connection} Connection */
/** @typedef {import('node/internal/http2/headers').Headers} Headers */

const native = binding('http2');

/** h2 copies what it is given, so a large write goes in pieces. */
const MAX_PIECE = 256 * 1024;
const NOTHING = new Uint8Array(0);

class StreamState {
  /** @type {number | undefined} */
  id;
  context = getAsyncContext();
  /** @type {import('node/internal/net/idle-timer').IdleTimer | undefined} */
  idle;
  /** @type {import('node/internal/http2/meter').Meter | undefined} */
  meter;
  /** No more can be sent. The reset that tells the peer may still be to come. */
  closed = false;
  aborted = false;
  rstCode = CODE.NO_ERROR;
  isHead = false;
  /** Set once a pushed or client stream has its response, and from the start on a server. */
  hasReceivedHead = false;
  hasReceivedEnd = false;
  endAfterHeaders = false;
  isRead = false;
  /** Bytes that the peer has not been invited to replace. */
  held = 0;
  headersSent = false;
  /** Whether h2 has the headers, so that a body may follow. */
  maySend = false;
  waitsForTrailers = false;
  /** Set by the compatibility API. While it is empty, the body's last frame can end the stream. @type {Headers | undefined} */
  knownTrailers;
  mayTrail = false;
  hasQueuedEnd = false;
  hasSentEnd = false;
  /** Set while a file is the body, in place of what the script writes. */
  isSendingFile = false;
  /** @type {Headers | undefined} */
  sentHeaders;
  /** @type {Headers | undefined} */
  sentTrailers;
  /** @type {Headers[] | undefined} */
  sentInfoHeaders;
  /** What h2 has not had of the current write. @type {Uint8Array | undefined} */
  #rest;
  /** @type {(() => void) | undefined} */
  #onWritten;
  #writeLength = 0;
  #inFlight = 0;
  #wantsEnd = false;
  #isOver = false;

  /** @param {any} stream @param {Connection} connection */
  constructor(stream, connection) {
    this.stream = stream;
    this.connection = connection;
    connection.streams.add(this);
  }

  /** Undefined unless the stream is open on the wire. */
  get #link() {
    return this.connection.byId.has(/** @type {number} */ (this.id)) ? this.connection.link : undefined;
  }

  /** @param {number} id */
  open(id) {
    const { connection } = this;
    this.id = id;
    connection.byId.set(id, this);
    if (connection.isOurs(id)) connection.lastOwnId = id;
  }

  touch() {
    this.idle?.touch();
    this.connection.idle.touch();
  }

  /** False if the block is over the session's limit, which ends both. @param {string} block @param {number} code */
  fits(block, code) {
    if (block.length <= (this.connection.options.maxSendHeaderBlockLength ?? 65536)) return true;
    nextTick(() => {
      this.stream.emit('frameError', FRAME.HEADERS, CODE.FRAME_SIZE_ERROR);
      this.close(code);
      setImmediate(() => this.connection.session.close());
    });
    return false;
  }

  /** @param {string} block @param {boolean} ends */
  sendHeaders(block, ends) {
    const link = this.#link;
    if (link === undefined || !this.fits(block, CODE.FRAME_SIZE_ERROR)) return false;
    this.touch();
    link.schedule();
    if (native.sendHeaders(link.handle, /** @type {number} */ (this.id), block, ends)) return true;
    // If the peer has reset the stream, that event is on its way, and closes it first.
    setImmediate(() => this.close(CODE.INTERNAL_ERROR));
    return false;
  }

  /** The request or response is with h2. @param {boolean} hasEnded */
  beginBody(hasEnded) {
    this.maySend = true;
    this.hasQueuedEnd = hasEnded;
    this.#wake();
  }

  /** @param {Uint8Array} bytes @param {() => void} done when the socket has taken them */
  write(bytes, done) {
    if (this.#isOver || this.hasQueuedEnd) return nextTick(done);
    this.touch();
    this.#rest = bytes;
    this.#writeLength = this.stream.writableLength;
    this.#onWritten = done;
    this.#wake();
  }

  end() {
    this.#wantsEnd = true;
    this.#wake();
  }

  #wake() {
    if (!this.maySend || (this.#rest === undefined && (!this.#wantsEnd || this.hasQueuedEnd))) return;
    this.connection.writers.add(this);
    this.connection.link?.schedule();
  }

  get #needsTrailers() {
    return (
      this.waitsForTrailers &&
      (this.knownTrailers === undefined ||
        Object.keys(this.knownTrailers).length > 0 ||
        this.stream.listenerCount('wantTrailers') > 1)
    );
  }

  /** Gives h2 the next piece. Waiting until the flush lets the last piece carry the end. */
  send() {
    const { stream } = this;
    const link = this.#link;
    if (link === undefined || this.#inFlight > 0) return;
    const rest = this.#rest;
    if (this.hasQueuedEnd || rest?.length === 0) {
      this.#rest = undefined;
      nextTick(() => this.#finishWrite());
    } else if (rest !== undefined) {
      const piece = rest.length > MAX_PIECE ? rest.subarray(0, MAX_PIECE) : rest;
      this.#rest = piece === rest ? undefined : rest.subarray(MAX_PIECE);
      const isLast =
        piece === rest && stream.writableEnded && stream.writableLength === this.#writeLength && !this.isSendingFile;
      this.hasQueuedEnd = isLast && !this.#needsTrailers && !this.aborted;
      this.#inFlight = piece.length;
      native.sendData(link.handle, /** @type {number} */ (this.id), piece, this.hasQueuedEnd);
    } else if (!this.#wantsEnd || this.aborted) return;
    else if (!this.#needsTrailers) this.sendEnd('');
    else if (!this.mayTrail && !this.closed) {
      this.mayTrail = true;
      nextTick(() => this.closed || stream.emit('wantTrailers') || stream.sendTrailers({}));
    }
  }

  /** @param {string} trailers may be empty */
  sendEnd(trailers) {
    const link = this.#link;
    if (link === undefined || this.hasQueuedEnd) return;
    this.hasQueuedEnd = true;
    if (trailers !== '') return void this.sendHeaders(trailers, true);
    native.sendData(link.handle, /** @type {number} */ (this.id), NOTHING, true);
    link.schedule();
  }

  #finishWrite() {
    const done = this.#onWritten;
    this.#onWritten = this.#rest = undefined;
    done?.();
  }

  /** @param {number} count @param {boolean} ends */
  onSent(count, ends) {
    this.meter?.onSent();
    if (count > 0 && (this.#inFlight -= count) === 0) {
      if (this.#rest === undefined) this.#finishWrite();
      else this.#wake();
    }
    if (!ends) return;
    this.hasSentEnd = true;
    if (this.hasReceivedEnd) this.onClosed(CODE.NO_ERROR);
    else if (this.connection.isServer) setImmediate(() => this.#isIgnored && this.close(CODE.NO_ERROR));
  }

  /** Whether the script has shown no interest in the incoming body. */
  get #isIgnored() {
    return !this.isRead && this.stream.readableFlowing === null;
  }

  /** @param {Headers} headers @param {string[]} raw @param {boolean} ends */
  onHeaders(headers, raw, ends) {
    const { connection } = this;
    const status = headers[':status'];
    let event = 'trailers';
    if (!this.hasReceivedHead && status < 200) event = 'headers';
    else if (!this.hasReceivedHead) {
      event = connection.isOurs(/** @type {number} */ (this.id)) ? 'response' : 'push';
      this.hasReceivedHead = true;
      this.endAfterHeaders = ends;
      this.meter?.onResponse(status);
      if (status === 421 && connection.encrypted) connection.control.origins.delete(this.stream.origin);
    }
    if (status === 100) this.stream.emit('continue');
    this.stream.emit(event, headers, FLAG.END_HEADERS | (ends ? FLAG.END_STREAM : 0), raw);
  }

  /** @param {Uint8Array} chunk */
  onData(chunk) {
    const { stream } = this;
    this.held += chunk.length;
    this.connection.held += chunk.length;
    this.connection.link?.schedule();
    // A small chunk that has to wait must not keep all that arrived with it alive.
    const isCopied = !stream.readableFlowing && chunk.length * 2 < chunk.buffer.byteLength;
    if (stream.push(isCopied ? Buffer.from(chunk) : chunk)) this.release();
  }

  release() {
    const { held } = this;
    if (held === 0) return;
    this.held = 0;
    this.connection.held -= held;
    const link = this.#link;
    if (link !== undefined) native.release(link.handle, /** @type {number} */ (this.id), held);
    this.connection.link?.schedule();
  }

  onEnd() {
    this.hasReceivedEnd = true;
    this.meter?.finish(undefined);
    this.stream.push(null);
    if (this.hasSentEnd) this.onClosed(CODE.NO_ERROR);
    else this.stream.read(0);
  }

  /** @param {number} code */
  #markClosed(code) {
    const { stream } = this;
    this.closed = true;
    this.rstCode = code;
    this.idle?.stop();
    if (stream.writableEnded) return;
    this.aborted = true;
    stream.emit('aborted');
    stream.end();
  }

  /** Closes the stream from this side. Without an error, what has been written goes first. @param {number} code */
  close(code) {
    if (this.closed) return;
    const { stream } = this;
    this.#markClosed(code);
    const reset = () => {
      this.#leaveWire(code);
      setImmediate(() => this.onClosed(code));
    };
    if (this.id === undefined) stream.once('ready', reset);
    else if (code === CODE.NO_ERROR && !this.aborted && !stream.writableFinished) stream.once('finish', reset);
    else reset();
  }

  /** @param {number | undefined} code to reset the stream with */
  #leaveWire(code) {
    const { connection } = this;
    const id = /** @type {number} */ (this.id);
    if (code !== undefined && connection.writers.delete(this)) this.send();
    this.release();
    if (!connection.remove(id) || connection.link === undefined) return;
    native.forget(connection.link.handle, id, code);
    if (code !== undefined || !this.hasSentEnd || !this.hasReceivedEnd) connection.link.schedule();
  }

  /** The stream has left the wire. It lasts until what arrived has been read. @param {number} code */
  onClosed(code) {
    if (this.#isOver) return;
    const { stream } = this;
    this.#isOver = true;
    this.#leaveWire(undefined);
    if (!this.closed) this.#markClosed(code);
    if (code !== CODE.NO_ERROR) return void stream.destroy();
    this.#finishWrite();
    const destroy = () => {
      if (stream.writableFinished) stream.destroy();
      else stream.once('finish', () => stream.destroy());
    };
    if (!stream.readable) return destroy();
    stream.once('end', destroy);
    stream.push(null);
    if (this.connection.isServer && this.#isIgnored) stream.resume();
    else stream.read(0);
  }

  /** @param {number} code @param {unknown} error */
  onDestroy(code, error) {
    const { connection } = this;
    if (!this.closed) this.#markClosed(code);
    this.#isOver = true;
    this.#leaveWire(code);
    nextTick(() => this.#finishWrite());
    this.meter?.finish(
      error ??
        Object.assign(new Error('The stream closed before its response ended'), { code: 'ERR_HTTP2_STREAM_CANCEL' }),
    );
    connection.streams.delete(this);
    connection.destroyIfDone();
  }
}

module.exports = { StreamState };
