// Shares the agent's inotify watches among their subscribers, since one file has one watch.

const { reportException } = require('core/loop');

const native = binding('watch');

/**
 * - gone: the file no longer exists, and the subscription has ended
 * - overflow: the system dropped events
 * @typedef {(kind: WatchEventKind, name: Uint8Array | undefined, isFolder: boolean) => void} Subscriber
 */

/** @type {Map<number, Set<Subscriber>>} */
const watches = new Map();

/** @param {number} id @param {WatchEventKind} kind @param {Uint8Array | undefined} name @param {boolean} isFolder */
function deliver(id, kind, name, isFolder) {
  for (const subscribers of kind === 'overflow' ? [...watches.values()] : [watches.get(id) ?? new Set()]) {
    for (const subscriber of Array.from(subscribers)) {
      try {
        if (subscribers.has(subscriber)) subscriber(kind, name, isFolder);
      } catch (error) {
        reportException(error);
      }
    }
  }
  if (kind === 'gone' && watches.delete(id)) native.remove(id);
}

/** Returns the function that ends the subscription. @param {Uint8Array} path @param {Subscriber} subscriber */
function subscribe(path, subscriber) {
  const id = native.add(path, deliver);
  const subscribers = watches.get(id) ?? new Set();
  watches.set(id, subscribers.add(subscriber));
  return () => {
    subscribers.delete(subscriber);
    if (subscribers.size > 0 || watches.get(id) !== subscribers) return;
    watches.delete(id);
    native.remove(id);
  };
}

module.exports = { subscribe };
