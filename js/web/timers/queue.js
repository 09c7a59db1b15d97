// Timers in order of deadline, then of creation.
//
// Timers of one delay fall due in the order in which they were set, so each delay has a linked list, and setting or
// clearing a timer takes constant time. Only the lists are in a heap, by the deadline of their first timer.

const { times, NEXT_TIMER } = require('core/cells');
const { placeInHeap } = require('core/heap');
const { SafeMap } = require('core/intrinsics');

/**
 * @typedef {object} Entry
 * @property {number} _deadline
 * @property {List | undefined} _list
 * @property {Entry | undefined} _earlier
 * @property {Entry | undefined} _later
 */

class List {
  /** @type {Entry | undefined} */
  first;
  /** @type {Entry | undefined} */
  last;
  /** Never after the first timer's deadline. Clearing that timer leaves it early, until the list reaches the top. */
  deadline = Infinity;
  index = 0;

  /** @param {number} delay */
  constructor(delay) {
    this.delay = delay;
  }
}

/** @type {Map<number, List>} */
const lists = new SafeMap();
/** Its slots from `heapSize` on are unused: changing an array's length is slow. @type {List[]} */
const heap = [];
let heapSize = 0;
/** @type {List | undefined} */
let lastUsed;
/** The last list to become empty stays in `lists`, since a timer that is cleared is often set again. @type {List | undefined} */
let emptied;

/** At one deadline, the timer with the longer delay was set first. @param {List} a @param {List} b */
const isBefore = (a, b) => a.deadline < b.deadline || (a.deadline === b.deadline && a.delay > b.delay);

/** Puts `list` where it belongs, starting from `index`. @param {List} list @param {number} index */
function place(list, index) {
  placeInHeap(heap, heapSize, list, index, isBefore);
  times[NEXT_TIMER] = heap[0].deadline;
}

/** @param {Entry} entry @param {number} now @param {number} delay */
function enqueue(entry, now, delay) {
  let list = lastUsed?.delay === delay ? lastUsed : lists.get(delay);
  entry._deadline = now + delay;
  if (list === undefined) lists.set(delay, (list = new List(delay)));
  if (list.last === undefined) {
    list.first = entry;
    list.deadline = entry._deadline;
    place(list, heapSize++);
  } else {
    list.last._later = entry;
  }
  entry._earlier = list.last;
  entry._list = lastUsed = list;
  list.last = entry;
}

/** @param {Entry} entry */
function dequeue(entry) {
  const { _list: list, _earlier: earlier, _later: later } = entry;
  if (list === undefined) return;
  entry._list = entry._earlier = entry._later = undefined;
  if (earlier === undefined) list.first = later;
  else earlier._later = later;
  if (later === undefined) list.last = earlier;
  else later._earlier = earlier;
  if (list.first !== undefined) return;

  if (emptied !== undefined && emptied !== list && emptied.first === undefined) lists.delete(emptied.delay);
  lastUsed = emptied = list;
  const moved = heap[--heapSize];
  if (moved !== list) place(moved, list.index);
  else if (heapSize === 0) times[NEXT_TIMER] = Infinity;
  if (heap.length > heapSize * 2 + 16) heap.length = heapSize;
}

/** The earliest timer, if it is due at `now`. @param {number} now */
function firstDue(now) {
  while (times[NEXT_TIMER] <= now) {
    const list = heap[0];
    const first = /** @type {Entry} */ (list.first);
    if (list.deadline === first._deadline) return first;
    list.deadline = first._deadline;
    place(list, 0);
  }
  return undefined;
}

/** @returns {Generator<Entry>} */
function* entries() {
  for (const list of lists.values()) for (let entry = list.first; entry; entry = entry._later) yield entry;
}

module.exports = { enqueue, dequeue, entries, firstDue };
