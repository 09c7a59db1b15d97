// A number of users, each of which starts its next iteration when its last has ended.

const { now } = require('core/agent');
const { setAlarm } = require('web/alarm');
const { setImmediate } = require('web/immediates');
const { clearInterval, setInterval } = require('web/timers');
const { ACTIVE_USERS, CREATED_USERS, ITERATIONS_LEFT, Ramp, STOPPING, shareOf } = require('heddle/load/schedule');
const { USERS_PER_TURN, throttle } = require('heddle/load/throttle');

/** @typedef {import('heddle/load/user').User} User */

const RAMP_MILLISECONDS = 10;
/** Iterations that await only promises would never let the loop turn, so this often each user waits for that. */
const SLICE_MILLISECONDS = 10;
/** After an error, a user pauses. Each further error in a row doubles the pause. */
const FIRST_PAUSE_MILLISECONDS = 100;
const LONGEST_PAUSE_MILLISECONDS = 1000;

class ClosedModel {
  #job;
  #ramp;
  /** @type {User[]} */
  #users = [];
  /** @type {boolean[]} */
  #isWorking = [];
  #working = 0;
  /** The users below this index should be working. */
  #wanted = 0;
  #started = 0;
  #isStarting = false;
  #sliceEnd = now() + SLICE_MILLISECONDS;
  /** @type {Promise<void> | undefined} */
  #turn;
  /** @type {import('web/timers').Timeout | undefined} */
  #ramping;
  /** @type {PromiseWithResolvers<void>} */
  #done = Promise.withResolvers();

  /** @param {import('heddle/load/agent').Job} job */
  constructor(job) {
    this.#job = job;
    this.#ramp = new Ramp(job.plan.level, job.plan.stages);
  }

  run() {
    const { plan } = this.#job;
    if (plan.stages.length === 0) {
      this.#want(plan.users);
    } else {
      this.#ramping = setInterval(() => this.#followRamp(), RAMP_MILLISECONDS);
      this.#followRamp();
    }
    return this.#done.promise;
  }

  #followRamp() {
    const { start, end, cells } = this.#job;
    if (now() < end && cells[STOPPING] === 0) return this.#want(Math.round(this.#ramp.levelAt(now() - start)));
    clearInterval(this.#ramping);
    this.#ramping = undefined;
    return this.#want(0);
  }

  /** @param {number} total in the whole test */
  #want(total) {
    this.#wanted = shareOf(total, this.#job.partition);
    this.#started = Math.min(this.#started, this.#wanted);
    if (!this.#isStarting) this.#startUsers();
  }

  #startUsers() {
    const { end, cells, createUser, partition } = this.#job;
    for (let count = 0; this.#started < this.#wanted && now() < end && cells[STOPPING] === 0; count++) {
      this.#isStarting = true;
      if (count === USERS_PER_TURN) return void setImmediate(() => this.#startUsers());
      const index = this.#started++;
      if (this.#isWorking[index]) continue;
      if (this.#users[index] === undefined) Atomics.add(cells, CREATED_USERS, 1);
      const user = (this.#users[index] ??= createUser(partition.first + partition.stride * index));
      user.session.run(() => this.#work(user, index));
    }
    this.#isStarting = false;
    // Each user was given its first iteration, and those that never started give it back.
    if (this.#job.plan.iterations !== undefined) Atomics.add(cells, ITERATIONS_LEFT, this.#wanted - this.#started);
    return this.#settle();
  }

  #settle() {
    if (this.#working === 0 && !this.#isStarting && this.#ramping === undefined) this.#done.resolve();
  }

  #nextTurn() {
    return (this.#turn ??= new Promise((resolve) =>
      setImmediate(() => {
        this.#turn = undefined;
        this.#sliceEnd = now() + SLICE_MILLISECONDS;
        resolve();
      }),
    ));
  }

  /** @param {User} user @param {number} index */
  async #work(user, index) {
    const { iterate, onError, cells, end, plan } = this.#job;
    const isCounted = plan.iterations !== undefined;
    let time = now();
    let pause = 0;
    this.#isWorking[index] = true;
    this.#working++;
    Atomics.add(cells, ACTIVE_USERS, 1);
    do {
      try {
        await iterate(user.view);
      } catch (error) {
        onError(error);
      }
      if (user.tasks > 0) await user.awaitTasks();
      time = user.endIteration(time);
      pause = user.hasThrown ? Math.min(2 * pause || FIRST_PAUSE_MILLISECONDS, LONGEST_PAUSE_MILLISECONDS) : 0;
      user.hasThrown = false;
      if (pause > 0 && (!isCounted || cells[ITERATIONS_LEFT] > 0)) {
        // The error skipped the script's own sleep, and a target that fails fast would be flooded.
        const until = Math.min(time + pause, end);
        await new Promise((resolve) => setAlarm(until, () => throttle(() => resolve(undefined))));
        time = now();
      } else if (time > this.#sliceEnd) {
        await this.#nextTurn();
        time = now();
      }
    } while (
      time < end &&
      index < this.#wanted &&
      cells[STOPPING] === 0 &&
      (!isCounted || Atomics.sub(cells, ITERATIONS_LEFT, 1) > 0)
    );
    user.session.closeConnections();
    Atomics.sub(cells, ACTIVE_USERS, 1);
    this.#isWorking[index] = false;
    this.#working--;
    this.#settle();
  }
}

module.exports = { ClosedModel };
