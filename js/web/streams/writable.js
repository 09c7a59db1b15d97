// The state behind a WritableStream and its controller, as one object: https://streams.spec.whatwg.org/#ws-model

const { Deferred, Latch, attempt, follow, invalidState, rejected, resolved, upon } = require('web/streams/promises');
const { Queue } = require('base/queue');
const { SizedQueue } = require('web/streams/queue');

const { apply } = Reflect;

/** A write that the sink has still to finish. @typedef {Pick<Deferred, 'resolve' | 'reject'>} WriteRequest */

/**
 * The functions of a sink, each called with `receiver` as its `this`.
 * @typedef {object} Sink
 * @property {unknown} receiver
 * @property {((chunk: any, controller: any) => unknown) | undefined} write
 * @property {(() => unknown) | undefined} close
 * @property {((reason: any) => unknown) | undefined} abort
 */

/** @type {Sink} */
const NO_SINK = { receiver: undefined, write: undefined, close: undefined, abort: undefined };

/** What a built-in sink's `write` returns if it will call `written` or `writeFailed` itself, later. */
const LATER = Object.freeze({});

const closingError = () => invalidState('The WritableStream is closed or closing');
const releasedError = () => invalidState('The writer has been released');

class Writable {
  /** @type {'writable' | 'erroring' | 'errored' | 'closed'} */
  state = 'writable';
  /** @type {unknown} */
  storedError;
  backpressure = false;
  /** @type {Writer | undefined} */
  lock;
  /** What `start` and `write` are given. @type {object} */
  controller = this;
  /** For a built-in stream that must know when somebody waits for its end. @type {(() => void) | undefined} */
  onEndAwaited;
  #highWaterMark;
  #size;
  #chunks;
  /** One for each chunk. The first is in flight while #busy. @type {Queue<WriteRequest>} */
  #requests = new Queue();
  #sink = NO_SINK;
  /** The sink is starting, writing or closing. */
  #busy = true;
  /** @type {Deferred | undefined} */
  #closeRequest;
  /** @type {{ done: Deferred, reason: unknown, wasErroring: boolean } | undefined} */
  #abortRequest;
  /** @type {import('web/abort').AbortSignal | undefined} */
  #signal;
  /** @type {{ reason: unknown } | undefined} */
  #aborted;
  /** @type {Latch | undefined} */
  #closed;

  /** @param {number} highWaterMark @param {(chunk: unknown) => number} [size] */
  constructor(highWaterMark, size) {
    this.#highWaterMark = highWaterMark;
    this.#size = size;
    this.#chunks = new SizedQueue(size !== undefined);
    this.backpressure = highWaterMark <= 0;
  }

