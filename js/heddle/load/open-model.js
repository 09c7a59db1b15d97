// Iterations that arrive on a timetable, whether or not earlier ones have ended. Each is timed from when it was due.
// The users are one pool: a worker that has none free passes the arrival to one that has.

const { now } = require('core/agent');
const { Pacer } = require('heddle/load/pacer');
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
const { USERS_PER_TURN } = require('heddle/load/throttle');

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
  /** The ramp's area when the first arrival is due. */
  #lead;
  /** Counts those of `#idle` that no worker has claimed. */
  #idleCell;
  /** How many of this worker's arrivals have been started or dropped. */
  #handled = 0;
  /** The last to end is the next to start, so no more connections stay in use than are needed. @type {User[]} */
  #idle = [];
  /** Those that it has made and not cut off. @type {Set<User>} */
  #users = new Set();
  #isCutOff = false;
  #pacer = new Pacer(() => (this.#isArriving ? this.#pace() : this.#settle()));
  #isArriving = true;
  /** @type {PromiseWithResolvers<void>} */
  #done = Promise.withResolvers();

  /** @param {import('heddle/load/scenario-run').ScenarioRun} job */
  constructor(job) {
    const { scenario, partition } = job;
    this.#job = job;
    this.#ramp = new Ramp(scenario.level, scenario.stages);
    const { area } = this.#ramp;
    const arrivals = scenario.awaitsWholeSteps ? Math.floor(area + EPSILON) : Math.ceil(area - EPSILON);
    this.#lead = scenario.awaitsWholeSteps ? 1 - 2 * EPSILON : 0;
    this.#total = shareOf(Math.min(arrivals, scenario.iterations ?? Infinity), partition);
    this.#idleCell = idleCellOf(job.slot);
  }

  /** Makes this worker's first users. Every worker does so before any runs. @param {number} count */
  preallocate(count) {
    const { cells, partition } = this.#job;
    for (let index = count - 1; index >= 0; index--) {
      const user = this.#job.createUser(partition.first + partition.stride * index);
      this.#users.add(user);
      this.#idle.push(user);
    }
    Atomics.add(cells, CREATED_USERS, count);
    Atomics.add(cells, this.#idleCell, count);
  }

  run() {
    this.#pace();
    return this.#done.promise;
  }

  cutOff() {
    this.#isCutOff = true;
    for (const user of this.#users.difference(new Set(this.#idle))) {
      this.#users.delete(user);
      this.#job.interrupt(user);
    }
    this.#settle();
  }

  #pace() {
    const { start, end, partition, cells } = this.#job;
    if (this.#isCutOff || now() > end + LATEST_START_MILLISECONDS) this.#dropUpTo(this.#total);
    for (let count = 0; cells[STOPPING] === 0; count++) {
      const time = now();
      const isLast = this.#handled === this.#total;
      if (isLast && time >= end) break;
      const due = isLast
        ? end
        : start + this.#ramp.timeOf(this.#lead + partition.first + partition.stride * this.#handled);
      if (due > time || count === USERS_PER_TURN)
        return this.#pacer.wakeAt(Math.min(due, time + LONGEST_WAIT_MILLISECONDS));
      if (this.#dispatch(due)) this.#handled++;
      else
        this.#dropUpTo(Math.max(this.#handled + 1, shareOf(this.#ramp.areaAt(time - start) - this.#lead, partition)));
    }
    this.#isArriving = false;
    Atomics.sub(cells, PACING_WORKERS, 1);
    return this.#settle();
  }

  /** Whether any worker had a user for it. @param {number} due */
  #dispatch(due) {
    const { cells, slot, workers, shard, passArrival } = this.#job;
    if (claim(cells, this.#idleCell, -1, 0) < 0) {
      const number = claim(cells, CREATED_USERS, 1, shareOf(this.#job.scenario.users, shard));
      if (number < 0) {
        for (let other = 0; other < workers; other++) {
          if (other === slot || claim(cells, idleCellOf(other), -1, 0) < 0) continue;
          passArrival(other, due);
          return true;
        }
        return false;
      }
      const user = this.#job.createUser(shard.first + shard.stride * number);
      this.#users.add(user);
      this.#idle.push(user);
    }
    this.startClaimed(due);
    return true;
  }

  /** Gives an arrival to an idle user that has been claimed for it. @param {number} due */
  startClaimed(due) {
    const user = /** @type {User} */ (this.#idle.pop());
    user.run(() => this.#work(user, due));
  }

  /** @param {number} count */
  #dropUpTo(count) {
    const dropped = Math.min(count, this.#total) - this.#handled;
    this.#handled += dropped;
    if (dropped > 0) this.#job.tags.add(BUILT_IN.dropped, dropped);
  }

  #settle() {
    if (this.#isArriving || this.#idle.length < this.#users.size) return undefined;
    const { cells } = this.#job;
    const mayGetMore =
      Atomics.load(cells, PACING_WORKERS) > 0 || Atomics.load(cells, this.#idleCell) < this.#users.size;
    if (mayGetMore) return this.#pacer.wakeAt(now() + END_CHECK_MILLISECONDS);
    for (const user of this.#idle) user.session.closeConnections();
    return this.#done.resolve();
  }

  /** @param {User} user @param {number} due */
  async #work(user, due) {
    const { onError, cells } = this.#job;
    Atomics.add(cells, ACTIVE_USERS, 1);
    user.lateness = now() - due;
    try {
      await this.#job.iterate(user);
    } catch (error) {
      if (!user.isInterrupted) onError(error);
    }
    if (user.tasks > 0) await user.awaitTasks();
    if (user.isInterrupted) return;
    const until = due + this.#job.scenario.minIterationDuration;
    const ended = user.endIteration(due);
    Atomics.sub(cells, ACTIVE_USERS, 1);
    if (until > ended) await this.#job.rest(until);
    this.#idle.push(user);
    Atomics.add(cells, this.#idleCell, 1);
    this.#settle();
  }
}

module.exports = { OpenModel };
