// The read side of a stream: its buffer, and when `_read` is called and `data`, `readable` and `end` are emitted.

const { nextTick } = require('core/loop');
const { Buffer } = require('node/buffer');
const { Queue } = require('base/queue');
const { highWaterMarkOf, streamError, invalidChunk, toBuffer } = require('node/internal/stream/base');
const { Side, fail } = require('node/internal/stream/lifecycle');

/** @typedef {InstanceType<typeof import('node/internal/stream/readable').Readable>} Readable */

/**
 * What a Duplex adds.
 * @typedef {object} OtherSide
 * @property {{ autoDestroy: boolean, finished: boolean, writable?: boolean }} [_writableState]
 * @property {boolean} [writable]
 * @property {boolean} [allowHalfOpen]
 * @property {() => void} [end]
 */

const MAX_READ = 2 ** 30;
const MAX_ANNOUNCEMENTS = 16;

class ReadableState extends Side {
  #stream;
  /** @type {InstanceType<typeof Queue<any>>} */
  #chunks = new Queue();
  #announcements = 0;

  /** Null until something consumes the stream. @type {boolean | null} */
  flowing = null;
  /** Whether `pause` or `resume` was called last. @type {boolean | null} */
  paused = null;
  /** @type {boolean | undefined} */
  readable = undefined;
  reading = false;
  readingMore = false;
  resumeScheduled = false;
  ended = false;
  endEmitted = false;
  dataEmitted = false;
  needReadable = false;
  emittedReadable = false;
  readableListening = false;
  /** @type {any[]} */
  pipes = [];
  /** The destinations of pipes that are full. @type {Set<unknown> | null} */
  awaitDrainWriters = null;
  /** @type {{ write(bytes: any): string, end(): string } | null} */
  decoder = null;
  /** @type {string | null} */
  encoding = null;

  /** @param {import('node/internal/stream/base').Options} options @param {any} stream @param {boolean} [duplex] */
  constructor(options, stream, duplex) {
    super(options);
    this.#stream = /** @type {Readable} */ (stream);
    this.objectMode = Boolean(options.objectMode || (duplex && options.readableObjectMode));
    this.highWaterMark = highWaterMarkOf(options, this.objectMode, duplex ? 'readableHighWaterMark' : undefined);
    if (options.encoding) this.decodeAs(options.encoding);
  }

  get buffer() {
    return this.#chunks.toArray();
  }

  get pipesCount() {
    return this.pipes.length;
  }

  start() {
    if (this.needReadable) this.#fillSoon();
  }

  /** @param {string} encoding */
  decodeAs(encoding) {
    const decoder = new (require('node/string_decoder').StringDecoder)(encoding);
    this.decoder = decoder;
    this.encoding = decoder.encoding;
    const text =
      this.#chunks
        .drain()
        .map((chunk) => decoder.write(chunk))
        .join('') + (this.ended ? decoder.end() : '');
    if (text) this.#chunks.push(text);
    this.length = this.objectMode ? this.#chunks.length : text.length;
  }

