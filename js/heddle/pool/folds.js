// A worker's side of pool.reduce: it keeps a total, and answers each item with only its slot.

const { nodeError } = require('base/errors');
const { findTask, isThenable, worker } = require('heddle/pool/worker');

const native = binding('pool');

/** @typedef {import('heddle/pool/options').TaskName} TaskName */

/** By the job's number. @type {Map<number, Fold>} */
const folds = new Map();

class Fold {
  /** Those that no item is using. There are several only if async items have overlapped. @type {unknown[]} */
  totals = [];
  count = 0;

  /** @param {number} number @param {number} id of an item that is running @param {{ name: TaskName, merge: TaskName, initial: unknown }} description */
  constructor(number, id, { name, merge, initial }) {
    this.name = name;
    this.step = findTask(name);
    this.merge = findTask(merge);
    this.totals.push(initial);
    native.followJob(worker.member, id);
    folds.set(number, this);
  }

  /** @param {unknown} item @param {number} id */
  run(item, id) {
    const { step, totals } = this;
    const total = step(totals.length > 0 ? totals.pop() : native.readJob(worker.member, id).initial, item);
    return isThenable(total) ? Promise.resolve(total).then(this.#keep) : this.#keep(total);
  }

  /** @param {unknown} total */
  #keep = (total) => {
    this.totals.push(total);
    this.count++;
    return worker.slot;
  };
}

/** Ends a fold, and joins other workers' totals to this one's. @param {{ job: number, count: number }} expected @param {unknown[]} others */
async function finish({ job, count }, others) {
  const fold = folds.get(job);
  if (fold?.count !== count) {
    forget(job);
    throw nodeError(Error, 'ERR_WORKER_EXITED', "One of the pool's workers ended, and its total was lost");
  }
  const { merge } = fold;
  const totals = [...fold.totals, ...others];
  forget(job);
  let total = totals.shift();
  for (const other of totals) total = await merge(total, other);
  return total;
}

/** Also called by natives/parallel/src/pool/settings.rs, when the call has failed. @param {number} job */
function forget(job) {
  folds.get(job)?.totals.splice(0);
  folds.delete(job);
}

module.exports = { Fold, folds, finish, forget };
