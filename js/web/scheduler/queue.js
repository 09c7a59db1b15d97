// The scheduler's runnable tasks: a binary heap by rank, then by age, from which any task can be moved or taken.

/** @typedef {{ rank: number, age: number, place: number }} Queued `place` is -1 outside the queue */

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
    task.place = this.#heap.push(task) - 1;
    this.reorder(task);
  }

  /** @param {T} task */
  remove(task) {
    const last = /** @type {T} */ (this.#heap.pop());
    if (last !== task) {
      last.place = task.place;
      this.reorder(last);
    }
    task.place = -1;
  }

  /** Moves a task to where its rank now puts it. @param {T} task */
  reorder(task) {
    const heap = this.#heap;
    let { place } = task;
    for (;;) {
      let other = (place - 1) >> 1;
      if (place === 0 || !precedes(task, heap[other])) {
        other = 2 * place + 1;
        if (other + 1 < heap.length && precedes(heap[other + 1], heap[other])) other++;
        if (other >= heap.length || !precedes(heap[other], task)) break;
      }
      heap[place] = heap[other];
      heap[place].place = place;
      place = other;
    }
    heap[place] = task;
    task.place = place;
  }
}

module.exports = { TaskQueue };
