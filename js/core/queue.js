/**
 * First in, first out, without array methods that a script could patch.
 * @template T
 */
class Queue {
  /** @typedef {{ item: T, next: Link | undefined }} Link */
  /** @type {Link | undefined} */
  #first;
  /** @type {Link | undefined} */
  #last;
  size = 0;

  /** @param {T} item */
  push(item) {
    const link = { item, next: undefined };
    if (this.#last === undefined) this.#first = link;
    else this.#last.next = link;
    this.#last = link;
    this.size++;
  }

  /** The queue must not be empty. */
  shift() {
    const link = /** @type {Link} */ (this.#first);
    this.#first = link.next;
    // A dead link in the old generation would otherwise keep all later ones from being collected young.
    link.next = undefined;
    if (--this.size === 0) this.#last = undefined;
    return link.item;
  }
}

module.exports = { Queue };
