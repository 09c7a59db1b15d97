// Piping, with no promise for each chunk: https://streams.spec.whatwg.org/#readable-stream-pipe-to

const { toDictionary } = require('base/idl');
const { Deferred, ignore, invalidState, rejected, soon, upon } = require('web/streams/promises');
const { EMPTY, Reader } = require('web/streams/readable');
const { Writer } = require('web/streams/writable');
const { writableOf } = require('web/streams/writable-stream');

/** @typedef {import('web/streams/readable').Readable} Readable */
/** @typedef {import('web/streams/writable').Writable} Writable */

/**
 * @typedef {object} PipeOptions
 * @property {boolean} preventAbort
 * @property {boolean} preventCancel
 * @property {boolean} preventClose
 * @property {import('web/abort').AbortSignal | undefined} signal
 */

/** One pipe. It is its own request, for every read and for every write. */
class Pipe {
  done = new Deferred();
  #source;
  #destination;
  #reader;
  #writer;
  #options;
  #reading = false;
  /** A chunk that has been read and not yet written. @type {unknown} */
  #held = EMPTY;
  /** How many chunks have been read whose writes have not settled. */
  #unwritten = 0;
  #stopping = false;
  /** @type {(() => void) | undefined} */
  #whenWritten;
  /** @type {() => void} */
  #unwatchSignal = ignore;

  /** @param {Readable} source @param {Writable} destination @param {PipeOptions} options */
  constructor(source, destination, options) {
    this.#source = source;
    this.#destination = destination;
    this.#reader = new Reader(source);
    this.#writer = new Writer(destination);
    this.#options = options;
    source.disturbed = true;

    const { signal } = options;
    if (signal?.aborted) {
      this.#aborted(signal.reason);
      return;
    }
    if (signal) this.#unwatchSignal = require('web/abort').onAbort(signal, () => this.#aborted(signal.reason));
    // The order is the standard's, for streams that have ended already.
    if (source.state === 'errored') this.#sourceFailed(source.storedError);
    else if (destination.state === 'errored') this.#destinationFailed(destination.storedError);
    else if (source.state === 'closed') this.#sourceClosed();
    else if (destination.isClosing || destination.state === 'closed') {
      this.#destinationFailed(invalidState('The destination closed before the source ended'));
    }
    upon(
      this.#reader.closed.promise,
      () => this.#sourceClosed(),
      (reason) => this.#sourceFailed(reason),
    );
    upon(this.#writer.closed.promise, ignore, (reason) => this.#destinationFailed(reason));
    this.#writer.afterWrite = this.#pump;
    if (!this.#mayRead) return;
    this.#reading = true;
    this.#reader.request(this);
  }

  get #mayRead() {
    const destination = this.#destination;
    return !this.#reading && !this.#stopping && !destination.backpressure && destination.state === 'writable';
  }

  /** Moves chunks while the destination has room. It never runs inside a call from a script. */
  #pump = () => {
    while (this.#mayRead) {
      // Counted first: taking a chunk calls `pull`, which may abort the pipe.
      this.#unwritten++;
      const chunk = this.#reader.take();
      if (chunk !== EMPTY) {
        this.#write(chunk);
        continue;
      }
      this.#unwritten--;
      this.#reading = true;
      this.#reader.wait(this);
    }
  };

  /** @param {unknown} chunk */
  #write(chunk) {
    if (!this.#writer.isReleased) this.#destination.write(chunk, this.#destination.measure(chunk), this);
  }

  /** The source's `enqueue` must not call the sink, so the write waits for a microtask. @param {unknown} chunk */
  chunk(chunk) {
    this.#held = chunk;
    this.#unwritten++;
    soon(this.#writeHeld);
  }

  #writeHeld = () => {
    const chunk = this.#held;
    this.#held = EMPTY;
    this.#write(chunk);
    this.#reading = false;
    this.#pump();
  };

  // The reader's `closed` reports both of these.
  close() {}

  error() {}

  resolve() {
    if (--this.#unwritten === 0 && this.#whenWritten) soon(this.#whenWritten);
  }

  reject() {
    this.resolve();
  }

  #sourceClosed() {
    const destination = this.#destination;
    const close = () => {
      if (destination.isClosing || destination.state === 'closed') return undefined;
      return destination.state === 'errored' ? rejected(destination.storedError) : destination.close();
    };
    this.#stop(this.#options.preventClose ? undefined : close, false);
  }

  /** @param {unknown} reason */
  #sourceFailed(reason) {
    this.#stop(this.#options.preventAbort ? undefined : () => this.#destination.abort(reason), true, reason);
  }

  /** @param {unknown} reason */
  #destinationFailed(reason) {
    this.#stop(this.#options.preventCancel ? undefined : () => this.#source.cancel(reason), true, reason);
  }

  /** @param {unknown} reason */
  #aborted(reason) {
    const { preventAbort, preventCancel } = this.#options;
    this.#stop(
      () => {
        const [source, destination] = [this.#source, this.#destination];
        const aborted = preventAbort || destination.state !== 'writable' ? undefined : destination.abort(reason);
        const cancelled = preventCancel || source.state !== 'readable' ? undefined : source.cancel(reason);
        const both = new Deferred();
        upon(aborted, () => void upon(cancelled, both.resolve, ignore), both.reject);
        upon(cancelled, undefined, both.reject);
        return both.promise;
      },
      true,
      reason,
    );
  }

  /**
   * Lets what has been read be written, then acts, then ends the pipe.
   * @param {(() => unknown) | undefined} action @param {boolean} failed @param {unknown} [reason]
   */
  #stop(action, failed, reason) {
    if (this.#stopping) return;
    this.#stopping = true;
    const act = () => {
      if (action)
        upon(
          action(),
          () => this.#end(failed, reason),
          (error) => this.#end(true, error),
        );
      else this.#end(failed, reason);
    };
    if (this.#destination.state !== 'writable' || this.#destination.isClosing) {
      act();
      return;
    }
    this.#whenWritten = () => {
      // A read that was waiting may have brought one more chunk.
      if (this.#unwritten > 0 || !this.#whenWritten) return;
      this.#whenWritten = undefined;
      act();
    };
    soon(this.#whenWritten);
  }

  /** @param {boolean} failed @param {unknown} reason */
  #end(failed, reason) {
    this.#writer.release();
    this.#reader.release();
    this.#unwatchSignal();
    if (failed) this.done.reject(reason);
    else this.done.resolve();
  }
}

/**
 * Throws if the pipe cannot start.
 * @param {Readable} source @param {unknown} stream a WritableStream @param {unknown} [options]
 */
function pipeTo(source, stream, options) {
  const destination = writableOf(stream);
  if (!destination) throw new TypeError('The destination is not a WritableStream');
  const { preventAbort, preventCancel, preventClose, signal } = toDictionary(options, 'The options');
  if (signal !== undefined && !require('web/abort').isAbortSignal(signal)) {
    throw new TypeError('options.signal is not an AbortSignal');
  }
  if (source.lock) throw invalidState('The ReadableStream is locked');
  if (destination.lock) throw invalidState('The WritableStream is locked');
  return new Pipe(source, destination, { preventAbort, preventCancel, preventClose, signal }).done.promise;
}

module.exports = { pipeTo };
