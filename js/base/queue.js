// A first-in, first-out queue whose `shift` takes constant time however long it is.

/** @template T */
class Queue {
  /** @type {(T | undefined)[]} */
  #items = [];
  #head = 0;
  length = 0;

  /** @param {T} item */
  push(item) {
    this.#items[this.#head + this.length++] = item;
  }

  /** @param {T} item */
  unshift(item) {
    if (this.#head === 0) {
      this.#head = (this.length >> 1) + 1;
      this.#items = Array.from({ length: this.#head }, () => /** @type {T | undefined} */ (undefined)).concat(
        this.#items,
      );
    }
    this.#items[--this.#head] = item;
    this.length++;
  }

  /** The queue must not be empty. */
  peek() {
    return /** @type {T} */ (this.#items[this.#head]);
  }

  /** The queue must not be empty. */
  shift() {
    const item = this.peek();
    this.#items[this.#head++] = undefined;
    if (--this.length === 0) {
      if (this.#head > 1024) this.#items = [];
      this.#head = 0;
    } else if (this.#head > 1024 && this.#head > this.length) {
      this.#items = this.toArray();
      this.#head = 0;
    }
    return item;
  }

  toArray() {
    return /** @type {T[]} */ (this.#items.slice(this.#head, this.#head + this.length));
  }

  /** Empties the queue and returns what it held. */
  drain() {
    const items = this.toArray();
    this.#items = [];
    this.#head = this.length = 0;
    return items;
  }
}

module.exports = { Queue };
