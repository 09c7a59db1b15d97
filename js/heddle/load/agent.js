// What every worker of a load test runs: it imports the script and then obeys the coordinator. One such worker reads
// the options and runs setup and teardown. The others run users.

const { callsOver } = require('agents/calls');
const { agent, exit, idleTime, now } = require('core/agent');
const { addGlobals } = require('core/globals');
const { interceptUncaught } = require('base/uncaught');
const { holdBackRequests } = require('web/http/session');
const { clearInterval, setInterval, setTimeout } = require('web/timers');
const { countError, firstLineOf, shouldShow, userRejectedWith, wasCounted } = require('heddle/load/errors');
const { BUILT_IN } = require('heddle/load/instruments');
const { failPendingRequests, hasPendingRequests, withTimeout } = require('heddle/load/requests');
const { startBatching } = require('heddle/load/samples');
const { hasOpenSockets, recordSocketTraffic } = require('heddle/load/sockets');
const { currentTags, setTestTags, testTags } = require('heddle/load/tags');
const { User, closeSockets, currentUser } = require('heddle/load/user');

const native = binding('load');

/** @typedef {import('heddle/load/plan').Plan} Plan */
/** @typedef {import('heddle/load/schedule').Partition} Partition */

/**
 * One worker's part of the test.
 * @typedef {object} Assignment
 * @property {Plan} plan
 * @property {string} scenario
 * @property {unknown} data from setup()
 * @property {Partition} shard which users are this process's
 * @property {Partition} partition which arrivals or, in the closed model, which users are its own
 * @property {number} slot its place among the workers
 * @property {number} workers
 * @property {Int32Array} cells
 */

/**
 * What a model needs besides. Times are on this worker's clock.
 * @typedef {object} Runner
 * @property {number} start
 * @property {number} end
 * @property {(user: object) => unknown} iterate
 * @property {(number: number) => User} createUser from 0, in the whole test
 * @property {(slot: number, due: number) => void} passArrival
 * @property {(error: unknown) => void} onError
 */

/** @typedef {Assignment & Runner} Job */

const WINDOW_MILLISECONDS = 100;
/** A worker that waited for less than this share of a window had no time to spare. */
const SPARE_SHARE = 0.1;
const SOCKET_CLOSE_MILLISECONDS = 250;
/** After the last iteration, timers and listeners may start requests for this long. */
const LATE_REQUEST_MILLISECONDS = 1000;
const POLL_MILLISECONDS = 2;

/** @type {import('agents/calls').Calls} */
let coordinator;
/** The script's exports. @type {Record<string, any>} */
let script;
/** @type {Plan} */
let plan;
/** What setup() gave. @type {unknown} */
let data;

/** @param {unknown} error */
const describe = (error) => require('base/error-report').describeError(error);

/** Once the test has cut the script off, what the script makes of that is not its fault. */
let isStopping = false;

/** @param {unknown} error which the script did not catch */
function onError(error) {
  if (isStopping) return;
  const message = firstLineOf(error);
  const rejected = userRejectedWith(error);
  const user = rejected ?? currentUser();
  if (user !== undefined) user.hasThrown = true;
  if (!wasCounted(error)) countError(message, rejected !== undefined);
  if (shouldShow(message)) coordinator.tell('showError', [{ message, text: describe(error).text }]);
}

/** Waits for at least one turn of the loop. @param {() => boolean} isBusy */
async function waitWhile(isBusy, milliseconds = Infinity) {
  const end = now() + milliseconds;
  do await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  while (isBusy() && now() < end);
}

/** Timers and listeners may have requests under way that no iteration waits for. */
async function awaitLateRequests() {
  await waitWhile(hasPendingRequests, LATE_REQUEST_MILLISECONDS);
  holdBackRequests();
  if (hasPendingRequests()) await waitWhile(hasPendingRequests);
}

/** Records how busy this worker is, until the function that it returns is called. */
function watchLoop() {
  let [since, idleBefore] = [now(), idleTime()];
  function look() {
    const [time, idle] = [now(), idleTime()];
    const elapsed = time - since;
    const isSaturated = idle - idleBefore < elapsed * SPARE_SHARE;
    // A loop that was blocked has missed windows, and each counts.
    for (let left = Math.round(elapsed / WINDOW_MILLISECONDS); left > 0; left--)
      testTags().add(BUILT_IN.saturation, +isSaturated);
    if (elapsed >= WINDOW_MILLISECONDS - 1) testTags().add(BUILT_IN.lag, Math.max(0, elapsed - WINDOW_MILLISECONDS));
    [since, idleBefore] = [time, idle];
    recordSocketTraffic();
  }
  const timer = setInterval(look, WINDOW_MILLISECONDS);
  return () => {
    clearInterval(timer);
    look();
  };
}

/** As in k6, a request's options may have `tags` and `timeout`. */
function extendFetch() {
  const { fetch: standard } = require('web/fetch');
  addGlobals({
    /** @param {unknown} input @param {{ tags?: object, timeout?: unknown }} [init] */
    fetch(input, init = undefined) {
      const tags = init?.tags;
      // Some packages pass on a `timeout` of 0 or false.
      const timeout = init?.timeout || undefined;
      if (tags === undefined && timeout === undefined) return standard(input, init);
      const set = currentTags().withAll(tags);
      const send = () => set.run(() => standard(input, init));
      return timeout === undefined
        ? send()
        : withTimeout(require('heddle/load/plan').toTime(timeout, 'timeout', 1), send);
    },
  });
}

