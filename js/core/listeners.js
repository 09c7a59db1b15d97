// The listeners of one event target. A list is replaced rather than changed, so a dispatch needs no copy.
// A long list has an index, and keeps its removed listeners until they are half of it.

const { hook } = require('core/hooks');
const { SafeMap } = require('core/intrinsics');

const CAPTURE = 1;
const ONCE = 2;
const PASSIVE = 4;
/** It stands for an `on...` attribute. */
const HANDLER = 8;
/** It was added with Node's `on`, and gets a value in place of the event. */
const NODE_STYLE = 16;
const REMOVED = 32;

const LONG = 32;

/** @typedef {{ callback: any, flags: number, stopWatchingSignal: (() => void) | undefined }} Listener */

/** @type {readonly Listener[]} */
const NONE = [];

class Listeners {
  /** Kept apart from the map, since every message looks it up. */
  message = NONE;
  /** @type {Map<string, readonly Listener[]> | undefined} */
  #others;
  /** @type {Map<string, import('base/listener-index').ListenerIndex> | undefined} */
  #indexes;
  /** Told of each listener that is added, with its flags, or removed. @type {((type: string, added?: number) => void) | undefined} */
  onChange;

  /** @param {string} type */
  of(type) {
    return type === 'message' ? this.message : (this.#others?.get(type) ?? NONE);
  }

  /** Without the removed ones that `of` may have. @param {string} type */
  current(type) {
    const old = this.of(type);
    const list = [];
    for (let i = 0; i < old.length; i++) if ((old[i].flags & REMOVED) === 0) list[list.length] = old[i];
    return list;
  }

  /** @param {string} type */
  #indexOf(type) {
    const list = this.of(type);
    if (list.length < LONG) return undefined;
    const indexes = (this.#indexes ??= new SafeMap());
    if (!indexes.has(type)) indexes.set(type, new (hook('listenerIndex').ListenerIndex)(list));
    return indexes.get(type);
  }

  types() {
    return [...(this.message.length > 0 ? ['message'] : []), ...(this.#others?.keys() ?? [])];
  }

  /** @param {string} type @param {readonly Listener[]} list */
  #set(type, list) {
    if (type === 'message') this.message = list;
    else if (list.length > 0) (this.#others ??= new SafeMap()).set(type, list);
    else this.#others?.delete(type);
  }

  /** With no callback, finds the `on...` attribute's. @param {string} type @param {unknown} callback @param {number} capture */
  find(type, callback, capture) {
    const list = this.of(type);
    if (list.length >= LONG) return this.#indexOf(type)?.find(callback, capture);
    for (let i = 0; i < list.length; i++) {
      const { flags } = list[i];
      if (flags & HANDLER ? callback === undefined : list[i].callback === callback && (flags & CAPTURE) === capture)
        return list[i];
    }
    return undefined;
  }

  /** @param {string} type @param {unknown} callback @param {number} flags */
  add(type, callback, flags) {
    /** @type {Listener} */
    const listener = { callback, flags, stopWatchingSignal: undefined };
    const old = this.of(type);
    this.#indexOf(type)?.add(listener);
    if (old.length === 0 || flags & CAPTURE) {
      // At its target, an event goes to the capturing listeners first.
      const list = [];
      let i = 0;
      for (; i < old.length && old[i].flags & CAPTURE; i++) list[i] = old[i];
      for (list[i] = listener; i < old.length; i++) list[i + 1] = old[i];
      this.#set(type, list);
    } else {
      // A dispatch stops at the length that it began with, so appending in place is safe.
      /** @type {Listener[]} */ (old)[old.length] = listener;
    }
    this.onChange?.(type, flags);
    return listener;
  }

  /** @param {string} type @param {Listener | undefined} listener */
  remove(type, listener) {
    if (listener === undefined || listener.flags & REMOVED) return;
    const index = this.#indexOf(type);
    index?.remove(listener);
    listener.flags |= REMOVED;
    listener.stopWatchingSignal?.();
    if (index === undefined || index.size * 2 < this.of(type).length) {
      this.#indexes?.delete(type);
      this.#set(type, this.current(type));
    }
    this.onChange?.(type);
  }
}

module.exports = { Listeners, CAPTURE, ONCE, PASSIVE, HANDLER, NODE_STYLE, REMOVED };
