// A worker's side of pool.reduce: it keeps a total, and answers each item with only its slot.

const { nodeError } = require('base/errors');
const { findTask, isThenable, worker } = require('heddle/pool/worker');

const native = binding('pool');

/** @typedef {import('heddle/pool/options').TaskName} TaskName */

/** By the job's number. @type {Map<number, Fold>} */
const folds = new Map();

/**
 * To change a total and not return it is an easy slip, which would otherwise show only on some runs.
 * @param {TaskName} name @param {unknown} before @param {unknown} after
 */
function checkReturned(name, before, after) {
  if (after !== undefined || typeof before !== 'object' || before === null) return after;
  const message = `${typeof name === 'string' ? name : name.label}() returned undefined. It must return the total.`;
  throw nodeError(TypeError, 'ERR_INVALID_RETURN_VALUE', message);
}

class Fold {
  /** Those that no item is using. There are several only if async items have overlapped. @type {unknown[]} */
  totals = [];
  count = 0;

  /** @param {number} number @param {number} id of an item that is running @param {{ name: TaskName, merge: TaskName, initial: unknown }} description */
  constructor(number, id, { name, merge, initial }) {
    this.name = name;
    this.step = findTask(name);
    this.mergeName = merge;
    this.merge = findTask(merge);
    this.totals.push(initial);
    native.followJob(worker.member, id);
    folds.set(number, this);
  }

  /** @param {unknown} item @param {number} id */
  run(item, id) {
    const { step, totals } = this;
    const before = totals.length > 0 ? totals.pop() : native.readJob(worker.member, id).initial;
    const total = step(before, item);
    return isThenable(total) ? this.#keepLater(before, total) : this.#keep(before, total);
  }

  /** @param {unknown} before @param {PromiseLike<unknown>} total */
  async #keepLater(before, total) {
    return this.#keep(before, await total);
  }

  /** @param {unknown} before @param {unknown} total */
  #keep(before, total) {
    this.totals.push(checkReturned(this.name, before, total));
    this.count++;
    return worker.slot;
  }
}

/** Ends a fold, and joins other workers' totals to this one's. @param {{ job: number, count: number }} expected @param {unknown[]} others */
async function finish({ job, count }, others) {
  const fold = folds.get(job);
  if (fold?.count !== count) {
    forget(job);
    throw nodeError(Error, 'ERR_WORKER_EXITED', "One of the pool's workers ended, and its total was lost");
  }
  const { merge, mergeName } = fold;
  const totals = [...fold.totals, ...others];
  forget(job);
  let total = totals.shift();
  for (const other of totals) total = checkReturned(mergeName, total, await merge(total, other));
  return total;
}

/** Also called by natives/parallel/src/pool/settings.rs, when the call has failed. @param {number} job */
function forget(job) {
  folds.get(job)?.totals.splice(0);
  folds.delete(job);
}

module.exports = { Fold, folds, finish, forget };
