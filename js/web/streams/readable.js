// The state behind a ReadableStream and its controller, as one object: https://streams.spec.whatwg.org/#rs-model

const {
  Deferred,
  Latch,
  attempt,
  follow,
  ignore,
  invalidState,
  rejected,
  resolved,
  upon,
} = require('web/streams/promises');
const { Queue } = require('base/queue');
const { SizedQueue } = require('web/streams/queue');

const { apply } = Reflect;

/**
 * A read that waits. Exactly one of its methods is called.
 * @typedef {object} ReadRequest
 * @property {(value: any) => void} chunk
 * @property {(view?: any) => void} close a read into a view gets that back
 * @property {(reason: unknown) => void} error
 */

/** What `take` returns when no chunk is queued. */
const EMPTY = Symbol('empty');

/** What streams of values and of bytes have in common. */
class Readable {
  /** @type {'readable' | 'closed' | 'errored'} */
  state = 'readable';
  /** @type {unknown} */
  storedError;
  disturbed = false;
  closeRequested = false;
  highWaterMark = 0;
  /** @type {Reader | undefined} */
  lock;
  /** @type {Queue<ReadRequest>} */
  requests = new Queue();
  /** What `start` and `pull` are given. @type {object} */
  controller = this;
  /** For a built-in stream that must know when somebody waits for its end. @type {(() => void) | undefined} */
  onEndAwaited;
  /** @type {unknown} */
  #source;
  /** @type {Function | undefined} */
  #pull;
  /** @type {Function | undefined} */
  #cancel;
  #started = false;
  #pulling = false;
  #pullAgain = false;
  /** @type {Latch | undefined} */
  #closed;

  #pulled = () => {
    this.#pulling = false;
    if (!this.#pullAgain) return;
    this.#pullAgain = false;
    this.pullIfNeeded();
  };

  #failed = (/** @type {unknown} */ reason) => this.error(reason);

  /** @param {number} highWaterMark */
  constructor(highWaterMark) {
    this.highWaterMark = highWaterMark;
  }

