// What every worker of a load test runs: it imports the script and then obeys the coordinator. One such worker reads
// the options and runs setup and teardown. The others run users.

const { callsOver } = require('agents/calls');
const { agent, exit, idleTime, now } = require('core/agent');
const { interceptUncaught } = require('base/uncaught');
const { holdBackRequests } = require('web/http/session');
const { clearInterval, setInterval, setTimeout } = require('web/timers');
const { countError, firstLineOf, shouldShow, userRejectedWith, wasCounted } = require('heddle/load/errors');
const { BUILT_IN } = require('heddle/load/instruments');
const { failPendingRequests, hasPendingRequests } = require('heddle/load/requests');
const { startBatching } = require('heddle/load/samples');
const { hasOpenSockets, recordSocketTraffic } = require('heddle/load/sockets');
const { setTestTags, testTags } = require('heddle/load/tags');
const { User, closeSockets, currentUser } = require('heddle/load/user');

const native = binding('load');

/** @typedef {import('heddle/load/plan').Plan} Plan */
/** @typedef {import('heddle/load/scenario-run').ScenarioRun} ScenarioRun */

/**
 * One worker's part of the test.
 * @typedef {object} Assignment
 * @property {Plan} plan
 * @property {unknown} data from setup()
 * @property {import('heddle/load/shares').Share[]} shares
 * @property {number} index its place among the workers
 * @property {number} workers
 */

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
/** Only for a script that was written for k6. @type {import('heddle/k6/script').K6Script | undefined} */
let k6;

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
  if (user?.isInterrupted) return;
  if (user !== undefined) user.hasThrown = true;
  if (!wasCounted(error)) countError(message, rejected !== undefined, user?.scenarioRun?.tags);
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

/** @param {string | undefined} target a URL that stands for the script */
async function importScript(target) {
  require('heddle/load/fetch-options').extendFetch();
  if (target !== undefined) return void (script = require('heddle/load/url-test').scriptForUrl(target));
  let exports;
  try {
    [exports] = await binding('modules').importModule(agent.url, agent.url);
  } catch (/** @type {any} */ error) {
    if (error?.code !== 'ERR_MODULE_NOT_FOUND' || error.url !== agent.url || error.line > 0) throw error;
    const hint = /:\d+(?:\/|$)/.test(agent.url) ? '. A URL to request starts with http:// or https://' : '';
    throw Object.assign(new Error(`Cannot find the script ${agent.url}${hint}`), { loadFailed: true });
  }
  // A CommonJS script's exports are all in its default one.
  const inner = exports.default;
  script =
    typeof inner?.default === 'function' || (typeof inner === 'object' && inner?.options?.scenarios)
      ? exports.default
      : exports;
}

/** @param {NonNullable<Plan['k6Launch']>} launch */
async function loadK6Script(launch) {
  require('heddle/load/fetch-options').extendFetch();
  return (k6 = await require('heddle/k6/script').K6Script.load(launch));
}

/** @param {import('heddle/load/plan').Flags} flags */
async function planK6Script(flags) {
  const { envOf, logSettingsOf, resolveOptions } = require('heddle/k6/options');
  const url = /^https?:/.test(flags.script) ? flags.script : agent.url;
  const k6Launch = { url, source: flags.source ?? null, env: envOf(flags), log: logSettingsOf(flags) };
  const loaded = await loadK6Script(k6Launch);
  script = await loaded.readExports();
  const made = require('heddle/load/plan').makePlan(resolveOptions(script.options, flags).options, flags);
  loaded.configure(made);
  return { ...made, k6Launch: { ...k6Launch, log: made.k6?.log ?? k6Launch.log } };
}

/** @param {import('heddle/load/plan').Flags} flags */
async function planOwnScript(flags) {
  const { OPTIONS, PlanError, makePlan } = require('heddle/load/plan');
  await importScript(flags.target ?? undefined);
  if (flags.target) {
    if (!require('node/url').URL.canParse(flags.target)) throw new PlanError('the URL is not valid');
    script.options = require('heddle/load/url-test').optionsForUrl(flags);
  }
  if (script.options === undefined) {
    const misspelt = Object.keys(script).find(
      (name) => typeof script[name] === 'object' && native.closest(name.toLowerCase(), ['options']),
    );
    if (misspelt !== undefined && OPTIONS.some((key) => script[misspelt]?.[key] !== undefined))
      throw new PlanError(`${flags.script} exports ${misspelt}. Did you mean options?`);
  }
  return makePlan(script.options, flags);
}