async function importScript() {
  extendFetch();
  let exports;
  try {
    [exports] = await binding('modules').importModule(agent.url, agent.url);
  } catch (/** @type {any} */ error) {
    if (error?.code !== 'ERR_MODULE_NOT_FOUND' || error.url !== agent.url || error.line > 0) throw error;
    throw Object.assign(new Error(`Cannot find the script ${agent.url}`), { loadFailed: true });
  }
  // A CommonJS script's exports are all in its default one.
  script = typeof exports.default?.default === 'function' ? exports.default : exports;
}

/** Runs setup or teardown as user 0. @param {'setup' | 'teardown'} name @param {unknown[]} args */
async function runHook(name, ...args) {
  if (script[name] === undefined) return undefined;
  const user = new User(0, undefined, plan.userSettings);
  const tags = testTags().with('group', `::${name}`);
  const began = now();
  try {
    const result = await user.session.run(() => tags.run(() => script[name](...args)));
    await user.awaitTasks();
    return result;
  } finally {
    user.session.closeConnections();
    tags.add(BUILT_IN[name], now() - began);
  }
}

/** @type {Assignment} */
let assignment;
/** @type {import('heddle/load/open-model').OpenModel | undefined} */
let openModel;

const COMMANDS = {
  /** @param {import('heddle/load/plan').Flags} flags @returns {Promise<{ plan: Plan } | { refusal: string }>} */
  async readOptions(flags) {
    await importScript();
    const { makePlan, PlanError } = require('heddle/load/plan');
    for (const name of ['default', 'setup', 'teardown']) {
      const isFine = typeof script[name] === 'function' || (name !== 'default' && script[name] === undefined);
      if (!isFine) return { refusal: `${flags.script} must export a function as ${name}` };
      // Calling one runs none of its body.
      if (script[name]?.[Symbol.toStringTag]?.endsWith('GeneratorFunction'))
        return { refusal: `${flags.script} exports a generator as ${name}: remove the *` };
    }
    if ('handleSummary' in script) return { refusal: 'handleSummary is not supported: use --json or --html' };
    try {
      plan = makePlan(script.options, flags);
    } catch (error) {
      if (error instanceof PlanError) return { refusal: error.message };
      throw error;
    }
    const refusal = native.configure(JSON.stringify(plan.thresholds), JSON.stringify(plan.trendStats));
    setTestTags(plan.tags, undefined);
    return refusal === undefined ? { plan } : { refusal };
  },

  setup: async () => (data = await runHook('setup')),

  async teardown() {
    await runHook('teardown', data);
    await awaitLateRequests();
  },

  /** @param {Assignment} given */
  async prepare(given) {
    ({ plan, data } = assignment = given);
    setTestTags(plan.tags, given.scenario);
    await importScript();
    // Compiling these is no part of the first iteration.
    require('web/http/fetch');
    require(plan.isOpen ? 'heddle/load/open-model' : 'heddle/load/closed-model');
  },

  /** Gives the time at which its last iteration ended. @param {number} startedAt in Unix time */
  async run(startedAt) {
    const start = startedAt - agent.timeOrigin;
    /** @type {Job} */
    const job = {
      ...assignment,
      start,
      end: start + plan.duration,
      iterate: script.default,
      createUser: (number) => new User(1 + number, data, plan.userSettings),
      passArrival: (slot, due) => coordinator.tell('passArrival', [slot, agent.timeOrigin + due]),
      onError,
    };
    const stopWatching = watchLoop();
    if (plan.isOpen) await (openModel = new (require('heddle/load/open-model').OpenModel)(job)).run();
    else await new (require('heddle/load/closed-model').ClosedModel)(job).run();
    stopWatching();
    const ended = now();
    await awaitLateRequests();
    return agent.timeOrigin + ended;
  },

  /** Records what is still open, and exits. */
  async stop() {
    isStopping = true;
    holdBackRequests();
    failPendingRequests();
    closeSockets();
    // A socket's bytes and duration are known only when it has closed.
    if (hasOpenSockets()) await waitWhile(hasOpenSockets, SOCKET_CLOSE_MILLISECONDS);
    recordSocketTraffic();
    exit(0);
  },
};

/** @typedef {typeof COMMANDS} Commands */

/** Its samples are counted before it answers, and a failure is described here. @param {(argument: any) => unknown} run */
const asCommand = (run) => async (/** @type {unknown} */ argument) => {
  try {
    const result = await run(argument);
    native.flush();
    return result;
  } catch (error) {
    throw describe(error);
  }
};

/** @param {{ isLive: boolean }} settings whether the coordinator draws on the terminal */
function start({ isLive }) {
  if (isLive) require('heddle/load/progress').writeAroundDisplay();
  startBatching();
  interceptUncaught(onError);
  const parent = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);
  coordinator = callsOver(parent, {
    ...Object.fromEntries(Object.entries(COMMANDS).map(([name, run]) => [name, asCommand(run)])),
    arrival: (due) => openModel?.startClaimed(due - agent.timeOrigin),
  });
  parent.listen();
}

/** @param {string} reason */
const abortTest = (reason) => coordinator.tell('abort', [reason]);

module.exports = { start, abortTest };
