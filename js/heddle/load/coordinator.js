// The main program of `heddle load`. It runs none of the script, so whatever the script does, it can keep time, hear
// signals and report.

const { exit, now } = require('core/agent');
const { clearInterval, setInterval } = require('web/timers');
const { hasShownAny, shouldShow } = require('heddle/load/errors');
const { BUILT_IN } = require('heddle/load/instruments');
const { Progress } = require('heddle/load/progress');
const { nameOf, redact } = require('heddle/load/redact');
const { recordLostRequests } = require('heddle/load/requests');
const { unixNow } = require('heddle/load/samples');
const { ACTIVE_USERS, ITERATIONS_LEFT, STOPPING } = require('heddle/load/schedule');
const { scenarioTags, setTestTags, testTags } = require('heddle/load/tags');
const { timetableOf } = require('heddle/load/scenarios');
const { countCreatedUsers, dealOut } = require('heddle/load/shares');
const { LoadWorker } = require('heddle/load/worker');
const process = require('node/process');
const { setAlarm } = require('web/alarm');

const native = binding('load');

/** @typedef {import('heddle/load/plan').Plan} Plan */

const REFUSED_STATUS = 104;
const K6_BAD_OUTPUT_STATUS = 255;
/** For a test that ends before its options are known. Otherwise natives/load/src/results.rs gives the status. */
const EARLY_STATUSES = new Map([
  ['signal', 105],
  ['abort', 108],
]);
const SCRIPT_FAILURE_STATUS = 107;
const BROKEN_STATUS = 99;
/** k6's, after `exec.test.fail()`. */
const MARKED_FAILED_STATUS = 110;

const TICK_MILLISECONDS = 100;
const JUDGE_MILLISECONDS = 1000;
/** How long iterations in flight get when a test is stopped early. */
const STOP_MILLISECONDS = 2000;
/** How long a worker gets to record what is still open. */
const EXIT_MILLISECONDS = 1000;
/** A worker in a blocking system call cannot be terminated, and is left behind after this long. */
const TERMINATE_MILLISECONDS = 2000;
const SUMMARY_MILLISECONDS = 120_000;
/** The first arrival is due this long after the order to run, so that it is not late for that alone. */
const LEAD_MILLISECONDS = 2;
const NEVER_YIELDED =
  'code was still running a second after the end, as in an endless loop. It held up all the users of its worker.';
const UNSETTLED_AWAIT = 'a top-level await of the script waits for a promise that nothing can settle';

/**
 * The value of the first promise to settle, or nothing after that long.
 * @template T
 * @param {number} milliseconds
 * @param {Promise<T>[]} promises
 */
async function within(milliseconds, ...promises) {
  if (milliseconds === Infinity) return Promise.race(promises);
  /** @type {PromiseWithResolvers<undefined>} */
  const { promise, resolve } = Promise.withResolvers();
  const cancel = setAlarm(now() + milliseconds, () => resolve(undefined));
  return Promise.race([...promises, promise]).finally(cancel);
}

/** For heddle/load/default-session, in any agent. @param {Plan} plan @param {string | undefined} scenario */
function measureAllRequests({ userSettings, tags, hosts }, scenario) {
  native.setSettings(JSON.stringify({ settings: userSettings, tags, hosts, scenario }));
}

class Coordinator {
  #flags;
  #progress;
  #mostWorkers;
  /** @type {import('heddle/load/shares').Share[]} */
  #shares = [];
  /** @type {LoadWorker[]} */
  #workers = [];
  /** Each phase waits for this as well, and then makes a new one. @type {PromiseWithResolvers<undefined>} */
  #stopped = Promise.withResolvers();
  #signals = 0;
  #isMarkedFailed = false;
  /** @type {RunRecord} */
  #run;