  /** @param {any} chunk @param {string | undefined} encoding @returns {boolean} whether there is room for more */
  push(chunk, encoding) {
    if (chunk === null) return this.#end();
    let decoded = false;
    if (!this.objectMode && !(chunk instanceof Buffer)) {
      decoded = typeof chunk === 'string' && (encoding || this.defaultEncoding) === this.encoding;
      if (!decoded && (chunk = this.#toBytes(chunk, encoding)) === null) return false;
    }
    if (this.objectMode || chunk.length > 0) {
      if (this.ended) return this.#refuse(streamError('ERR_STREAM_PUSH_AFTER_EOF'));
      if (this.destroyed || this.errored) return false;
      if (this.decoder !== null && !decoded && !(this.objectMode && encoding)) chunk = this.decoder.write(chunk);
    }
    this.reading = false;
    if (this.objectMode || chunk.length > 0) this.#accept(chunk, false);
    else this.#fillSoon();
    return this.#hasRoom();
  }

  /** @param {any} chunk @param {string | undefined} encoding */
  unshift(chunk, encoding) {
    if (chunk === null) return this.#end();
    if (!this.objectMode) {
      const isText = typeof chunk === 'string' && this.encoding !== null;
      if (!isText || (encoding || this.defaultEncoding) !== this.encoding) {
        if ((chunk = this.#toBytes(chunk, encoding)) === null) return false;
        if (isText) chunk = chunk.toString(this.encoding);
      }
      if (chunk.length === 0) return this.#hasRoom();
    }
    if (this.endEmitted) return this.#refuse(streamError('ERR_STREAM_UNSHIFT_AFTER_END_EVENT'));
    if (this.destroyed || this.errored) return false;
    this.#accept(chunk, true);
    return this.#hasRoom();
  }

  /** Null, and the stream fails, for a chunk of the wrong type. @param {unknown} chunk @param {any} encoding */
  #toBytes(chunk, encoding) {
    if (typeof chunk === 'string') return Buffer.from(chunk, encoding || this.defaultEncoding);
    if (ArrayBuffer.isView(chunk)) return chunk instanceof Buffer ? chunk : toBuffer(chunk);
    if (chunk === undefined) return Buffer.alloc(0);
    this.#refuse(invalidChunk(chunk));
    return null;
  }

  /** @param {Error} error */
  #refuse(error) {
    fail(this.#stream, error);
    return false;
  }

  #hasRoom() {
    return !this.ended && (this.length < this.highWaterMark || this.length === 0);
  }

  /** @param {any} chunk @param {boolean} atFront */
  #accept(chunk, atFront) {
    if (this.flowing && this.length === 0 && !this.sync && this.#stream._events.data !== undefined) {
      this.#emitData(chunk);
    } else {
      this.length += this.objectMode ? 1 : chunk.length;
      if (atFront) this.#chunks.unshift(chunk);
      else this.#chunks.push(chunk);
      if (this.needReadable) this.announceSoon();
    }
    this.#fillSoon();
  }

  /** @param {unknown} chunk */
  #emitData(chunk) {
    if (this.awaitDrainWriters?.size) this.awaitDrainWriters.clear();
    this.dataEmitted = true;
    this.#stream.emit('data', chunk);
  }

