// A number of users, each of which starts its next iteration when its last has ended.

const { now } = require('core/agent');
const { setAlarm } = require('web/alarm');
const { setImmediate } = require('web/immediates');
const { ACTIVE_USERS, CREATED_USERS, ITERATIONS_LEFT, Ramp, STOPPING, shareOf } = require('heddle/load/schedule');
const { USERS_PER_TURN, throttle } = require('heddle/load/throttle');

/** @typedef {import('heddle/load/user').User} User */

/** A steep ramp takes several steps at once. */
const SHORTEST_RAMP_WAIT_MILLISECONDS = 1;
/** A ramp looks this often whether the test was stopped. */
const LONGEST_RAMP_WAIT_MILLISECONDS = 50;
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
  /** For users that the ramp no longer wants, how to call off their interruption. @type {Map<number, () => void>} */
  #leaving = new Map();
  #working = 0;
  /** The users below this index should be working. */
  #wanted = 0;
  #started = 0;
  #isStarting = false;
  #sliceEnd = now() + SLICE_MILLISECONDS;
  /** @type {Promise<void> | undefined} */
  #turn;
  #isRamping = false;
  /** @type {PromiseWithResolvers<void>} */
  #done = Promise.withResolvers();

  /** @param {import('heddle/load/scenario-run').ScenarioRun} job */
  constructor(job) {
    this.#job = job;
    this.#ramp = new Ramp(job.scenario.level, job.scenario.stages);
  }

  run() {
    const { scenario } = this.#job;
    if (scenario.stages.length === 0) this.#want(scenario.users);
    else this.#followRamp();
    return this.#done.promise;
  }

  cutOff() {
    for (const index of this.#users.keys()) this.#interrupt(index);
  }

  /** @param {number} index */
  #interrupt(index) {
    if (!this.#isWorking[index]) return;
    const user = this.#users[index];
    // One that is pausing ends by itself.
    if (!user.isIterating) return;
    this.#job.interrupt(user);
    this.#release(index);
  }

  /** @param {number} index */
  #release(index) {
    this.#stay(index);
    this.#isWorking[index] = false;
    this.#working--;
    this.#settle();
  }

  /** @param {number} index */
  #stay(index) {
    this.#leaving.get(index)?.();
    this.#leaving.delete(index);
  }

  /** @param {number} total */
  #rampTo(total) {
    const { scenario, partition } = this.#job;
    const deadline = now() + scenario.gracefulRampDown;
    for (let index = shareOf(total, partition); index < this.#started && deadline < Infinity; index++) {
      if (this.#isWorking[index])
        this.#leaving.set(
          index,
          setAlarm(deadline, () => this.#interrupt(index)),
        );
    }
    this.#want(total);
  }

  #followRamp() {
    const { start, end, cells, scenario } = this.#job;
    const time = now();
    this.#isRamping = time < end && cells[STOPPING] === 0;
    if (!this.#isRamping) return this.#want(0);
    const [ramp, elapsed] = [this.#ramp, time - start];
    const step = Math.max(start + ramp.nextStepAfter(elapsed), time + SHORTEST_RAMP_WAIT_MILLISECONDS);
    setAlarm(Math.min(step, end, time + LONGEST_RAMP_WAIT_MILLISECONDS), () => this.#followRamp());
    return this.#rampTo(scenario.awaitsWholeSteps ? ramp.stepAt(elapsed) : Math.round(ramp.levelAt(elapsed)));
  }

  /** @param {number} total in the whole test */
  #want(total) {
    this.#wanted = shareOf(total, this.#job.partition);
    this.#started = Math.min(this.#started, this.#wanted);
    if (!this.#isStarting) this.#startUsers();
  }

  #startUsers() {
    const { end, cells, partition } = this.#job;
    for (let count = 0; this.#started < this.#wanted && now() < end && cells[STOPPING] === 0; count++) {
      this.#isStarting = true;
      if (count === USERS_PER_TURN) return void setImmediate(() => this.#startUsers());
      const index = this.#started++;
      this.#stay(index);
      if (this.#isWorking[index]) continue;
      let user = this.#users[index];
      if (user === undefined) Atomics.add(cells, CREATED_USERS, 1);
      // What is left of an interrupted iteration must stay cut off, so a new user takes its place.
      if (user === undefined || user.isInterrupted)
        user = this.#users[index] = this.#job.createUser(partition.first + partition.stride * index);
      user.run(() => this.#work(user, index));
    }
    this.#isStarting = false;
    // Each user was given its first iteration, and those that never started give it back.
    if (this.#job.iterations !== undefined) Atomics.add(cells, ITERATIONS_LEFT, this.#wanted - this.#started);
    return this.#settle();
  }

  #settle() {
    if (this.#working === 0 && !this.#isStarting && !this.#isRamping) this.#done.resolve();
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
    const { onError, cells, end, scenario } = this.#job;
    const isCounted = scenario.iterations !== undefined;
    let left = scenario.iterationsPerUser;
    let time = now();
    let pause = 0;
    this.#isWorking[index] = true;
    this.#working++;
    Atomics.add(cells, ACTIVE_USERS, 1);
    do {
      user.isIterating = true;
      try {
        await this.#job.iterate(user);
      } catch (error) {
        if (!user.isInterrupted) onError(error);
      }
      if (user.tasks > 0) await user.awaitTasks();
      if (user.isInterrupted) return;
      user.isIterating = false;
      left--;
      const began = time;
      time = user.endIteration(time);
      pause = user.hasThrown ? Math.min(2 * pause || FIRST_PAUSE_MILLISECONDS, LONGEST_PAUSE_MILLISECONDS) : 0;
      user.hasThrown = false;
      // The error skipped the script's own sleep, and a target that fails fast would be flooded.
      const backOff = pause > 0 && left > 0 && (!isCounted || cells[ITERATIONS_LEFT] > 0) ? pause : 0;
      const until = Math.max(time + backOff, began + scenario.minIterationDuration);
      if (until > time) {
        await this.#job.rest(until);
        await new Promise((resolve) => throttle(() => resolve(undefined)));
        time = now();
      } else if (time > this.#sliceEnd) {
        await this.#nextTurn();
        time = now();
      }
    } while (
      time < end &&
      left > 0 &&
      index < this.#wanted &&
      cells[STOPPING] === 0 &&
      (!isCounted || Atomics.sub(cells, ITERATIONS_LEFT, 1) > 0)
    );
    user.session.closeConnections();
    Atomics.sub(cells, ACTIVE_USERS, 1);
    this.#release(index);
  }
}

module.exports = { ClosedModel };
