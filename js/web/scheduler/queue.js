// The scheduler's runnable tasks: a binary heap by rank, then by age, from which any task can be moved or taken.

const { placeInHeap } = require('core/heap');

/** @typedef {{ rank: number, age: number, index: number }} Queued `index` is -1 outside the queue */

/** @param {Queued} a @param {Queued} b */
const precedes = (a, b) => (a.rank === b.rank ? a.age < b.age : a.rank < b.rank);

/** @template {Queued} T */
class TaskQueue {
  /** @type {T[]} */
  #heap = [];
  #added = 0;

  /** @returns {T | undefined} */
  get first() {
    return this.#heap[0];
  }

  /** @param {T} task */
  add(task) {
    task.age = this.#added++;
    task.index = this.#heap.push(task) - 1;
    this.reorder(task);
  }

  /** @param {T} task */
  remove(task) {
    const last = /** @type {T} */ (this.#heap.pop());
    if (last !== task) {
      last.index = task.index;
      this.reorder(last);
    }
    task.index = -1;
  }

  /** Moves a task to where its rank now puts it. @param {T} task */
  reorder(task) {
    placeInHeap(this.#heap, this.#heap.length, task, task.index, precedes);
  }
}

module.exports = { TaskQueue };
