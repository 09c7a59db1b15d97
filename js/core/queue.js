/**
 * First in, first out, without array methods that a script could patch.
 * @template T
 */
class Queue {
  /** @typedef {{ item: T, next: Entry | undefined }} Entry */
  /** @type {Entry | undefined} */
  #first;
  /** @type {Entry | undefined} */
  #last;
  size = 0;

  /** @param {T} item */
  push(item) {
    const entry = { item, next: undefined };
    if (this.#last === undefined) this.#first = entry;
    else this.#last.next = entry;
    this.#last = entry;
    this.size++;
  }

  /** The queue must not be empty. */
  shift() {
    const entry = /** @type {Entry} */ (this.#first);
    this.#first = entry.next;
    // A dead entry in the old generation would otherwise keep all later ones from being collected young.
    entry.next = undefined;
    if (--this.size === 0) this.#last = undefined;
    return entry.item;
  }
}

module.exports = { Queue };
