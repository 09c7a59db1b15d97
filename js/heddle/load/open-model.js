// Iterations that arrive on a timetable, whether or not earlier ones have ended. Each is timed from when it was due.

const { now } = require('core/agent');
const { BUILT_IN } = require('heddle/load/instruments');
const { ACTIVE_USERS, Ramp, STOPPING, shareOf } = require('heddle/load/schedule');
const { testTags } = require('heddle/load/tags');
const { USERS_PER_TURN } = require('heddle/load/turnstile');

const native = binding('load');

/** @typedef {import('heddle/load/user').User} User */

const LONGEST_WAIT_MILLISECONDS = 50;
/** An iteration that was due within the test may still start this long after its end. */
const LAST_CALL_MILLISECONDS = 1000;
/** Rounding in a ramp's area must not add an arrival. */
const EPSILON = 1e-6;

class OpenModel {
  #job;
  #ramp;
  #total;
  #mostUsers;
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
    const { plan, hand } = job;
    this.#job = job;
    this.#ramp = new Ramp(plan.level, plan.stages);
    this.#total = shareOf(Math.min(Math.ceil(this.#ramp.area - EPSILON), plan.iterations ?? Infinity), hand);
    this.#mostUsers = shareOf(plan.users, hand);
  }

  run() {
    native.startPacer(() => this.#pace());
    this.#pace();
    return this.#done.promise;
  }

  #pace() {
    const { start, end, hand, cells } = this.#job;
    if (now() > end + LAST_CALL_MILLISECONDS) this.#dropUpTo(this.#total);
    for (let count = 0; cells[STOPPING] === 0; count++) {
      const time = now();
      const isLast = this.#handled === this.#total;
      if (isLast && time >= end) break;
      const due = isLast ? end : start + this.#ramp.timeOf(hand.first + hand.stride * this.#handled);
      if (due > time || count === USERS_PER_TURN)
        return native.wakeAfter(Math.min(due - time, LONGEST_WAIT_MILLISECONDS));
      const user =
        this.#idle.pop() ?? (this.#created < this.#mostUsers ? this.#job.createUser(this.#created++) : undefined);
      if (user === undefined) {
        this.#dropUpTo(Math.max(this.#handled + 1, shareOf(this.#ramp.areaAt(time - start), hand)));
      } else {
        this.#handled++;
        user.session.run(() => this.#work(user, due));
      }
    }
    this.#isArriving = false;
    return this.#settle();
  }

  /** @param {number} count */
  #dropUpTo(count) {
    const dropped = Math.min(count, this.#total) - this.#handled;
    this.#handled += dropped;
    if (dropped > 0) testTags().add(BUILT_IN.dropped, dropped);
  }

  #settle() {
    if (!this.#isArriving && this.#idle.length === this.#created) this.#done.resolve();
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
    user.endIteration(due);
    Atomics.sub(cells, ACTIVE_USERS, 1);
    this.#idle.push(user);
    this.#settle();
  }
}

module.exports = { OpenModel };
