// setImmediate, and the check phase.

const { counts, AWAITED_IMMEDIATES, CLOSING, IMMEDIATES } = require('core/cells');
const { checkCallback, checkpoint, contextForTask, invoke } = require('core/loop');
const { Queue } = require('core/queue');
const { native } = require('core/require');

/** @type {Queue<Immediate>} */
const queue = new Queue();

class Immediate {
  _destroyed = false;
  _referenced = false;

  /** @param {Function} callback @param {unknown[] | undefined} args */
  constructor(callback, args) {
    this._onImmediate = callback;
    this._args = args;
    this._context = contextForTask();
  }

  ref() {
    return setReferenced(this, !this._destroyed);
  }

  unref() {
    return setReferenced(this, false);
  }

  hasRef() {
    return this._referenced;
  }

  [Symbol.dispose]() {
    clearImmediate(this);
  }
}

/** @param {Immediate} immediate @param {boolean} referenced */
function setReferenced(immediate, referenced) {
  counts[AWAITED_IMMEDIATES] += +referenced - +immediate._referenced;
  immediate._referenced = referenced;
  return immediate;
}

/** @param {Function} callback @param {unknown[]} args */
function setImmediate(callback, ...args) {
  checkCallback(callback);
  const immediate = new Immediate(callback, args.length > 0 ? args : undefined);
  queue.push(immediate);
  counts[IMMEDIATES] = 1;
  return setReferenced(immediate, true);
}

/** @param {unknown} immediate */
function clearImmediate(immediate) {
  if (immediate instanceof Immediate) setReferenced(immediate, false)._destroyed = true;
}

function runImmediates() {
  for (let left = queue.size; left > 0 && counts[CLOSING] === 0; left--) {
    const immediate = queue.shift();
    if (immediate._destroyed) continue;
    clearImmediate(immediate);
    native.noteTask?.(immediate._onImmediate);
    invoke(immediate._onImmediate, immediate, immediate._args, immediate._context);
    checkpoint();
  }
  counts[IMMEDIATES] = +(queue.size > 0);
}

module.exports = { Immediate, setImmediate, clearImmediate, runImmediates };
