// The state behind a TransformStream and its controller: https://streams.spec.whatwg.org/#ts-model

const { Deferred, attempt, follow, invalidState, resolved, soon, upon } = require('web/streams/promises');
const { ValueReadable } = require('web/streams/readable');
const { LATER, Writable } = require('web/streams/writable');

const { apply } = Reflect;

/**
 * The functions of a transformer, each called with `receiver` as its `this`.
 * @typedef {object} Transformer
 * @property {unknown} receiver
 * @property {((chunk: any, controller: any) => unknown) | undefined} transform absent, it passes chunks on
 * @property {((controller: any) => unknown) | undefined} flush
 * @property {((reason: any) => unknown) | undefined} cancel
 */

/** @param {unknown} chunk @param {{ enqueue(chunk: unknown): void }} controller */
const passOn = (chunk, controller) => controller.enqueue(chunk);

/** @type {Transformer} */
const NO_TRANSFORMER = { receiver: undefined, transform: undefined, flush: undefined, cancel: undefined };

class Transform {
  readable;
  writable;
  /** What the transformer is given. @type {object} */
  controller = this;
  #transformer = NO_TRANSFORMER;
  #backpressure = true;
  /** What runs once the readable side wants more. @type {(() => void) | undefined} */
  #blocked;
  /** The chunk that waits for that. @type {unknown} */
  #held;
  /** Set by whichever of close, abort and cancel comes first. @type {Deferred | undefined} */
  #finished;

  /** @param {Writable} writable @param {ValueReadable} readable neither yet open */
  constructor(writable = new Writable(1), readable = new ValueReadable(0)) {
    this.writable = writable;
    this.readable = readable;
  }

  /** @param {Transformer} transformer @param {Function} [start] */
  open(transformer, start) {
    this.#transformer = transformer;
    /** @type {Deferred<unknown>} */
    const started = new Deferred();
    const sink = { receiver: this, write: this.#write, close: this.#close, abort: this.#abort };
    this.writable.open(sink, () => started.promise);
    this.readable.open(this, () => started.promise, this.#unblock, this.#cancel);
    started.resolve(start && apply(start, transformer.receiver, [this.controller]));
    return this;
  }

  /** @param {unknown} chunk */
  enqueue(chunk) {
    const { readable } = this;
    if (!readable.isOpen) throw invalidState('The readable side is closed or errored');
    try {
      readable.enqueue(chunk);
    } catch (error) {
      this.#errorWritable(error);
      throw readable.storedError;
    }
    if (!readable.wantsChunk) this.#backpressure = true;
  }

  /** @param {unknown} reason */
  error(reason) {
    this.readable.error(reason);
    this.#errorWritable(reason);
  }

  terminate() {
    this.readable.close();
    this.#errorWritable(invalidState('The TransformStream has been terminated'));
  }

  /** For a built-in transformer that makes many chunks of one: fulfils once more is wanted, or nothing is. */
  whenWanted() {
    if (!this.#backpressure || !this.readable.isOpen) return resolved();
    const wanted = new Deferred();
    this.#blocked = wanted.resolve;
    return wanted.promise;
  }

  /** @param {unknown} reason */
  #errorWritable(reason) {
    this.#transformer = NO_TRANSFORMER;
    this.writable.error(reason);
    this.#unblock();
  }

  #unblock() {
    this.#backpressure = false;
    if (this.#blocked === undefined) return;
    soon(this.#blocked);
    this.#blocked = undefined;
  }

  /** @param {unknown} chunk */
  #write(chunk) {
    if (this.#backpressure) {
      this.#held = chunk;
      this.#blocked = this.#resume;
    } else {
      this.#transform(chunk);
    }
    return LATER;
  }

  #resume = () => {
    const chunk = this.#held;
    this.#held = undefined;
    if (this.writable.state === 'erroring') this.writable.writeFailed(this.writable.storedError);
    else this.#transform(chunk);
  };

  /** @param {unknown} chunk */
  #transform(chunk) {
    const { receiver, transform } = this.#transformer;
    const outcome = attempt(transform ?? passOn, receiver, chunk, transform ? this.controller : this);
    upon(outcome, this.writable.written, this.#transformFailed);
  }

  #transformFailed = (/** @type {unknown} */ reason) => {
    this.error(reason);
    soon(() => this.writable.writeFailed(reason));
  };

  /**
   * Calls the transformer for the last time, and then ends the side that did not ask.
   * @param {'flush' | 'cancel'} hook @param {unknown} argument
   * @param {Writable | ValueReadable} other @param {() => void} end @param {(reason: unknown) => void} fail
   */
  #finish(hook, argument, other, end, fail) {
    if (this.#finished) return this.#finished.promise;
    const finished = (this.#finished = new Deferred());
    const transformer = this.#transformer;
    const outcome = attempt(transformer[hook], transformer.receiver, argument);
    this.#transformer = NO_TRANSFORMER;
    upon(
      outcome && follow(outcome),
      () => {
        if (other.state === 'errored') return finished.reject(other.storedError);
        end();
        return finished.resolve();
      },
      (reason) => {
        fail(reason);
        finished.reject(reason);
      },
    );
    return finished.promise;
  }

  #close() {
    const { readable } = this;
    return this.#finish(
      'flush',
      this.controller,
      readable,
      () => readable.close(),
      (error) => readable.error(error),
    );
  }

  /** @param {unknown} reason */
  #abort(reason) {
    const { readable } = this;
    return this.#finish(
      'cancel',
      reason,
      readable,
      () => readable.error(reason),
      (error) => readable.error(error),
    );
  }

  /** @param {unknown} reason */
  #cancel(reason) {
    // A flush that waits in `whenWanted` must see that the reader has gone.
    if (this.#finished) this.#unblock();
    const fail = (/** @type {unknown} */ error) => this.#errorWritable(error);
    return this.#finish('cancel', reason, this.writable, () => fail(reason), fail);
  }
}

module.exports = { Transform };