  /** @param {import('heddle/load/plan').Flags} flags */
  constructor(flags) {
    const {
      script,
      shard: [shard, shards],
    } = flags;
    const id = Math.random().toString(36).slice(2);
    this.#flags = flags;
    this.#mostWorkers = flags.workers ?? binding('agent').availableCores();
    this.#progress = new Progress(flags.quiet);
    this.#run = {
      id,
      script: flags.target ? nameOf(script) : script,
      plan: '',
      shard,
      shards,
      workers: 0,
      startedAt: unixNow(),
      duration: 0,
      lateBy: 0,
      ending: 'completed',
    };
  }

  get #isGoing() {
    return this.#run.ending === 'completed';
  }

  /** The first reason is the one that is reported. @param {RunEnding} ending @param {string} reason */
  #noteEnding(ending, reason) {
    if (this.#isGoing) Object.assign(this.#run, { ending, reason: redact(reason).toWellFormed() });
  }

  /** @param {RunEnding} ending @param {string} reason */
  stop(ending, reason) {
    this.#noteEnding(ending, reason);
    for (const { cells } of this.#shares) Atomics.store(cells, STOPPING, 1);
    this.#stopped.resolve(undefined);
  }

  /** @param {string} reason */
  fail(reason) {
    this.#isMarkedFailed = true;
    this.showError(reason, reason);
  }

  /** @param {string} signal */
  interrupt(signal) {
    if (++this.#signals === 1) this.#progress.say(`\rStopping. Another ${signal} skips the waiting and teardown.`);
    this.stop('signal', `interrupted by ${signal}`);
  }

  /** @param {string} message @param {string} text */
  showError(message, text) {
    if (shouldShow(message)) this.#progress.warn(text);
  }

  /** @param {number} worker @param {number} share @param {number} due */
  passArrival(worker, share, due) {
    this.#workers[worker].passArrival(share, due);
  }

  /** Over all scenarios. @param {number} cell */
  #sumOf(cell) {
    return this.#shares.reduce((sum, { cells }) => sum + Atomics.load(cells, cell), 0);
  }

  /** Nothing if the time runs out or the test is stopped meanwhile. @template T @param {Promise<T>} work */
  async #await(work, milliseconds = Infinity) {
    const outcome = await within(
      milliseconds,
      work.then((value) => ({ value })),
      this.#stopped.promise,
    );
    if (outcome === undefined) this.#stopped = Promise.withResolvers();
    return outcome;
  }

  /** Takes on what the plan says of shards and reports. Gives the reason if that is refused. @param {Plan} plan */
  #adopt({ k6, watched, timeUnit }) {
    const { out = this.#flags.out, shard = this.#flags.shard, warnings = [], reporting } = k6 ?? {};
    for (const warning of warnings) this.#progress.warn(`heddle: ${warning}`);
    this.#flags = { ...this.#flags, out, shard, noSummary: this.#flags.noSummary || reporting?.skipSummary === true };
    Object.assign(this.#run, { shard: shard[0], shards: shard[1], timeUnit });
    const streams = out.flatMap((text) => require('heddle/load/outputs').fileOf(text) ?? []);
    const otherFiles = [['the script', this.#flags.script], ...streams.map((path) => ['--out', path])];
    const adjustments = { noColor: this.#flags.k6?.noColor, ...reporting, isK6Script: k6 !== undefined, watched };
    return native.adjustOutputs(
      JSON.stringify({ ...adjustments, otherFiles: otherFiles.filter(([, it]) => it !== '-') }),
    );
  }

  /** Resolves to the exit status. */
  async run() {
    const setupWorker = new LoadWorker('setup', this.#progress.isLive, this);
    const options = await this.#await(setupWorker.ask('readOptions', 'loading the script', this.#flags));
    if (options === undefined) {
      if (!hasShownAny()) this.#progress.warn(`heddle: ${this.#run.reason}`);
      return EARLY_STATUSES.get(this.#run.ending) ?? SCRIPT_FAILURE_STATUS;
    }
    if ('refusal' in options.value) {
      this.#progress.warn(`heddle: ${options.value.refusal}`);
      return REFUSED_STATUS;
    }
    const { plan, handlesSummary } = options.value;
    const refusal = this.#adopt(plan);
    if (refusal !== undefined) {
      this.#progress.warn(`heddle: ${refusal}`);
      return REFUSED_STATUS;
    }
    const outputs = this.#flags.out.length > 0 ? require('heddle/load/outputs').openOutputs(this.#flags) : undefined;
    if (typeof outputs === 'string') {
      this.#progress.warn(`heddle: ${outputs}`);
      return this.#flags.isK6 ? K6_BAD_OUTPUT_STATUS : REFUSED_STATUS;
    }
    this.#run.plan = plan.description;
    this.#run.timetables = plan.scenarios.map(timetableOf);
    setTestTags(plan.tags, plan.soleScenario);

    measureAllRequests(plan, undefined);
    const setup = plan.skipsSetup
      ? { value: undefined }
      : await this.#await(setupWorker.ask('setup', 'setup()'), plan.setupTimeout);
    if (setup === undefined) {
      this.#noteEnding('setup-timeout', 'setup() did not end within setupTimeout');
    } else {
      await this.#applyLoad(plan, setup.value);
      measureAllRequests(plan, undefined);
      const mayTearDown = this.#signals < 2 && !setupWorker.hasExited;
      const teardown =
        plan.skipsTeardown ||
        (mayTearDown &&
          (await this.#await(setupWorker.ask('teardown', 'teardown()', this.#shares), plan.teardownTimeout)));
      if (!teardown) this.#noteEnding('teardown-timeout', 'teardown() did not end within teardownTimeout');
    }
    await this.#stopWorkers([setupWorker]);
    recordLostRequests(native.pendingRequests());
    this.#progress.clear();
    this.#run.undelivered = await outputs?.close();
    const isReplaced = handlesSummary && !this.#flags.noSummary && (await this.#handleSummary(plan, setup?.value));
    const status = native.finish(JSON.stringify(this.#run), isReplaced);
    return this.#isMarkedFailed && [0, BROKEN_STATUS].includes(status) ? MARKED_FAILED_STATUS : status;
  }

  /** In a new worker, since the others may have been cut off. Resolves to whether it gave one. @param {Plan} plan @param {unknown} data */
  async #handleSummary(plan, data) {
    native.setSettings(undefined);
    this.#stopped = Promise.withResolvers();
    const json = native.summaryData(JSON.stringify(this.#run));
    const worker = new LoadWorker('summary', false, this);
    const outcome = await this.#await(
      worker.ask('summarize', 'handleSummary()', { json, data, plan }),
      SUMMARY_MILLISECONDS,
    );
    if (outcome === undefined) this.#noteEnding('script-failure', 'handleSummary() did not end within 2 minutes');
    await this.#stopWorkers([worker]);
    return outcome?.value ?? false;
  }

  /** @param {Plan} plan @param {unknown} data */
  async #applyLoad(plan, data) {
    const { shares, workers } = dealOut(plan.scenarios, this.#flags.shard, this.#mostWorkers);
    this.#shares = shares;
    this.#run.workers = workers;
    // What the script's top level does is not measured.
    native.setSettings(undefined);
    this.#workers = Array.from(
      { length: workers },
      (_, slot) => new LoadWorker(`${slot + 1}`, this.#progress.isLive, this),
    );
    await this.#await(
      Promise.all(
        this.#workers.map((worker, index) =>
          worker.ask('prepare', 'loading the script', { plan, data, shares, index, workers }),
        ),
      ),
    );
    if (this.#isGoing && plan.startAt !== undefined) await this.#waitUntil(plan.startAt);
    if (this.#isGoing) await this.#runUsers(plan);

    const stuck = await this.#stopWorkers(this.#workers);
    if (stuck > 0) this.#progress.warn(`heddle: in ${stuck} of ${workers} workers, ${NEVER_YIELDED}`);
    for (const { scenario, cells } of shares) {
      const tags = scenarioTags(scenario);
      if (cells[ACTIVE_USERS] > 0) tags.add(BUILT_IN.interrupted, cells[ACTIVE_USERS]);
      if (this.#isGoing && cells[ITERATIONS_LEFT] > 0) tags.add(BUILT_IN.dropped, cells[ITERATIONS_LEFT]);
    }
    testTags().add(BUILT_IN.mostUsers, countCreatedUsers(shares));
    native.closeTimeline();
    // Workers that failed while they were being stopped must not cut teardown short.
    this.#stopped = Promise.withResolvers();
    this.#progress.clear();
  }

  /** Resolves to how many never heard the order. @param {LoadWorker[]} workers */
  async #stopWorkers(workers) {
    await within(EXIT_MILLISECONDS, Promise.all(workers.map((worker) => worker.stop())));
    const stuck = workers.filter((worker) => !worker.hasExited && !worker.hasYielded).length;
    await within(TERMINATE_MILLISECONDS, Promise.all(workers.map((worker) => worker.terminate())));
    return stuck;
  }

  /** @param {number} instant in Unix time */
  async #waitUntil(instant) {
    const wait = instant - unixNow();
    this.#run.lateBy = Math.max(0, -wait);
    if (wait <= 0) return;
    this.#progress.say(`Waiting until ${new Date(instant).toISOString()}`);
    await within(wait, this.#stopped.promise);
  }

  /** @param {Plan} plan */
  async #runUsers(plan) {
    const iterations = this.#shares.reduce((sum, share) => sum + (share.iterations ?? NaN), 0) || undefined;
    const { script, shard, shards } = this.#run;
    this.#progress.say(`Running ${script}: ${plan.description}${shards > 1 ? `, shard ${shard}/${shards}` : ''}`);
    const startedAt = (this.#run.startedAt =
      unixNow() + (plan.scenarios.some(({ isOpen }) => isOpen) ? LEAD_MILLISECONDS : 0));
    native.openTimeline(startedAt);
    measureAllRequests(plan, plan.soleScenario);
    const ended = Promise.all(this.#workers.map((worker) => worker.ask('run', 'the run', startedAt)));

    let judgedAt = 0;
    let hasTicked = false;
    const ticker = setInterval(() => {
      const elapsed = unixNow() - startedAt;
      const users = this.#sumOf(ACTIVE_USERS);
      testTags().add(BUILT_IN.users, users);
      hasTicked = true;
      this.#progress.update(elapsed, { duration: plan.duration, iterations }, users);
      if (elapsed - judgedAt < JUDGE_MILLISECONDS || !this.#isGoing) return;
      judgedAt = elapsed;
      const broken = native.abortingThreshold(elapsed);
      if (broken !== undefined) this.stop('threshold', `${broken} was broken, and has abortOnFail`);
    }, TICK_MILLISECONDS);

    let outcome = await this.#await(ended, plan.cutOff);
    const isGentle = this.#run.ending === 'signal' ? this.#signals === 1 : this.#run.ending === 'threshold';
    // k6 ends its users at once.
    if (outcome === undefined && isGentle && plan.k6Launch === undefined)
      outcome = await this.#await(ended, Math.min(plan.gracefulStop, STOP_MILLISECONDS));
    clearInterval(ticker);
    if (!hasTicked) testTags().add(BUILT_IN.users, countCreatedUsers(this.#shares));
    this.#run.duration = Math.max(startedAt, ...(outcome?.value ?? [unixNow()])) - startedAt;
  }
}

/** @param {import('heddle/load/plan').Flags} flags */
function start(flags) {
  if (flags.init) exit(require('heddle/load/init').writeFirstScript(flags));
  if (flags.findCapacity) return void require('heddle/load/capacity').findCapacity(flags).then(exit);
  for (const [name, value] of flags.env) process.env[name] = value;
  binding('net').setDefaultSessionModule('heddle/load/default-session');
  const coordinator = new Coordinator(flags);
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => coordinator.interrupt(signal));
  // Only the wait for the script to load has no time limit, and so no timer to keep the process running.
  process.on('beforeExit', () => coordinator.stop('script-failure', UNSETTLED_AWAIT));
  coordinator.run().then(exit);
}

module.exports = { start };
