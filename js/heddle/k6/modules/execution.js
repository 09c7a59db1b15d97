// `k6/execution`

const { agent, exit, now } = require('core/agent');
const { GoError } = require('heddle/k6/errors');
const { test: state } = require('heddle/k6/test-state');
const { currentK6User } = require('heddle/k6/user');
const { ACTIVE_USERS, CREATED_USERS, INTERRUPTED_ITERATIONS, STARTED_ITERATIONS } = require('heddle/load/schedule');
const { countUsers } = require('heddle/load/user-ids');

/** @typedef {import('heddle/k6/user').K6User} K6User */

/** @param {string} what */
function userOutsideInit(what) {
  const user = currentK6User();
  if (user === undefined || user.isInInit) throw new GoError(`getting ${what} in the init context is not supported`);
  return user;
}

function scenarioRun() {
  const run = currentK6User()?.scenarioRun;
  if (run === undefined) throw new GoError('getting scenario information outside of the VU context is not supported');
  return run;
}

/** @param {string} kind @param {string | symbol} name @param {unknown} value */
function toText(kind, name, value) {
  if (['string', 'number', 'boolean'].includes(typeof value)) return `${value}`;
  throw new TypeError(
    `invalid value for metric ${kind} '${String(name)}': only String, Boolean and Number types are accepted`,
  );
}

/** An object whose properties are texts. @param {string} kind @param {() => Record<string, string>} read @param {(name: string, value?: string) => void} write */
function textsOver(kind, read, write) {
  return new Proxy(
    /** @type {Record<string | symbol, any>} */ ({}),
    {
      get: (empty, name) => read()[/** @type {string} */ (name)] ?? empty[name],
      has: (_, name) => name in read(),
      ownKeys: () => Object.keys(read()),
      getOwnPropertyDescriptor: (_, name) => Reflect.getOwnPropertyDescriptor(read(), name),
      set: (_, name, value) => (write(String(name), toText(kind, name, value)), true),
      deleteProperty: (_, name) => (write(String(name)), true),
    },
  );
}

/** @param {K6User} user */
function readTags({ tags, group, ownTags }) {
  // A set of tags has "(other)" for a value past the limit.
  const entries = [...new Map([...Object.entries(tags.tags), ['group', group], ...(ownTags ?? [])])];
  return /** @type {Record<string, string>} */ (Object.fromEntries(entries.filter(([, value]) => value !== undefined)));
}

const tags = textsOver(
  'tag',
  () => readTags(currentK6User()),
  (name, value) => {
    const user = currentK6User();
    if (name === 'group') user.group = value ?? '';
    else (user.ownTags ??= new Map()).set(name, value);
    user.updateTags();
  },
);

/** @returns {Record<string, string>} */
const readMetadata = () => currentK6User().state(readMetadata, () => ({}));
const metadata = textsOver('metadata', readMetadata, (name, value) => {
  if (value === undefined) delete readMetadata()[name];
  else readMetadata()[name] = value;
});

const iterationOfUser = () => Math.max(0, currentK6User().realm.iterations - 1);

const vu = {
  get idInInstance() {
    return currentK6User().idInInstance;
  },
  get idInTest() {
    return currentK6User().view.id;
  },
  get iterationInInstance() {
    return iterationOfUser();
  },
  get iterationInScenario() {
    return iterationOfUser() - currentK6User().realm.earlierIterations;
  },
  tags,
  metrics: { tags, metadata },
};

const scenario = {
  get name() {
    return scenarioRun().scenario.name;
  },
  get executor() {
    return scenarioRun().scenario.executor;
  },
  get startTime() {
    return Math.floor(scenarioRun().startTime);
  },
  get progress() {
    return scenarioRun().progress;
  },
  get iterationInInstance() {
    return currentK6User().iterationInInstance;
  },
  get iterationInTest() {
    return currentK6User().view.iterationInTest;
  },
};

/** Over all scenarios. @param {number} cell */
const sumOf = (cell) => state.shares.reduce((sum, { cells }) => sum + (Atomics.load(cells, cell) >>> 0), 0);

const instance = {
  get currentTestRunDuration() {
    return agent.timeOrigin + now() - state.startedAt;
  },
  get iterationsCompleted() {
    return Math.max(0, sumOf(STARTED_ITERATIONS) - sumOf(ACTIVE_USERS) - sumOf(INTERRUPTED_ITERATIONS));
  },
  get iterationsInterrupted() {
    return sumOf(INTERRUPTED_ITERATIONS);
  },
  get vusActive() {
    return sumOf(ACTIVE_USERS);
  },
  get vusInitialized() {
    if (state.shares.length === 0) return state.plannedUsers;
    return countUsers(
      state.shares.map((it) => [it.localIds, it.scenario.isOpen ? Atomics.load(it.cells, CREATED_USERS) : Infinity]),
    );
  },
};

/** @param {string} what @param {unknown} reason */
const withReason = (what, reason) => (reason === undefined ? what : `${what}: ${reason}`);

const test = {
  /** @param {unknown} [reason] */
  abort(reason) {
    require('heddle/load/agent').abortTest(withReason('test aborted', reason));
    require('heddle/k6/event-loop').haltAll();
    require('heddle/load/requests').failPendingRequests();
    exit(0);
  },
  /** The test goes on. @param {unknown} [reason] */
  fail(reason) {
    require('heddle/load/agent').failTest(withReason('test marked as failed', reason));
  },
  get options() {
    return require('heddle/k6/shown-options').showOptions(userOutsideInit('test options').options);
  },
};

const execution = {
  get instance() {
    if (Number.isNaN(state.startedAt)) userOutsideInit('instance information');
    return instance;
  },
  get scenario() {
    scenarioRun();
    return scenario;
  },
  test,
  get vu() {
    userOutsideInit('VU information');
    return vu;
  },
};

// A named import is read in the init context, where the getters above would throw.
module.exports = { default: execution, instance, scenario, test, vu };