/** Runs setup or teardown as user 0. @param {'setup' | 'teardown'} name @param {unknown[]} args */
async function runHook(name, ...args) {
  if (script[name] === undefined) return undefined;
  if (k6 !== undefined) return k6.runHook(name, /** @type {string | undefined} */ (args[0]));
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

/** By share. It has none of those that need fewer workers. @type {(ScenarioRun | undefined)[]} */
let runs = [];

/** How the users of a scenario are made and run. @param {string} exec @returns {import('heddle/load/scenario-run').Driver} */
function driverOf(exec) {
  if (k6 !== undefined) return k6.driverOf(exec, /** @type {string | undefined} */ (data));
  const iterate = script[exec];
  return { createUser: (id) => new User(id, data, plan.userSettings), iterate: (user) => iterate(user.view) };
}

/** Users of several scenarios share this worker, so `process.env` looks at whose turn it is. */
function showScenarioEnv() {
  const process = require('node/process');
  /** @param {object} env @param {string | symbol} name */
  function holderOf(env, name) {
    const own = currentUser()?.scenarioRun?.scenario.env;
    return own !== undefined && Object.hasOwn(own, name) ? own : env;
  }
  process.env = new Proxy(process.env, {
    get: (env, name) => Reflect.get(holderOf(env, name), name),
    set: (env, name, value) => Reflect.set(holderOf(env, name), name, value),
    has: (env, name) => name in holderOf(env, name),
    getOwnPropertyDescriptor: (env, name) => Reflect.getOwnPropertyDescriptor(holderOf(env, name), name),
    ownKeys: (env) => Object.keys({ ...env, ...currentUser()?.scenarioRun?.scenario.env }),
  });
}

/** @param {string} name of an export that is to be called @param {string} file */
function refusalOf(name, file) {
  if (typeof script[name] !== 'function') return `${file} must export a function as ${name}`;
  // Calling one runs none of its body.
  const isGenerator = script[name][Symbol.toStringTag]?.endsWith('GeneratorFunction');
  return isGenerator ? `${file} exports a generator as ${name}: remove the *` : undefined;
}

const COMMANDS = {
  /** @param {import('heddle/load/plan').Flags} flags @returns {Promise<{ plan: Plan, handlesSummary: boolean } | { refusal: string }>} */
  async readOptions(flags) {
    const isK6 = !flags.target && (flags.isK6 || flags.source || require('heddle/k6/graph').isK6Script(agent.url));
    try {
      plan = await (isK6 ? planK6Script(flags) : planOwnScript(flags));
    } catch (error) {
      if (error instanceof require('heddle/load/plan').PlanError) return { refusal: error.message };
      throw error;
    }
    const hooks = ['setup', 'teardown', 'handleSummary'].filter((name) => script[name] !== undefined);
    for (const name of [...plan.scenarios.map(({ exec }) => exec), ...hooks]) {
      const refusal = refusalOf(name, flags.script);
      if (refusal !== undefined) return { refusal };
    }
    const refusal = native.configure(JSON.stringify(plan.thresholds), JSON.stringify(plan.trendStats));
    setTestTags(plan.tags, undefined);
    if (plan.hosts.length > 0) require('heddle/load/network-options').mapNodeLookups(plan.hosts);
    return refusal === undefined ? { plan, handlesSummary: hooks.includes('handleSummary') } : { refusal };
  },

  setup: async () => (data = await runHook('setup')),

  /** @param {import('heddle/load/shares').Share[]} shares */
  async teardown(shares) {
    k6?.noteProgress(shares);
    await runHook('teardown', data);
    await awaitLateRequests();
  },

  /** @param {Assignment} given */
  async prepare(given) {
    ({ plan, data } = given);
    setTestTags(plan.tags, plan.soleScenario);
    if (plan.scenarios.some(({ env }) => Object.keys(env).length > 0)) showScenarioEnv();
    if (plan.hosts.length > 0) require('heddle/load/network-options').mapNodeLookups(plan.hosts);
    if (plan.k6Launch === undefined) await importScript(plan.target);
    else (await loadK6Script(plan.k6Launch)).configure(plan);
    k6?.noteProgress(given.shares);
    // Compiling these is no part of the first iteration.
    require('web/http/fetch');
    const { ScenarioRun } = require('heddle/load/scenario-run');
    const { index, workers } = given;
    runs = given.shares.map((share, number) => {
      const slot = (index - share.firstWorker + workers) % workers;
      if (slot >= share.workers) return undefined;
      /** @type {(other: number, due: number) => void} */
      const passArrival = (other, due) =>
        coordinator.tell('passArrival', [(share.firstWorker + other) % workers, number, agent.timeOrigin + due]);
      return new ScenarioRun(share, slot, driverOf(share.scenario.exec), { passArrival, onError });
    });
    await Promise.all(runs.map((run) => run?.prepare()));
  },

  /** Gives the time at which its last iteration ended. @param {number} startedAt in Unix time */
  async run(startedAt) {
    const start = startedAt - agent.timeOrigin;
    const stopWatching = watchLoop();
    await Promise.all(runs.map((run) => run?.run(start, plan.cutOff)));
    stopWatching();
    const ended = now();
    await awaitLateRequests();
    return agent.timeOrigin + ended;
  },

  /** @param {{ json: string, data: unknown, plan: Plan }} given */
  async summarize(given) {
    if (given.plan.k6Launch !== undefined) {
      const loaded = await loadK6Script(given.plan.k6Launch);
      loaded.configure(given.plan);
      return loaded.summarize(given.json, /** @type {string | undefined} */ (given.data));
    }
    await importScript(undefined);
    return require('heddle/load/summary').runSummaryHandler(script.handleSummary, given);
  },

  /** Records what is still open, and exits. */
  async stop() {
    isStopping = true;
    coordinator.tell('yielded');
    k6?.halt();
    holdBackRequests();
    failPendingRequests();
    closeSockets();
    // A socket's bytes and duration are known only when it has closed.
    if (hasOpenSockets()) await waitWhile(hasOpenSockets, SOCKET_CLOSE_MILLISECONDS);
    recordSocketTraffic();
    exit();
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
    arrival: (share, due) =>
      /** @type {import('heddle/load/open-model').OpenModel} */ (
        /** @type {ScenarioRun} */ (runs[share]).model
      ).startClaimed(due - agent.timeOrigin),
  });
  parent.listen();
}

/** @param {string} reason */
const abortTest = (reason) => coordinator.tell('abort', [reason]);

/** The test goes on, but cannot pass. @param {string} reason */
function failTest(reason) {
  countError(reason, false, currentUser()?.scenarioRun?.tags);
  if (shouldShow(reason)) coordinator.tell('fail', [reason]);
}

module.exports = { start, abortTest, failTest };
