// Goes through a run of slots, whose values are made a batch at a time.

/** @extends {Iterator<any>} */
class SlotIterator extends Iterator {
  #memory;
  #index;
  #end;
  /** @type {any[]} */
  #batch = [];
  #position = 0;

  /** @param {import('heddle/share/memory').Memory} memory @param {number} index @param {number} count */
  constructor(memory, index, count) {
    super();
    this.#memory = memory;
    this.#index = index;
    this.#end = index + count;
  }

  /** @returns {IteratorResult<any>} */
  next() {
    const done = this.#position === this.#batch.length && !this.#refill();
    // With one place that makes the result, optimised code does not allocate it.
    return /** @type {any} */ ({ value: done ? undefined : this.#batch[this.#position++], done });
  }

  #refill() {
    if (this.#index === this.#end) return false;
    this.#batch = this.#memory.batch(this.#index, this.#end);
    this.#index += this.#batch.length;
    this.#position = 0;
    return true;
  }
}

module.exports = { SlotIterator };
