// Streams as async iterators, and async iterables as streams.

const { isObject } = require('base/idl');
const { Deferred, rejected, resolved, soon, upon, wrongReceiver } = require('web/streams/promises');
const { EMPTY, ValueReadable } = require('web/streams/readable');

const { apply } = Reflect;

/** @typedef {import('web/streams/readable').Reader} Reader */
/** @typedef {IteratorResult<unknown>} Step */

/** One call of `next` that found nothing ready. @extends {Deferred<Step>} */
class WaitingStep extends Deferred {
  #iteration;

  /** @param {Iteration} iteration */
  constructor(iteration) {
    super();
    this.#iteration = iteration;
  }

  /** @param {unknown} value */
  chunk(value) {
    // The standard takes this microtask too, and in it the source gets to pull again.
    if (isThenable(value))
      upon(
        value,
        (awaited) => this.#give(awaited),
        (reason) => this.error(reason),
      );
    else soon(() => this.#give(value));
  }

  /** @param {unknown} value */
  #give(value) {
    this.#iteration.unsettled--;
    this.resolve({ value, done: false });
  }

  close() {
    this.#iteration.unsettled--;
    this.#iteration.reader.release();
    this.resolve({ value: undefined, done: true });
  }

  /** @param {unknown} reason */
  error(reason) {
    this.#iteration.unsettled--;
    this.#iteration.reader.release();
    this.reject(reason);
  }
}

/** Optimised code settles this without looking for a `then`. @param {unknown} value @returns {Promise<Step>} */
const promiseOfStep = async (value) => ({ value, done: false });

/** @param {unknown} value */
const isThenable = (value) => isObject(value) && 'then' in value;

/** Calls of `next` and `return` take turns. The iteration is over once its reader is released. */
class Iteration {
  reader;
  /** How many calls have still to settle. */
  unsettled = 0;
  /** The newest of them. @type {Promise<Step> | undefined} */
  #last;
  #preventCancel;

  /** @param {Reader} reader @param {boolean} preventCancel */
  constructor(reader, preventCancel) {
    this.reader = reader;
    this.#preventCancel = preventCancel;
  }

  next() {
    return (this.#last = this.unsettled > 0 ? this.#afterLast(() => this.#read()) : this.#read());
  }

  /** @param {unknown} value */
  return(value) {
    return (this.#last = this.unsettled > 0 ? this.#afterLast(() => this.#stop(value)) : this.#stop(value));
  }

  /** @param {() => Promise<Step>} call */
  #afterLast(call) {
    this.unsettled++;
    const takeTurn = () => {
      this.unsettled--;
      return call();
    };
    return upon(this.#last, takeTurn, takeTurn);
  }

  /** @returns {Promise<Step>} */
  #read() {
    const { reader } = this;
    if (reader.isReleased) return resolved({ value: undefined, done: true });
    const value = reader.take();
    if (value !== EMPTY && !isThenable(value)) return promiseOfStep(value);
    const step = new WaitingStep(this);
    this.unsettled++;
    if (value === EMPTY) reader.wait(step);
    else step.chunk(value);
    return step.promise;
  }

  /** @param {unknown} value @returns {Promise<Step>} */
  #stop(value) {
    const { reader } = this;
    const cancelled = reader.isReleased || this.#preventCancel ? undefined : reader.cancel(value);
    reader.release();
    this.unsettled++;
    return upon(
      cancelled,
      () => {
        this.unsettled--;
        return { value, done: true };
      },
      (reason) => {
        this.unsettled--;
        throw reason;
      },
    );
  }
}

class StreamIterator {
  #iteration;

  /** @param {Iteration} iteration */
  constructor(iteration) {
    this.#iteration = iteration;
  }

  next() {
    return isObject(this) && #iteration in this ? this.#iteration.next() : wrongReceiver('stream iterator');
  }

  /** @param {unknown} value */
  return(value) {
    return isObject(this) && #iteration in this ? this.#iteration.return(value) : wrongReceiver('stream iterator');
  }
}

const { prototype } = StreamIterator;
Reflect.deleteProperty(prototype, 'constructor');
Object.setPrototypeOf(prototype, Object.getPrototypeOf(Object.getPrototypeOf(async function* () {}).prototype));
Object.defineProperties(prototype, {
  next: { enumerable: true },
  return: { enumerable: true },
  [Symbol.toStringTag]: { value: 'ReadableStream AsyncIterator', configurable: true },
});

/** @param {Reader} reader @param {boolean} preventCancel */
function iterate(reader, preventCancel) {
  /** @type {AsyncIterator<any>} */
  const iterator = new StreamIterator(new Iteration(reader, preventCancel));
  return /** @type {AsyncIterableIterator<any>} */ (iterator);
}

/** @param {unknown} value @param {string} what @returns {any} */
function expectObject(value, what) {
  if (!isObject(value)) throw new TypeError(`${what} is not an object`);
  return value;
}

/** @param {any} iterable */
function fromIterable(iterable) {
  const openAsync = iterable?.[Symbol.asyncIterator];
  const open = openAsync ?? iterable?.[Symbol.iterator];
  if (typeof open !== 'function') throw new TypeError('The argument of ReadableStream.from is not iterable');
  const iterator = expectObject(apply(open, iterable, []), 'The iterator');
  const { next } = iterator;
  const stream = new ValueReadable(0);

  const enqueue = (/** @type {unknown} */ value) => stream.enqueue(value);
  /** @param {unknown} result */
  function accept(result) {
    if (expectObject(result, 'The result of next()').done) stream.close();
    else stream.enqueue(/** @type {Step} */ (result).value);
  }
  const pullAsync = () => upon(apply(next, iterator, []), accept);

  // The values of a synchronous iterator are awaited, and one that rejects closes the iterator.
  function pullSync() {
    const { done, value } = expectObject(apply(next, iterator, []), 'The result of next()');
    if (done) return upon(value, () => stream.close());
    if (!isThenable(value)) return enqueue(value);
    return upon(value, enqueue, (reason) => {
      try {
        iterator.return?.();
      } catch {
        // The rejection came first, and is what the reader must see.
      }
      return rejected(reason);
    });
  }

  /** @param {unknown} reason */
  function cancel(reason) {
    const stop = iterator.return;
    if (stop == null) return undefined;
    const result = apply(stop, iterator, [reason]);
    const check = (/** @type {unknown} */ settled) => expectObject(settled, 'The result of return()');
    return openAsync == null ? check(result).value : upon(result, check);
  }

  return stream.open(undefined, undefined, openAsync == null ? pullSync : pullAsync, cancel);
}

module.exports = { iterate, fromIterable };
