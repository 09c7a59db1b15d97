// Splitting a stream in two: https://streams.spec.whatwg.org/#readable-stream-tee

const { ByteReadable } = require('web/streams/byte-readable');
const { Deferred, soon, upon } = require('web/streams/promises');
const { Reader, ValueReadable } = require('web/streams/readable');

/** @typedef {import('web/streams/readable').Readable} Readable */

/**
 * What both kinds of tee share. It is its own read request.
 * @template {ValueReadable | ByteReadable} Branch
 */
class Tee {
  branches;
  reader;
  cancelled = [false, false];
  /** @type {unknown[]} */
  #reasons = [undefined, undefined];
  #ended = new Deferred();
  #reading = false;
  /** For each branch, whether it asked during the current read. */
  #asked = [false, false];
  /** @type {unknown} */
  #chunk;

  /** @param {Readable} source @param {Branch[]} branches */
  constructor(source, branches) {
    this.branches = branches;
    this.reader = this.acquire(source, false);
    branches.forEach((branch, index) => {
      const cancel = (/** @type {unknown} */ reason) => this.#cancel(index, reason);
      branch.open(undefined, undefined, () => this.#pull(index), cancel);
    });
  }

  /** @param {Readable} source @param {boolean} bringsBuffers */
  acquire(source, bringsBuffers) {
    const reader = new Reader(source, bringsBuffers);
    upon(reader.closed.promise, undefined, (reason) => {
      if (reader !== this.reader) return;
      for (const branch of this.branches) branch.error(reason);
      this.#settle();
    });
    return reader;
  }

  /** Starts a read for a branch. @param {number} _index */
  read(_index) {
    this.reader.request(this);
  }

  /** Gives a chunk to both branches. @param {unknown} _chunk */
  share(_chunk) {}

  /** @param {number} index */
  #pull(index) {
    if (this.#reading) {
      this.#asked[index] = true;
    } else {
      this.#reading = true;
      this.read(index);
    }
  }

  /** Waits for a microtask, so that an error of the source reaches the branches first. @param {unknown} chunk */
  chunk(chunk) {
    this.#chunk = chunk;
    soon(this.#deliver);
  }

  #deliver = () => {
    const chunk = this.#chunk;
    const asked = this.#asked;
    this.#chunk = undefined;
    asked[0] = asked[1] = false;
    try {
      this.share(chunk);
    } catch (error) {
      for (const branch of this.branches) branch.error(error);
      this.#ended.resolve(this.reader.cancel(error));
      return;
    }
    this.#reading = false;
    if (asked[0] || asked[1]) this.#pull(asked[0] ? 0 : 1);
  };

  /** @param {ArrayBufferView} [_view] */
  close(_view) {
    this.#reading = false;
    for (const branch of this.branches) branch.close();
    this.#settle();
  }

  error() {
    this.#reading = false;
  }

  #settle() {
    if (!this.cancelled[0] || !this.cancelled[1]) this.#ended.resolve();
  }

  /** @param {number} index @param {unknown} reason */
  #cancel(index, reason) {
    this.cancelled[index] = true;
    this.#reasons[index] = reason;
    if (this.cancelled[1 - index]) this.#ended.resolve(this.reader.cancel(this.#reasons));
    return this.#ended.promise;
  }
}

/** @extends {Tee<ValueReadable>} */
class ValueTee extends Tee {
  #clone;

  /** @param {Readable} source @param {boolean} cloning */
  constructor(source, cloning) {
    super(source, [new ValueReadable(1), new ValueReadable(1)]);
    this.#clone = cloning ? require('core/clone').structuredClone : undefined;
  }

  /** @param {unknown} chunk */
  share(chunk) {
    const clone = this.#clone;
    const second = clone && !this.cancelled[1] ? clone(chunk) : chunk;
    this.branches[0].enqueue(chunk);
    this.branches[1].enqueue(second);
  }
}

/** Reads straight into the buffer of the branch that asks, if it has one. @extends {Tee<ByteReadable>} */
class ByteTee extends Tee {
  /** The branch that the current read is for. */
  #asker = 0;

  /** @param {Readable} source */
  constructor(source) {
    super(source, [new ByteReadable(0), new ByteReadable(0)]);
  }

  /** @param {number} index */
  read(index) {
    const view = this.branches[index].lend();
    const source = /** @type {ByteReadable} */ (this.reader.stream);
    if (this.reader.bringsBuffers !== (view !== undefined)) {
      this.reader.release();
      this.reader = this.acquire(source, view !== undefined);
    }
    this.#asker = view ? index : 0;
    if (view) source.readInto(view, 1, this);
    else this.reader.request(this);
  }

  /** @param {Uint8Array} chunk */
  share(chunk) {
    const asker = this.branches[this.#asker];
    const other = this.branches[1 - this.#asker];
    const copy = asker.isOpen && other.isOpen ? new Uint8Array(chunk) : chunk;
    if (!this.reader.bringsBuffers) asker.enqueue(chunk);
    else if (asker.isOpen) asker.respond(chunk.length, chunk);
    other.enqueue(copy);
  }

  /** @param {ArrayBufferView} [view] */
  close(view) {
    const asker = this.branches[this.#asker];
    if (view && asker.isOpen && asker.requestClose() === undefined) asker.respond(0, view);
    super.close();
  }
}

/** @param {Readable} source @param {boolean} cloning whether the second branch gets clones @returns {Readable[]} */
const tee = (source, cloning) =>
  (source instanceof ByteReadable ? new ByteTee(source) : new ValueTee(source, cloning)).branches;

module.exports = { tee };