  /** @param {Sink} sink @param {Function} [start] */
  open(sink, start) {
    this.#sink = sink;
    const outcome = start && apply(start, sink.receiver, [this.controller]);
    const started = () => {
      this.#busy = false;
      this.#advance();
    };
    upon(outcome === undefined ? undefined : follow(outcome), started, (reason) => this.#sinkFailed(reason));
    return this;
  }

  get isClosing() {
    return this.#closeRequest !== undefined;
  }

  /** Whether the sink knows that the chunk it has is its last. */
  get isAtLastChunk() {
    return this.isClosing && this.#chunks.length === 1;
  }

  get hasEnded() {
    return this.state === 'closed' || this.state === 'errored';
  }

  get desiredSize() {
    if (this.state === 'writable') return this.#highWaterMark - this.#chunks.total;
    return this.state === 'closed' ? 0 : null;
  }

  get signal() {
    if (this.#signal !== undefined) return this.#signal;
    const { createSignal, abortSignal } = require('web/abort');
    const signal = (this.#signal = createSignal());
    if (this.#aborted) abortSignal(signal, this.#aborted.reason);
    return signal;
  }

  /** Runs the script's size function, which may do anything. @param {unknown} chunk */
  measure(chunk) {
    const size = this.#size;
    if (size === undefined) return 1;
    try {
      return +size(chunk);
    } catch (error) {
      this.error(error);
      return 1;
    }
  }

  /** @param {unknown} chunk @param {number} size @param {WriteRequest} request */
  write(chunk, size, request) {
    if (this.state !== 'writable' || this.isClosing) {
      const closing = this.state === 'closed' || (this.isClosing && this.state !== 'errored');
      request.reject(closing ? closingError() : this.storedError);
      return;
    }
    this.#requests.push(request);
    try {
      this.#chunks.push(chunk, size);
    } catch (error) {
      this.error(error);
      return;
    }
    this.#updateBackpressure();
    this.#advance();
  }

  #updateBackpressure() {
    const backpressure = this.#chunks.total >= this.#highWaterMark;
    if (backpressure === this.backpressure) return;
    this.backpressure = backpressure;
    if (backpressure) this.lock?.ready.reset();
    else this.lock?.ready.resolve();
  }

  #advance() {
    if (this.#busy) return;
    if (this.state === 'erroring') {
      this.#finishErroring();
    } else if (this.#chunks.length > 0) {
      this.#busy = true;
      const outcome = attempt(this.#sink.write, this.#sink.receiver, this.#chunks.peek(), this.controller);
      if (outcome !== LATER) upon(outcome, this.written, this.writeFailed);
    } else if (this.#closeRequest !== undefined && this.state === 'writable') {
      this.#closeSink(this.#closeRequest);
    }
  }

  written = () => {
    const request = this.#requests.shift();
    this.#chunks.shift();
    request.resolve();
    this.#busy = false;
    if (this.state === 'writable' && !this.isClosing) this.#updateBackpressure();
    this.#advance();
    this.lock?.afterWrite?.();
  };

  writeFailed = (/** @type {unknown} */ reason) => {
    this.#requests.shift().reject(reason);
    this.#sinkFailed(reason);
  };

  /** @param {unknown} reason */
  #sinkFailed(reason) {
    this.#busy = false;
    if (this.state === 'writable') this.error(reason);
    else this.#finishErroring();
  }

  /** Lets go of the sink, and returns it for one last call. */
  #dropSink() {
    const sink = this.#sink;
    this.#sink = NO_SINK;
    this.#size = undefined;
    return sink;
  }

  /** @returns {Promise<void>} */
  close() {
    if (this.hasEnded || this.isClosing) return rejected(closingError());
    const { promise } = (this.#closeRequest = new Deferred());
    if (this.backpressure && this.state === 'writable') this.lock?.ready.resolve();
    this.#advance();
    return promise;
  }

  /** @param {Deferred} request */
  #closeSink(request) {
    this.#busy = true;
    const { receiver, close } = this.#dropSink();
    upon(
      attempt(close, receiver),
      () => {
        request.resolve();
        this.#abortRequest?.done.resolve();
        this.#closeRequest = this.#abortRequest = this.storedError = undefined;
        this.state = 'closed';
        this.lock?.closed.resolve();
        this.#closed?.resolve();
      },
      (reason) => {
        request.reject(reason);
        this.#abortRequest?.done.reject(reason);
        this.#closeRequest = this.#abortRequest = undefined;
        this.#sinkFailed(reason);
      },
    );
  }

  /** @param {unknown} reason @returns {Promise<void>} */
  abort(reason) {
    if (this.hasEnded) return resolved();
    this.#aborted ??= { reason };
    if (this.#signal) require('web/abort').abortSignal(this.#signal, reason);
    // The signal's listeners may have ended the stream.
    if (this.hasEnded) return resolved();
    if (this.#abortRequest) return this.#abortRequest.done.promise;
    const done = new Deferred();
    this.#abortRequest = { done, reason, wasErroring: this.state === 'erroring' };
    if (this.state === 'writable') this.#startErroring(reason);
    return done.promise;
  }

  /** @param {unknown} reason */
  error(reason) {
    if (this.state !== 'writable') return;
    this.#dropSink();
    this.#startErroring(reason);
  }

  /** @param {unknown} reason */
  #startErroring(reason) {
    this.state = 'erroring';
    this.storedError = reason;
    this.lock?.ready.reject(reason);
    this.#advance();
  }

  #finishErroring() {
    this.state = 'errored';
    this.#chunks.clear();
    for (const request of this.#requests.drain()) request.reject(this.storedError);
    const { receiver, abort } = this.#dropSink();
    const request = this.#abortRequest;
    this.#abortRequest = undefined;
    if (request === undefined || request.wasErroring) {
      request?.done.reject(this.storedError);
      this.#announceError();
      return;
    }
    upon(
      attempt(abort, receiver, request.reason),
      () => {
        request.done.resolve();
        this.#announceError();
      },
      (reason) => {
        request.done.reject(reason);
        this.#announceError();
      },
    );
  }

  #announceError() {
    this.#closeRequest?.reject(this.storedError);
    this.#closeRequest = undefined;
    this.lock?.closed.reject(this.storedError);
    this.#closed?.reject(this.storedError);
  }

  whenClosed() {
    return (this.#closed ??= Latch.forEndOf(this)).promise;
  }
}

/** The lock on a stream. */
class Writer {
  stream;
  closed;
  ready = new Latch();
  /** Told each time the sink has finished a chunk. @type {(() => void) | undefined} */
  afterWrite;

  /** @param {Writable} stream */
  constructor(stream) {
    if (stream.lock !== undefined) throw invalidState('The WritableStream is locked');
    stream.lock = this;
    this.stream = stream;
    this.closed = Latch.forEndOf(stream);
    if (stream.state === 'erroring' || stream.state === 'errored') this.ready.reject(stream.storedError);
    else if (stream.state === 'closed' || stream.isClosing || !stream.backpressure) this.ready.resolve();
  }

  get isReleased() {
    return this.stream.lock !== this;
  }

  get desiredSize() {
    if (this.isReleased) throw releasedError();
    return this.stream.desiredSize;
  }

  /** @param {unknown} chunk @returns {Promise<void>} */
  write(chunk) {
    const size = this.isReleased ? 0 : this.stream.measure(chunk);
    if (this.isReleased) return rejected(releasedError());
    const request = new Deferred();
    this.stream.write(chunk, size, request);
    return request.promise;
  }

  close() {
    return this.isReleased ? rejected(releasedError()) : this.stream.close();
  }

  /** @param {unknown} [reason] */
  abort(reason) {
    return this.isReleased ? rejected(releasedError()) : this.stream.abort(reason);
  }

  release() {
    if (this.isReleased) return;
    /** @type {Error | undefined} */
    let error;
    const reason = () => (error ??= releasedError());
    this.ready.rejectLazily(reason);
    this.closed.rejectLazily(reason);
    this.stream.lock = undefined;
  }
}

module.exports = { LATER, Writable, Writer };