  /**
   * @param {unknown} source the receiver of the three functions
   * @param {Function} [start] @param {Function} [pull] @param {Function} [cancel]
   */
  open(source, start, pull, cancel) {
    this.#source = source;
    this.#pull = pull;
    this.#cancel = cancel;
    const started = () => {
      this.#started = true;
      this.pullIfNeeded();
    };
    const outcome = start && apply(start, source, [this.controller]);
    upon(outcome === undefined ? undefined : follow(outcome), started, this.#failed);
    return this;
  }

  /** The total size of what is queued. */
  get queued() {
    return 0;
  }

  get desiredSize() {
    if (this.state === 'readable') return this.highWaterMark - this.queued;
    return this.state === 'closed' ? 0 : null;
  }

  get isOpen() {
    return !this.closeRequested && this.state === 'readable';
  }

  get wantsChunk() {
    return this.#started && this.isOpen && (this.requests.length > 0 || this.highWaterMark > this.queued);
  }

  pullIfNeeded() {
    if (this.#pull === undefined || !this.wantsChunk) return;
    if (this.#pulling) {
      this.#pullAgain = true;
      return;
    }
    this.#pulling = true;
    upon(attempt(this.#pull, this.#source, this.controller), this.#pulled, this.#failed);
  }

  /** Removes the oldest queued chunk and returns it, or else EMPTY. @returns {unknown} */
  take() {
    return EMPTY;
  }

  /** Keeps a request until there is a chunk for it. @param {ReadRequest} request */
  wait(request) {
    this.requests.push(request);
    this.pullIfNeeded();
  }

  /** Drops what is queued. */
  discard() {}

  /** The reader has let go. */
  released() {}

  /** The source is done, and nothing is left to read. */
  finish() {
    this.#source = this.#pull = this.#cancel = undefined;
    this.state = 'closed';
    this.#closed?.resolve();
    this.lock?.closed.resolve();
    if (!this.lock?.bringsBuffers) this.#closeRequests();
  }

  #closeRequests() {
    if (this.requests.length > 0) for (const request of this.requests.drain()) request.close();
  }

  /** @param {unknown} reason */
  failRequests(reason) {
    for (const request of this.requests.drain()) request.error(reason);
  }

  /** @param {unknown} reason */
  error(reason) {
    if (this.state !== 'readable') return;
    this.discard();
    this.#source = this.#pull = this.#cancel = undefined;
    this.state = 'errored';
    this.storedError = reason;
    this.#closed?.reject(reason);
    this.lock?.closed.reject(reason);
    this.failRequests(reason);
  }

  /** @param {unknown} reason @returns {Promise<void>} */
  cancel(reason) {
    this.disturbed = true;
    if (this.state === 'closed') return resolved();
    if (this.state === 'errored') return rejected(this.storedError);
    const source = this.#source;
    const cancel = this.#cancel;
    this.finish();
    this.#closeRequests();
    this.discard();
    return upon(attempt(cancel, source, reason), ignore);
  }

  whenClosed() {
    return (this.#closed ??= Latch.forEndOf(this)).promise;
  }
}

/** A stream of arbitrary values. */
class ValueReadable extends Readable {
  #chunks;
  #size;
  /** @type {{ reason: unknown } | undefined} */
  #lastError;

  /** @param {number} highWaterMark @param {(chunk: unknown) => number} [size] */
  constructor(highWaterMark, size) {
    super(highWaterMark);
    this.#size = size;
    this.#chunks = new SizedQueue(size !== undefined);
  }

  get queued() {
    return this.#chunks.total;
  }

  /** @param {unknown} chunk */
  enqueue(chunk) {
    if (!this.isOpen) return;
    if (this.requests.length > 0) this.requests.shift().chunk(chunk);
    else if (this.#size === undefined) this.#chunks.push(chunk, 1);
    else this.#enqueueMeasured(chunk, this.#size);
    this.pullIfNeeded();
  }

  /** @param {unknown} chunk @param {(chunk: unknown) => number} size */
  #enqueueMeasured(chunk, size) {
    try {
      this.#chunks.push(chunk, +size(chunk));
    } catch (error) {
      this.error(error);
      throw error;
    }
  }

  close() {
    if (!this.isOpen) return;
    this.closeRequested = true;
    if (this.#chunks.length === 0) this.finish();
  }

  take() {
    if (this.#chunks.length === 0 || this.state !== 'readable') return EMPTY;
    const chunk = this.#chunks.shift();
    if (!this.closeRequested || this.#chunks.length > 0) this.pullIfNeeded();
    else if (this.#lastError === undefined) this.finish();
    else this.error(this.#lastError.reason);
    return chunk;
  }

  /** For a built-in source that works ahead of its reader: what is queued can still be read. @param {unknown} reason */
  errorAfterQueue(reason) {
    if (this.#chunks.length === 0) return this.error(reason);
    this.closeRequested = true;
    this.#lastError = { reason };
  }

  discard() {
    this.#chunks.clear();
  }
}

/** @typedef {{ done: boolean, value: any }} ReadResult */

/** A request that settles a promise. @extends {Deferred<ReadResult>} */
class PromisedRead extends Deferred {
  /** @param {unknown} value */
  chunk(value) {
    this.resolve({ done: false, value });
  }

  /** @param {unknown} [value] */
  close(value) {
    this.resolve({ done: true, value });
  }

  /** @param {unknown} reason */
  error(reason) {
    this.reject(reason);
  }
}

/** Optimised code settles this without looking for a `then`. @param {unknown} value */
const promiseOfChunk = async (value) => ({ done: false, value });

const releasedError = () => invalidState('The reader has been released');

/** The lock on a stream. It must not be used once released. */
class Reader {
  stream;
  closed;
  bringsBuffers;

  /** @param {Readable} stream @param {boolean} [bringsBuffers] whether it reads into its own views */
  constructor(stream, bringsBuffers = false) {
    if (stream.lock !== undefined) throw invalidState('The ReadableStream is locked');
    stream.lock = this;
    this.stream = stream;
    this.closed = Latch.forEndOf(stream);
    this.bringsBuffers = bringsBuffers;
  }

  get isReleased() {
    return this.stream.lock !== this;
  }

  /** The next chunk if one is queued, or else EMPTY. */
  take() {
    this.stream.disturbed = true;
    return this.stream.take();
  }

  /** To be called when `take` found nothing. @param {ReadRequest} request */
  wait(request) {
    const { stream } = this;
    if (stream.state === 'readable') stream.wait(request);
    else if (stream.state === 'closed') request.close();
    else request.error(stream.storedError);
  }

  /** @param {ReadRequest} request */
  request(request) {
    const value = this.take();
    if (value === EMPTY) this.wait(request);
    else request.chunk(value);
  }

  /** @returns {Promise<ReadResult>} */
  read() {
    const value = this.take();
    if (value !== EMPTY) return promiseOfChunk(value);
    const request = new PromisedRead();
    this.wait(request);
    return request.promise;
  }

  /** @param {unknown} [reason] */
  cancel(reason) {
    return this.stream.cancel(reason);
  }

  release() {
    if (this.isReleased) return;
    const { stream } = this;
    this.closed.rejectLazily(releasedError);
    stream.released();
    stream.lock = undefined;
    if (stream.requests.length > 0) stream.failRequests(releasedError());
  }
}

module.exports = { EMPTY, Readable, ValueReadable, PromisedRead, Reader, releasedError };
