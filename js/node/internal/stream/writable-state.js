// The write side of a stream: its queue, and the timing of `_write`, `_final`, `drain` and `finish`.

const { nextTick } = require('core/loop');
const { Buffer } = require('node/buffer');
const { Queue } = require('base/queue');
const { highWaterMarkOf, streamError, invalidChunk, checkEncoding, toBuffer } = require('node/internal/stream/base');
const { Side, fail, noteError } = require('node/internal/stream/lifecycle');

/** @typedef {import('node/internal/stream/base').Done} Done */
/** @typedef {{ chunk: any, encoding: string | undefined, callback: Done }} Write */
/**
 * @typedef {InstanceType<typeof import('node/internal/stream/writable').Writable> & { _final?: (done: Done) => void,
 *   _readableState?: InstanceType<typeof import('node/internal/stream/readable-state').ReadableState> }} Writable
 */

/** @type {Done} */
const NO_CALLBACK = () => {};

class WritableState extends Side {
  #stream;
  /** @type {InstanceType<typeof Queue<Write>>} */
  #waiting = new Queue();
  #dispatching = false;
  /**
   * Writes that completed at once with the same callback share one tick.
   * @type {{ callback: Done, count: number } | null}
   */
  #completed = null;
  /** The callbacks of `end`. @type {Done[]} */
  #onFinished = [];

  /** @type {boolean | undefined} */
  writable = undefined;
  corked = 0;
  writing = false;
  /** @type {Done | null} */
  writecb = null;
  writelen = 0;
  /** Callbacks still to be called before `finish`. */
  pendingcb = 0;
  needDrain = false;
  ending = false;
  ended = false;
  finalCalled = false;
  prefinished = false;
  finished = false;
  /** @type {Done} */
  onwrite = (error) => this.#written(error);

  /** @param {import('node/internal/stream/base').Options} options @param {any} stream @param {boolean} [duplex] */
  constructor(options, stream, duplex) {
    super(options);
    this.#stream = /** @type {Writable} */ (stream);
    this.objectMode = Boolean(options.objectMode || (duplex && options.writableObjectMode));
    this.highWaterMark = highWaterMarkOf(options, this.objectMode, duplex ? 'writableHighWaterMark' : undefined);
    this.decodeStrings = options.decodeStrings !== false;
  }

  getBuffer() {
    return this.#waiting.toArray();
  }

  get buffered() {
    return this.getBuffer();
  }

  get bufferedRequestCount() {
    return this.#waiting.length;
  }

  start() {
    this.dispatch();
    if (this.ending) this.#finishIfIdle(false);
  }

  /**
   * @param {any} chunk @param {string | undefined} encoding @param {unknown} given the callback, if any
   * @returns {boolean | Error} whether there is room for more, or why the write was refused
   */
  write(chunk, encoding, given) {
    const callback = typeof given === 'function' ? /** @type {Done} */ (given) : NO_CALLBACK;
    if (chunk === null) throw streamError('ERR_STREAM_NULL_VALUES');
    if (!this.objectMode) {
      if (encoding && (encoding !== 'buffer' || typeof chunk === 'string')) checkEncoding(encoding);
      if (typeof chunk === 'string') {
        encoding ||= this.defaultEncoding;
        if (this.decodeStrings) chunk = Buffer.from(chunk, /** @type {any} */ (encoding));
      } else if (!(chunk instanceof Buffer)) {
        if (!ArrayBuffer.isView(chunk)) throw invalidChunk(chunk);
        chunk = toBuffer(chunk);
      }
      if (typeof chunk !== 'string') encoding = 'buffer';
    }
    if (this.ending || this.destroyed) return this.#refuse(callback);

    const size = this.objectMode ? 1 : chunk.length;
    this.pendingcb++;
    this.length += size;
    if (this.writing || this.corked > 0 || this.errored || !this.constructed) {
      this.#waiting.push({ chunk, encoding, callback });
    } else {
      this.#open(size, callback);
      this.#stream._write(chunk, encoding, this.onwrite);
      this.sync = false;
    }
    const hasRoom = this.length < this.highWaterMark || this.length === 0;
    if (!hasRoom) this.needDrain = true;
    return hasRoom && !this.errored && !this.destroyed;
  }

  /** @param {Done} callback */
  #refuse(callback) {
    const error = this.ending
      ? streamError('ERR_STREAM_WRITE_AFTER_END')
      : streamError('ERR_STREAM_DESTROYED', 'write');
    nextTick(callback, error);
    fail(this.#stream, error, true);
    return error;
  }

