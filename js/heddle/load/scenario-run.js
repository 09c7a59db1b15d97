// One worker's part of one scenario. The models say when users work; this makes them, and begins their iterations.

const { agent, now } = require('core/agent');
const { setAlarm } = require('web/alarm');
const { BUILT_IN } = require('heddle/load/instruments');
const {
  ACTIVE_USERS,
  INTERRUPTED_ITERATIONS,
  STARTED_ITERATIONS,
  STOPPING,
  cutOffOf,
  shareOf,
} = require('heddle/load/schedule');
const { scenarioTags } = require('heddle/load/tags');
const { idAt } = require('heddle/load/user-ids');

/** @typedef {import('heddle/load/user').User} User */

/**
 * All that a kind of script has to provide.
 * @typedef {object} Driver
 * @property {(id: number, run: ScenarioRun) => User} createUser ids are from 1, and unique in the whole test
 * @property {(run: ScenarioRun) => Promise<void>} [prepare] before the test's clock starts
 * @property {(user: User) => unknown} iterate runs one iteration, and may return a promise
 */

/**
 * @typedef {object} Host
 * @property {(worker: number, due: number) => void} passArrival
 * @property {(error: unknown) => void} onError
 */

const STOP_CHECK_MILLISECONDS = 100;
const REST_CHECK_MILLISECONDS = 1000;

class ScenarioRun {
  /** On this worker's clock. */
  start = 0;
  end = 0;
  #driver;

  /**
   * @param {import('heddle/load/shares').Share} share
   * @param {number} slot this worker's place among those of the scenario
   * @param {Driver} driver @param {Host} host
   */
  constructor({ scenario, shard, localIds, workers, cells, iterations }, slot, driver, host) {
    this.scenario = scenario;
    this.shard = shard;
    this.localIds = localIds;
    this.workers = workers;
    this.cells = cells;
    this.iterations = iterations;
    this.slot = slot;
    /** Which arrivals or, in the closed model, which users are this worker's. */
    this.partition = { first: shard.first + shard.stride * slot, stride: shard.stride * workers };
    this.tags = scenarioTags(scenario);
    this.#driver = driver;
    this.passArrival = host.passArrival;
    this.onError = host.onError;
    this.model = scenario.isOpen
      ? new (require('heddle/load/open-model').OpenModel)(this)
      : new (require('heddle/load/closed-model').ClosedModel)(this);
  }

  /** In Unix milliseconds. */
  get startTime() {
    return agent.timeOrigin + this.start;
  }

  /** From 0 to 1. */
  get progress() {
    if (this.iterations === undefined) return Math.min(1, (now() - this.start) / this.scenario.duration);
    return Math.max(0, this.cells[STARTED_ITERATIONS] - this.cells[ACTIVE_USERS]) / this.iterations;
  }

  prepare() {
    return this.#driver.prepare?.(this);
  }

  /** @param {number} number from 0, in the whole scenario */
  idOf(number) {
    return idAt(this.scenario.ids, number);
  }

  /** @param {number} number from 0, in the whole scenario */
  createUser(number) {
    const user = this.#driver.createUser(this.idOf(number), this);
    user.idInInstance = idAt(this.localIds, shareOf(number, this.shard));
    user.join(this);
    return user;
  }

  /** @param {User} user */
  iterate(user) {
    user.iterationInInstance = Atomics.add(this.cells, STARTED_ITERATIONS, 1) >>> 0;
    user.view.iterationInTest = this.shard.first + this.shard.stride * user.iterationInInstance;
    return this.#driver.iterate(user);
  }

  /** Between a user's iterations. It ends early with the scenario or the test. @param {number} until */
  async rest(until) {
    const end = Math.min(until, this.end);
    do {
      const next = Math.min(end, now() + REST_CHECK_MILLISECONDS);
      await new Promise((resolve) => setAlarm(next, () => resolve(undefined)));
    } while (now() < end && this.cells[STOPPING] === 0);
  }

  /** @param {User} user whose iteration has run out of time */
  interrupt(user) {
    user.interrupt();
    Atomics.sub(this.cells, ACTIVE_USERS, 1);
    Atomics.add(this.cells, INTERRUPTED_ITERATIONS, 1);
    this.tags.add(BUILT_IN.interrupted, 1);
  }

  /** @param {number} testStart @param {number} testCutOff from the start; then the coordinator stops all workers */
  async run(testStart, testCutOff) {
    const { scenario, cells, model } = this;
    this.start = testStart + scenario.startTime;
    this.end = this.start + scenario.duration;
    const isWaiting = () => scenario.startTime > 0 && now() < this.start && cells[STOPPING] === 0;
    while (isWaiting()) {
      const until = Math.min(this.start, now() + STOP_CHECK_MILLISECONDS);
      await new Promise((resolve) => setAlarm(until, () => resolve(undefined)));
    }
    const cutOff = cutOffOf(scenario);
    const cancel = cutOff < testCutOff ? setAlarm(testStart + cutOff, () => model.cutOff()) : undefined;
    await model.run();
    cancel?.();
  }
}

module.exports = { ScenarioRun };
