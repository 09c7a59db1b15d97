// What every worker of a load test runs: it imports the script and then obeys the conductor. One such worker reads the
// options and runs setup and teardown. The others run users.

const { agent, idleTime, now } = require('core/agent');
const { addGlobals } = require('core/globals');
const { hold } = require('core/loop');
const { clearInterval, setInterval } = require('web/timers');
const { sleep } = require('heddle/load');
const { BUILT_IN } = require('heddle/load/instruments');
const { startBatching } = require('heddle/load/samples');
const { CREATED_USERS } = require('heddle/load/schedule');
const { currentTags, setTestTags, testTags } = require('heddle/load/tags');
const { User, hasOpenSockets } = require('heddle/load/user');

const native = binding('load');

/** @typedef {import('heddle/load/plan').Plan} Plan */
/** @typedef {import('heddle/load/schedule').Hand} Hand */

/**
 * One worker's part of the test. Times are on its own clock.
 * @typedef {object} Job
 * @property {Plan} plan
 * @property {Hand} hand which users and arrivals are its own
 * @property {Int32Array} cells
 * @property {number} start
 * @property {number} end
 * @property {(user: object) => unknown} iterate
 * @property {(index: number) => User} createUser
 * @property {(error: unknown) => void} onError
 */

const WINDOW_MILLISECONDS = 100;
/** A worker that waited for less than this share of a window had no time to spare. */
const SPARE_SHARE = 0.1;
const MAX_SHOWN_ERRORS = 10;
const SOCKET_CLOSE_MILLISECONDS = 250;

const conductor = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);
/** The script's exports. @type {Record<string, any>} */
let script;
/** @type {Plan} */
let plan;
/** What setup() gave. @type {unknown} */
let data;

/** @param {unknown} error */
const describe = (error) => require('base/error-report').describeError(error);

/** @type {Set<string>} */
const shownErrors = new Set();

/** @param {unknown} error thrown by an iteration */
function onError(error) {
  let message;
  try {
    message = String(error).split('\n', 1)[0];
  } catch {
    message = 'an exception that is not text';
  }
  testTags().with('error', message).add(BUILT_IN.scriptError, 1);
  if (shownErrors.size >= MAX_SHOWN_ERRORS || shownErrors.has(message)) return;
  shownErrors.add(message);
  conductor.control({ shown: { message, text: describe(error).text } });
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
  }
  const timer = setInterval(look, WINDOW_MILLISECONDS);
  return () => {
    clearInterval(timer);
    look();
  };
}

/** As in k6, a request's options may have tags. */
function letFetchTakeTags() {
  const { fetch: standard } = require('web/fetch');
  addGlobals({
    /** @param {unknown} input @param {{ tags?: object }} [init] */
    fetch(input, init = undefined) {
      const tags = init?.tags;
      return tags === undefined
        ? standard(input, init)
        : currentTags()
            .withAll(tags)
            .run(() => standard(input, init));
    },
  });
}

async function importScript() {
  letFetchTakeTags();
  let exports;
  try {
    [exports] = await binding('modules').importModule(agent.url, agent.url);
  } catch (/** @type {any} */ error) {
    if (error?.code !== 'ERR_MODULE_NOT_FOUND' || error.url !== agent.url) throw error;
    throw Object.assign(new Error(`Cannot find the script ${agent.url}`), { loadFailed: true });
  }
  // A CommonJS script's exports are all in its default one.
  script = typeof exports.default?.default === 'function' ? exports.default : exports;
}

/** Runs setup or teardown as user 0. @param {string} name @param {unknown[]} args */
async function runHook(name, ...args) {
  if (script[name] === undefined) return undefined;
  const { session } = new User(0, undefined, plan);
  try {
    return await session.run(() =>
      testTags()
        .with('group', `::${name}`)
        .run(() => script[name](...args)),
    );
  } finally {
    session.closeConnections();
  }
}

/** @type {Omit<Job, 'start' | 'end'>} */
let job;

const ORDERS = {
  /** @param {import('heddle/load/plan').Flags} flags @returns {Promise<{ plan: Plan } | { refusal: string }>} */
  async readOptions(flags) {
    await importScript();
    const { makePlan, PlanError } = require('heddle/load/plan');
    for (const name of ['default', 'setup', 'teardown']) {
      const isFine = typeof script[name] === 'function' || (name !== 'default' && script[name] === undefined);
      if (!isFine) return { refusal: `${flags.script} must export a function as ${name}` };
    }
    if ('handleSummary' in script) return { refusal: 'handleSummary is not supported: use --json or --html' };
    try {
      plan = makePlan(script.options, flags);
    } catch (error) {
      if (error instanceof PlanError) return { refusal: error.message };
      throw error;
    }
    const refusal = native.configure(JSON.stringify(plan.thresholds), JSON.stringify(plan.trendStats));
    setTestTags(plan.tags);
    return refusal === undefined ? { plan } : { refusal };
  },

  setup: async () => (data = await runHook('setup')),

  teardown: async () => void (await runHook('teardown', data)),

  /** @param {{ plan: Plan, data: unknown, hand: Hand, cells: Int32Array }} given */
  async prepare(given) {
    const { hand, cells } = given;
    ({ plan, data } = given);
    setTestTags(plan.tags);
    await importScript();
    // Compiling these is no part of the first iteration.
    require('web/http/fetch');
    require(plan.isOpen ? 'heddle/load/open-model' : 'heddle/load/closed-model');
    /** @param {number} index */
    function createUser(index) {
      Atomics.add(cells, CREATED_USERS, 1);
      return new User(1 + hand.first + hand.stride * index, data, plan);
    }
    job = { plan, hand, cells, iterate: script.default, createUser, onError };
  },

  /** Gives the time at which its last iteration ended. @param {number} startedAt in Unix time */
  async run(startedAt) {
    const start = startedAt - agent.timeOrigin;
    const Model = plan.isOpen
      ? require('heddle/load/open-model').OpenModel
      : require('heddle/load/closed-model').ClosedModel;
    const stopWatching = watchLoop();
    await new Model({ ...job, start, end: start + plan.duration }).run();
    stopWatching();
    const ended = now();
    // A socket's bytes and duration are known only when it has closed, which an iteration need not wait for.
    while (hasOpenSockets() && now() < ended + SOCKET_CLOSE_MILLISECONDS) await sleep(0.005);
    return agent.timeOrigin + ended;
  },
};

/** @typedef {typeof ORDERS} Orders */

/** @param {{ isLive: boolean }} settings whether the conductor draws on the terminal */
function start({ isLive }) {
  if (isLive) require('heddle/load/progress').writeAroundDisplay();
  hold();
  startBatching();
  conductor.onControl = async (/** @type {{ order: keyof Orders, argument: any }} */ { order, argument }) => {
    try {
      const result = await ORDERS[order](argument);
      native.flush();
      conductor.control({ result });
    } catch (error) {
      conductor.control({ failure: describe(error) });
    }
  };
  conductor.listen();
}

module.exports = { start };
