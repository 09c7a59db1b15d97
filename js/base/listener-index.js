// Finds a listener in a long list without searching it. core/listeners makes one only for such a list.

const { SafeMap } = require('core/intrinsics');
const { CAPTURE, HANDLER } = require('core/listeners');

/** @typedef {import('core/listeners').Listener} Listener */

/** @param {Listener} listener */
const keyOf = ({ callback, flags }) => (flags & HANDLER ? undefined : callback);

class ListenerIndex {
  /** By callback: those that do not capture, and those that do. @type {Map<unknown, Listener>[]} */
  #maps = [new SafeMap(), new SafeMap()];

  /** @param {readonly Listener[]} list */
  constructor(list) {
    for (let i = 0; i < list.length; i++) this.add(list[i]);
  }

  get size() {
    return this.#maps[0].size + this.#maps[CAPTURE].size;
  }

  /** @param {unknown} callback @param {number} capture */
  find(callback, capture) {
    return this.#maps[capture].get(callback);
  }

  /** @param {Listener} listener */
  add(listener) {
    this.#maps[listener.flags & CAPTURE].set(keyOf(listener), listener);
  }

  /** @param {Listener} listener */
  remove(listener) {
    this.#maps[listener.flags & CAPTURE].delete(keyOf(listener));
  }
}

module.exports = { ListenerIndex };