  /** @param {number} size @param {Done} callback */
  #open(size, callback) {
    this.writelen = size;
    this.writecb = callback;
    this.writing = this.sync = true;
  }

  /** Hands over what is queued: all at once to `_writev`, or one by one for as long as writes complete at once. */
  dispatch() {
    if (this.writing || this.corked > 0 || this.#dispatching || this.destroyed || !this.constructed) return;
    const stream = this.#stream;
    this.#dispatching = true;
    if (this.#waiting.length > 1 && stream._writev) {
      const writes = this.#waiting.drain();
      this.pendingcb -= writes.length - 1;
      const silent = writes.every((write) => write.callback === NO_CALLBACK);
      this.#open(this.length, silent ? NO_CALLBACK : (error) => writes.forEach((write) => write.callback(error)));
      const allBuffers = writes.every((write) => write.encoding === 'buffer');
      stream._writev(Object.assign(writes, { allBuffers }), this.onwrite);
      this.sync = false;
    }
    while (this.#waiting.length > 0 && !this.writing) {
      const { chunk, encoding, callback } = this.#waiting.shift();
      this.#open(this.objectMode ? 1 : chunk.length, callback);
      if (this.destroyed) this.#written(streamError('ERR_STREAM_DESTROYED', 'write'));
      else stream._write(chunk, encoding, this.onwrite);
      this.sync = false;
    }
    this.#dispatching = false;
  }

  /** @param {unknown} error */
  #written(error) {
    const { writecb: callback, sync } = this;
    if (callback === null) return fail(this.#stream, streamError('ERR_MULTIPLE_CALLBACK'));
    this.writing = false;
    this.writecb = null;
    this.length -= this.writelen;
    this.writelen = 0;
    if (error) {
      noteError(this.#stream, error);
      return sync ? nextTick(() => this.#writeFailed(error, callback)) : this.#writeFailed(error, callback);
    }
    if (this.#waiting.length > 0) this.dispatch();
    if (!sync) return this.#settle(callback, 1);
    if (this.#completed?.callback === callback) {
      this.#completed.count++;
    } else if (callback !== NO_CALLBACK || this.destroyed || (this.needDrain && this.length === 0)) {
      nextTick(WritableState.#settleBatch, this, (this.#completed = { callback, count: 1 }));
    } else {
      this.pendingcb--;
      if (this.ending) this.#finishIfIdle(true);
    }
  }

  /** @param {WritableState} state @param {{ callback: Done, count: number }} batch */
  static #settleBatch(state, batch) {
    state.#completed = null;
    state.#settle(batch.callback, batch.count);
  }

  /** @param {Done} callback @param {number} count */
  #settle(callback, count) {
    if (this.needDrain && this.length === 0 && !this.ending && !this.destroyed) {
      this.needDrain = false;
      this.#stream.emit('drain');
    }
    for (let i = 0; i < count; i++) {
      this.pendingcb--;
      callback(null);
    }
    if (this.destroyed) this.rejectWaiting();
    if (this.ending) this.#finishIfIdle(true);
  }

  /** @param {unknown} error @param {Done} callback */
  #writeFailed(error, callback) {
    this.pendingcb--;
    callback(error);
    this.rejectWaiting();
    fail(this.#stream, error);
  }

  get hasWaiting() {
    return this.#waiting.length > 0 || this.#onFinished.length > 0;
  }

  /** Tells the queued writes, and the callbacks of `end`, that they will not happen. */
  rejectWaiting() {
    if (this.writing) return;
    for (const { chunk, callback } of this.#waiting.drain()) {
      this.length -= this.objectMode ? 1 : chunk.length;
      if (callback !== NO_CALLBACK) callback(this.errored ?? streamError('ERR_STREAM_DESTROYED', 'write'));
    }
    for (const callback of this.#onFinished.splice(0))
      callback(this.errored ?? streamError('ERR_STREAM_DESTROYED', 'end'));
  }

  /** @param {unknown} refusal why the last chunk was not written, if it was not @param {unknown} callback */
  end(refusal, callback) {
    const wasOpen = !refusal && !this.ending && !this.errored && !this.destroyed;
    if (wasOpen) {
      this.ending = true;
      this.#finishIfIdle(true);
      this.ended = true;
    }
    if (typeof callback !== 'function') return;
    const done = /** @type {Done} */ (callback);
    if (refusal) nextTick(done, refusal);
    else if (!wasOpen && this.finished) nextTick(done, streamError('ERR_STREAM_ALREADY_FINISHED', 'end'));
    else if (!wasOpen && this.destroyed) nextTick(done, streamError('ERR_STREAM_DESTROYED', 'end'));
    else if (this.errored) nextTick(done, this.errored);
    else this.#onFinished.push(done);
  }

  #mayFinish() {
    const failed = this.destroyed || this.errored || this.errorEmitted || this.closeEmitted;
    const busy = this.writing || this.length > 0 || this.#waiting.length > 0 || !this.constructed;
    return this.ending && !this.finished && !failed && !busy;
  }

  /** @param {boolean} onNextTick */
  #finishIfIdle(onNextTick) {
    if (!this.#mayFinish()) return;
    if (!this.prefinished && !this.finalCalled) {
      this.finalCalled = true;
      if (typeof this.#stream._final === 'function') this.#runFinal();
      else this.#prefinish();
    }
    if (this.pendingcb > 0) return;
    this.pendingcb++;
    const finishUnlessFailed = () => (this.#mayFinish() ? this.#finish() : this.pendingcb--);
    if (onNextTick) nextTick(finishUnlessFailed);
    else finishUnlessFailed();
  }

  #prefinish() {
    this.prefinished = true;
    this.#stream.emit('prefinish');
  }

  #runFinal() {
    let called = false;
    /** @type {Done} */
    const done = (error) => {
      if (called) return fail(this.#stream, error ?? streamError('ERR_MULTIPLE_CALLBACK'));
      called = true;
      this.pendingcb--;
      if (error) {
        for (const callback of this.#onFinished.splice(0)) callback(error);
        fail(this.#stream, error, this.sync);
      } else if (this.#mayFinish()) {
        this.#prefinish();
        this.pendingcb++;
        nextTick(() => this.#finish());
      }
    };
    this.pendingcb++;
    this.sync = true;
    try {
      this.#stream._final?.(done);
    } catch (error) {
      done(error);
    }
    this.sync = false;
  }

  #finish() {
    const stream = this.#stream;
    this.pendingcb--;
    this.finished = true;
    for (const callback of this.#onFinished.splice(0)) callback(null);
    stream.emit('finish');
    const other = stream._readableState;
    if (this.autoDestroy && (!other || (other.autoDestroy && (other.endEmitted || other.readable === false)))) {
      stream.destroy();
    }
  }
}

module.exports = { WritableState };
