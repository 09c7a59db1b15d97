const { Queue } = require('base/queue');

/** Chunks, with the total of their sizes. */
class SizedQueue {
  /** @type {Queue<unknown>} */
  #chunks = new Queue();
  /** Absent when every chunk counts as 1. @type {Queue<number> | undefined} */
  #sizes;
  total = 0;

  /** @param {boolean} measured */
  constructor(measured) {
    if (measured) this.#sizes = new Queue();
  }

  get length() {
    return this.#chunks.length;
  }

  /** @param {unknown} chunk @param {number} size */
  push(chunk, size) {
    if (!(size >= 0 && size < Infinity)) throw new RangeError(`A chunk cannot have a size of ${size}`);
    this.#chunks.push(chunk);
    this.#sizes?.push(size);
    this.total += size;
  }

  peek() {
    return this.#chunks.peek();
  }

  shift() {
    const total = this.total - (this.#sizes === undefined ? 1 : this.#sizes.shift());
    this.total = total < 0 ? 0 : total; // rounding can overshoot
    return this.#chunks.shift();
  }

  clear() {
    while (this.length > 0) this.shift();
    this.total = 0;
  }
}

module.exports = { SizedQueue };
