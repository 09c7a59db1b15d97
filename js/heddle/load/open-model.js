// Iterations that arrive on a timetable, whether or not earlier ones have ended. Each is timed from when it was due.
// The users are one pool: a worker that has none free passes the arrival to one that has.

const { now } = require('core/agent');
const { BUILT_IN } = require('heddle/load/instruments');
const {
  ACTIVE_USERS,
  CREATED_USERS,
  PACING_WORKERS,
  Ramp,
  STOPPING,
  idleCellOf,
  shareOf,
} = require('heddle/load/schedule');
const { testTags } = require('heddle/load/tags');
const { USERS_PER_TURN } = require('heddle/load/throttle');

const native = binding('load');

/** @typedef {import('heddle/load/user').User} User */

const LONGEST_WAIT_MILLISECONDS = 50;
/** An iteration that was due within the test may still start this long after its end. */
const LATEST_START_MILLISECONDS = 1000;
/** Rounding in a ramp's area must not add an arrival. */
const EPSILON = 1e-6;
/** How often a worker that has ended its own part looks whether the others have. */
const END_CHECK_MILLISECONDS = 1;

/**
 * Adds `step` to a cell unless it is at `limit`. Gives what it held, or -1.
 * @param {Int32Array} cells @param {number} index @param {number} step @param {number} limit
 */
function claim(cells, index, step, limit) {
  for (;;) {
    const held = Atomics.load(cells, index);
    if (held === limit) return -1;
    if (Atomics.compareExchange(cells, index, held, held + step) === held) return held;
  }
}

class OpenModel {
  #job;
  #ramp;
  #total;
  /** Counts those of `#idle` that no worker has claimed. */
  #idleCell;
  /** How many of this worker's arrivals have been started or dropped. */
  #handled = 0;
  /** The last to end is the next to start, so no more connections stay in use than are needed. @type {User[]} */
  #idle = [];
  #created = 0;
  #isArriving = true;
  /** @type {PromiseWithResolvers<void>} */
  #done = Promise.withResolvers();

  /** @param {import('heddle/load/agent').Job} job */
  constructor(job) {
    const { plan, partition } = job;
    this.#job = job;
    this.#ramp = new Ramp(plan.level, plan.stages);
    this.#total = shareOf(Math.min(Math.ceil(this.#ramp.area - EPSILON), plan.iterations ?? Infinity), partition);
    this.#idleCell = idleCellOf(job.slot);
  }

  run() {
    native.startPacer(() => (this.#isArriving ? this.#pace() : this.#settle()));
    this.#pace();
    return this.#done.promise;
  }

  #pace() {
    const { start, end, partition, cells } = this.#job;
    if (now() > end + LATEST_START_MILLISECONDS) this.#dropUpTo(this.#total);
    for (let count = 0; cells[STOPPING] === 0; count++) {
      const time = now();
      const isLast = this.#handled === this.#total;
      if (isLast && time >= end) break;
      const due = isLast ? end : start + this.#ramp.timeOf(partition.first + partition.stride * this.#handled);
      if (due > time || count === USERS_PER_TURN)
        return native.wakeAfter(Math.min(due - time, LONGEST_WAIT_MILLISECONDS));
      if (this.#dispatch(due)) this.#handled++;
      else this.#dropUpTo(Math.max(this.#handled + 1, shareOf(this.#ramp.areaAt(time - start), partition)));
    }
    this.#isArriving = false;
    Atomics.sub(cells, PACING_WORKERS, 1);
    return this.#settle();
  }

  /** Whether any worker had a user for it. @param {number} due */
  #dispatch(due) {
    const { cells, slot, workers, shard, createUser, passArrival } = this.#job;
    if (claim(cells, this.#idleCell, -1, 0) < 0) {
      const number = claim(cells, CREATED_USERS, 1, shareOf(this.#job.plan.users, shard));
      if (number < 0) {
        for (let other = 0; other < workers; other++) {
          if (other === slot || claim(cells, idleCellOf(other), -1, 0) < 0) continue;
          passArrival(other, due);
          return true;
        }
        return false;
      }
      this.#created++;
      this.#idle.push(createUser(shard.first + shard.stride * number));
    }
    this.startClaimed(due);
    return true;
  }

  /** Gives an arrival to an idle user that has been claimed for it. @param {number} due */
  startClaimed(due) {
    const user = /** @type {User} */ (this.#idle.pop());
    user.session.run(() => this.#work(user, due));
  }

  /** @param {number} count */
  #dropUpTo(count) {
    const dropped = Math.min(count, this.#total) - this.#handled;
    this.#handled += dropped;
    if (dropped > 0) testTags().add(BUILT_IN.dropped, dropped);
  }

  #settle() {
    if (this.#isArriving || this.#idle.length < this.#created) return;
    const { cells } = this.#job;
    const mayGetMore = Atomics.load(cells, PACING_WORKERS) > 0 || Atomics.load(cells, this.#idleCell) < this.#created;
    if (mayGetMore) native.wakeAfter(END_CHECK_MILLISECONDS);
    else this.#done.resolve();
  }

  /** @param {User} user @param {number} due */
  async #work(user, due) {
    const { iterate, onError, cells } = this.#job;
    Atomics.add(cells, ACTIVE_USERS, 1);
    user.lateness = now() - due;
    try {
      await iterate(user.view);
    } catch (error) {
      onError(error);
    }
    if (user.tasks > 0) await user.awaitTasks();
    user.endIteration(due);
    Atomics.sub(cells, ACTIVE_USERS, 1);
    this.#idle.push(user);
    Atomics.add(cells, this.#idleCell, 1);
    this.#settle();
  }
}

module.exports = { OpenModel };