  #end() {
    this.reading = false;
    if (this.ended) return false;
    const rest = this.decoder?.end();
    if (rest) {
      this.#chunks.push(rest);
      this.length += this.objectMode ? 1 : rest.length;
    }
    this.ended = true;
    if (this.sync) {
      this.announceSoon();
    } else {
      this.needReadable = false;
      this.emittedReadable = true;
      ReadableState.#announce(this);
    }
    return false;
  }

  /** How much a read would return now. @param {number | undefined} wanted */
  #available(wanted) {
    if (this.length === 0 || (wanted !== undefined && wanted <= 0)) return 0;
    if (this.objectMode) return 1;
    if (wanted === undefined) return this.flowing || this.decoder === null ? this.#chunks.peek().length : this.length;
    if (wanted <= this.length) return wanted;
    return this.ended ? this.length : 0;
  }

  /** @param {number | undefined} wanted bytes or characters; 0 only refills the buffer */
  read(wanted) {
    if (wanted !== undefined && wanted > this.highWaterMark) {
      if (wanted > MAX_READ) throw require('base/errors').outOfRange('size', '<= 1GiB', wanted);
      this.highWaterMark = 2 ** (32 - Math.clz32(wanted - 1));
    }
    if (wanted !== 0) {
      this.emittedReadable = false;
    } else if (this.needReadable && !this.#hasRoom()) {
      if (this.length === 0) this.#finishSoon();
      else this.announceSoon();
      return null;
    }

    let size = this.#available(wanted);
    if (this.ended && size === 0) {
      if (this.length === 0) this.#finishSoon();
      return null;
    }
    const low = this.needReadable || this.length === 0 || this.length - size < this.highWaterMark;
    if (low && !this.reading && !this.ended && !this.destroyed && !this.errored && this.constructed) {
      this.#pull();
      if (!this.reading) size = this.#available(wanted);
    }

    const chunk = size > 0 ? this.#take(size) : null;
    if (chunk === null && this.length <= this.highWaterMark) this.needReadable = true;
    if (this.length === 0) {
      if (!this.ended) this.needReadable = true;
      else if (wanted !== size) this.#finishSoon();
    }
    if (chunk !== null && !this.errorEmitted && !this.closeEmitted) this.#emitData(chunk);
    return chunk;
  }

  #pull() {
    this.reading = this.sync = true;
    if (this.length === 0) this.needReadable = true;
    try {
      this.#stream._read(this.highWaterMark);
    } catch (error) {
      fail(this.#stream, error);
    }
    this.sync = false;
  }

  /** @param {number} size at most `length` @returns {any} */
  #take(size) {
    const chunks = this.#chunks;
    this.length -= size;
    if (this.objectMode || chunks.peek().length === size) return chunks.shift();
    const parts = [];
    for (let missing = size; missing > 0;) {
      const part = chunks.shift();
      if (part.length > missing) chunks.unshift(part.slice(missing));
      parts.push(part.length > missing ? part.slice(0, missing) : part);
      missing -= part.length;
    }
    if (parts.length === 1) return parts[0];
    return this.decoder === null ? Buffer.concat(parts, size) : parts.join('');
  }

  flow() {
    while (this.flowing && this.#stream.read() !== null);
  }

  announceSoon() {
    this.needReadable = false;
    if (this.emittedReadable) return;
    this.emittedReadable = true;
    // A source that answers at once asks for a tick with each chunk, and those would pile up until it ends.
    if (this.#announcements >= MAX_ANNOUNCEMENTS) return;
    this.#announcements++;
    nextTick(ReadableState.#announceQueued, this);
  }

  /** @param {ReadableState} state */
  static #announceQueued(state) {
    state.#announcements--;
    ReadableState.#announce(state);
  }

  /** @param {ReadableState} state */
  static #announce(state) {
    if (!state.destroyed && !state.errored && (state.length > 0 || state.ended)) {
      state.#stream.emit('readable');
      state.emittedReadable = false;
    }
    if (!state.flowing && !state.ended && state.length <= state.highWaterMark) state.needReadable = true;
    state.flow();
  }

  #fillSoon() {
    if (this.readingMore || this.reading || !this.constructed) return;
    this.readingMore = true;
    nextTick(ReadableState.#fill, this);
  }

  /** Reads ahead, up to the high-water mark. @param {ReadableState} state */
  static #fill(state) {
    for (let before = -1; before !== state.length && !state.ended && !state.reading;) {
      before = state.length;
      if (before >= state.highWaterMark && !(state.flowing && before === 0)) break;
      state.#stream.read(0);
    }
    state.readingMore = false;
  }

  resume() {
    this.paused = false;
    if (this.flowing) return;
    this.flowing = !this.readableListening;
    if (this.resumeScheduled) return;
    this.resumeScheduled = true;
    nextTick(ReadableState.#restart, this);
  }

  /** @param {ReadableState} state */
  static #restart(state) {
    const stream = state.#stream;
    if (!state.reading) stream.read(0);
    state.resumeScheduled = false;
    stream.emit('resume');
    state.flow();
    if (state.flowing && !state.reading) stream.read(0);
  }

  /**
   * A `readable` listener holds the stream paused, so losing the last one may start it.
   * @param {ReadableState} state
   */
  static reviewListeners(state) {
    const stream = state.#stream;
    state.readableListening = stream.listenerCount('readable') > 0;
    if (state.resumeScheduled && state.paused === false) state.flowing = true;
    else if (stream.listenerCount('data') > 0) stream.resume();
    else if (!state.readableListening) state.flowing = null;
  }

  #finishSoon() {
    if (!this.endEmitted) nextTick(ReadableState.#finish, this);
  }

  /** @param {ReadableState} state */
  static #finish(state) {
    if (state.endEmitted || state.length > 0 || state.errored || state.closeEmitted) return;
    /** @type {Readable & OtherSide} */
    const stream = state.#stream;
    state.endEmitted = true;
    stream.emit('end');
    const other = stream._writableState;
    if (stream.writable && stream.allowHalfOpen === false) nextTick(() => stream.writable && stream.end?.());
    else if (state.autoDestroy && (!other || (other.autoDestroy && (other.finished || other.writable === false)))) {
      stream.destroy();
    }
  }
}

module.exports = { ReadableState };
