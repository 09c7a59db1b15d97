// `for await` over a Readable. Written out, since an async generator costs several promises for each chunk.

const { Queue } = require('base/queue');
const { finished } = require('node/internal/stream/finished');
const { abandon } = require('node/internal/stream/status');

/** @typedef {IteratorResult<any>} Step */

class StreamIterator {
  #stream;
  #destroyOnReturn;
  /** @type {InstanceType<typeof Queue<PromiseWithResolvers<Step>>>} */
  #readers = new Queue();
  /** How the stream ended, once it has. @type {{ error: unknown } | undefined} */
  #outcome;
  /** Set once the first `next` has started listening. @type {(() => void) | undefined} */
  #stopListening;
  #done = false;

  /** @param {any} stream @param {boolean} destroyOnReturn */
  constructor(stream, destroyOnReturn) {
    this.#stream = stream;
    this.#destroyOnReturn = destroyOnReturn;
  }

  /** @returns {Promise<Step>} */
  next() {
    if (this.#done) return Promise.resolve({ value: undefined, done: true });
    this.#stopListening ??= this.#listen();
    const value = this.#readers.length === 0 ? this.#read() : null;
    if (value !== null) return Promise.resolve({ value, done: false });
    /** @type {PromiseWithResolvers<Step>} */
    const reader = Promise.withResolvers();
    this.#readers.push(reader);
    if (this.#outcome) this.#serve();
    return reader.promise;
  }

  /** @param {unknown} [value] @returns {Promise<Step>} */
  return(value) {
    this.#close();
    return Promise.resolve({ value, done: true });
  }

  /** @param {unknown} [error] @returns {Promise<Step>} */
  throw(error) {
    this.#close();
    return Promise.reject(error);
  }

  [Symbol.asyncIterator]() {
    return this;
  }

  async [Symbol.asyncDispose]() {
    this.#close();
  }

  #read() {
    return this.#stream.destroyed ? null : this.#stream.read();
  }

  #listen() {
    const serve = () => this.#serve();
    this.#stream.on('readable', serve);
    const stopWatching = finished(this.#stream, { writable: false }, (error) => {
      this.#outcome = { error };
      serve();
    });
    return () => {
      this.#stream.removeListener('readable', serve);
      stopWatching();
    };
  }

  #serve() {
    const readers = this.#readers;
    for (let value; readers.length > 0 && (value = this.#read()) !== null;)
      readers.shift().resolve({ value, done: false });
    if (readers.length === 0 || !this.#outcome) return;
    if (this.#outcome.error) readers.shift().reject(this.#outcome.error);
    this.#close();
  }

  #close() {
    if (this.#done) return;
    this.#done = true;
    for (const reader of this.#readers.drain()) reader.resolve({ value: undefined, done: true });
    if (!this.#stopListening) return;
    const outcome = this.#outcome;
    // A half-open stream that was read to its end may still have an answer to write.
    const isAnswering = outcome && !outcome.error && this.#stream.allowHalfOpen && this.#stream.writable;
    const destroys =
      !isAnswering &&
      (outcome?.error || this.#destroyOnReturn) &&
      (!outcome || this.#stream._readableState?.autoDestroy);
    // The listeners stay on a destroyed stream, to take its AbortError.
    if (destroys) abandon(this.#stream);
    else this.#stopListening();
  }
}

/** @param {any} stream @param {boolean} destroyOnReturn @returns {AsyncIterableIterator<any>} */
function iterate(stream, destroyOnReturn) {
  const modern = typeof stream.read === 'function';
  return new StreamIterator(
    modern ? stream : require('node/internal/stream/readable').Readable.wrap(stream),
    destroyOnReturn,
  );
}

module.exports = { iterate };
