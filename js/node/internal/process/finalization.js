// `process.finalization`: callbacks at the program's end, for objects that have not been collected by then.

const { checkType, invalidType } = require('base/errors');
const process = require('node/process');

/** @typedef {(target: object, event: string) => void} Finalizer */
/** @type {Set<{ target: WeakRef<object>, callback: Finalizer, event: string }>} */
const entries = new Set();
const registry = new FinalizationRegistry((/** @type {any} */ entry) => entries.delete(entry));

for (const event of ['exit', 'beforeExit']) {
  process.on(event, () => {
    for (const entry of entries) {
      if (entry.event !== event) continue;
      entries.delete(entry);
      const target = entry.target.deref();
      if (target) entry.callback(target, event);
    }
  });
}

/** @param {string} event @param {object} target @param {Finalizer} callback */
function register(event, target, callback) {
  if (Object(target) !== target) throw invalidType('obj', 'of type object', target);
  checkType(callback, 'function', 'callback');
  const entry = { target: new WeakRef(target), callback, event };
  entries.add(entry);
  registry.register(target, entry, target);
}

/** @param {object} target */
function unregister(target) {
  registry.unregister(target);
  for (const entry of entries) if (entry.target.deref() === target) entries.delete(entry);
}

module.exports = { register, unregister };
