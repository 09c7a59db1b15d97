// A first-in, first-out queue that allocates nothing for an item. core/queue is the smaller one of the snapshot.

/** An empty queue keeps a ring of at most this length. */
const LONGEST_IDLE_RING = 1024;

/** @template T */
class Queue {
  /** Its length is a power of two. @type {(T | undefined)[]} */
  #ring = [undefined, undefined];
  #head = 0;
  length = 0;

  /** @param {T} item */
  push(item) {
    if (this.length === this.#ring.length) this.#grow();
    this.#ring[(this.#head + this.length++) & (this.#ring.length - 1)] = item;
  }

  /** @param {T} item */
  unshift(item) {
    if (this.length === this.#ring.length) this.#grow();
    this.#head = (this.#head - 1) & (this.#ring.length - 1);
    this.#ring[this.#head] = item;
    this.length++;
  }

  /** The queue must not be empty. */
  peek() {
    return /** @type {T} */ (this.#ring[this.#head]);
  }

  /** The queue must not be empty. */
  shift() {
    const item = this.peek();
    this.#ring[this.#head] = undefined;
    this.#head = (this.#head + 1) & (this.#ring.length - 1);
    if (--this.length === 0 && this.#ring.length > LONGEST_IDLE_RING) {
      this.#ring = [undefined, undefined];
      this.#head = 0;
    }
    return item;
  }

  toArray() {
    /** @type {T[]} */
    const items = [];
    for (let index = 0; index < this.length; index++) {
      items[index] = /** @type {T} */ (this.#ring[(this.#head + index) & (this.#ring.length - 1)]);
    }
    return items;
  }

  /** Empties the queue and returns what it held. */
  drain() {
    const items = this.toArray();
    while (this.length > 0) this.shift();
    return items;
  }

  #grow() {
    const ring = this.#ring;
    const { length } = ring;
    // What wrapped round moves to the new half, behind the rest.
    for (let index = 0; index < length; index++) {
      const isWrapped = index < this.#head;
      ring[length + index] = isWrapped ? ring[index] : undefined;
      if (isWrapped) ring[index] = undefined;
    }
  }
}

module.exports = { Queue };
