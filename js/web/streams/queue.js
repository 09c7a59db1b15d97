/**
 * First in, first out, in a ring whose length is a power of two.
 * @template T
 */
class Queue {
  /** @type {(T | undefined)[]} */
  #ring = [undefined, undefined];
  #head = 0;
  length = 0;

  /** @param {T} item */
  push(item) {
    if (this.length === this.#ring.length) this.#grow();
    this.#ring[(this.#head + this.length++) & (this.#ring.length - 1)] = item;
  }

  /** The oldest item; the queue must not be empty. */
  peek() {
    return /** @type {T} */ (this.#ring[this.#head]);
  }

  /** Removes the oldest item; the queue must not be empty. */
  shift() {
    const item = this.peek();
    this.#ring[this.#head] = undefined;
    this.#head = (this.#head + 1) & (this.#ring.length - 1);
    this.length--;
    return item;
  }

  /** Empties the queue, and returns what it held. */
  drain() {
    const items = [];
    while (this.length > 0) items.push(this.shift());
    return items;
  }

  #grow() {
    const ring = this.#ring;
    const { length } = ring;
    // What wrapped round moves to the new half, behind the rest.
    for (let index = 0; index < length; index++) {
      const wrapped = index < this.#head;
      ring.push(wrapped ? ring[index] : undefined);
      if (wrapped) ring[index] = undefined;
    }
  }
}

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

module.exports = { Queue, SizedQueue };
