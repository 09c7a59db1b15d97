// A k6 script, as the agent of a load test uses it. As in k6, its top level runs anew for each user, and for each of
// the options, setup, teardown and handleSummary.

const { agent, now } = require('core/agent');
const { haltAll } = require('heddle/k6/event-loop');
const { createGlobal, prepareGlobals } = require('heddle/k6/globals');
const { entryOf, loadGraph } = require('heddle/k6/graph');
const { Instances } = require('heddle/k6/instances');
const { test } = require('heddle/k6/test-state');
const { K6User } = require('heddle/k6/user');
const { BUILT_IN } = require('heddle/load/instruments');
const { shareOf } = require('heddle/load/schedule');
const { testTags } = require('heddle/load/tags');
const { countUsers } = require('heddle/load/user-ids');

// A script may put a polyfill in its place.
const { Promise } = globalThis;

/** @typedef {import('heddle/load/plan').Plan} Plan */
/** @typedef {import('heddle/load/scenario-run').ScenarioRun} ScenarioRun */

/**
 * What a worker needs before it can run the script's top level.
 * @typedef {{ url: string, source: string | null, env: Record<string, string>, log: typeof test.log }} Launch
 */

/** Until the options are known, only init code runs, and that sends nothing. */
const EARLY_SETTINGS = /** @type {Plan['userSettings']} */ (/** @type {unknown} */ ({ fetchOnlyOptions: [] }));

/** @param {string | undefined} json */
const parseData = (json) => (json === undefined ? undefined : JSON.parse(json));

/** @param {K6User} user whose init code has run @param {string} name */
const exportOf = (user, name) => /** @type {Instances} */ (user.realm.instances).entry.read(name);

/** As in k6, a script's `options.vus` and the like show what flags and variables have set. @param {unknown} exported @param {Record<string, unknown>} final */
function updateOptions(exported, final) {
  if (typeof exported !== 'object' || exported === null) return;
  for (const name in final) if (typeof final[name] !== 'object') Reflect.set(exported, name, final[name]);
}

class K6Script {
  #entry;
  #usesHost;
  #settings = EARLY_SETTINGS;
  /** @type {Record<string, any>} */
  #options = {};
  /** The latest with each id, in any scenario. @type {Map<number, K6User>} */
  #users = new Map();
  /** The init code of the planned users. @type {Promise<unknown>[]} */
  #inits = [];

  /** @param {Launch} launch */
  static async load({ url, source, env, log }) {
    Object.assign(test, { env, log });
    if (/^https?:/.test(url)) source = await require('heddle/k6/remote-modules').fetchModule(url);
    const entry = entryOf(url, source);
    const usesHost = await loadGraph(entry);
    prepareGlobals(usesHost);
    return new K6Script(entry, usesHost);
  }

  /** @param {import('heddle/k6/graph').ModuleRecord} entry @param {boolean} usesHost */
  constructor(entry, usesHost) {
    this.#entry = entry;
    this.#usesHost = usesHost;
  }

  /** @param {Plan} plan */
  configure({ k6, userSettings, scenarios }) {
    this.#settings = userSettings;
    this.#options = JSON.parse(JSON.stringify(k6?.options));
    test.plannedUsers = countUsers(scenarios.map(({ ids, plannedUsers }) => [ids, plannedUsers]));
  }

  /** @param {number} id @param {import('heddle/k6/user').Realm} [given] */
  #createUser(id, given) {
    const realm = given ?? {
      global: createGlobal(id),
      instances: undefined,
      states: undefined,
      patches: undefined,
      data: undefined,
      iterations: 0,
      earlierIterations: 0,
      user: undefined,
      baseEnv: undefined,
    };
    const user = new K6User(id, this.#settings, realm, this.#options);
    user.isInInit = given === undefined;
    return user;
  }

  /** @param {K6User} user */
  async #init(user) {
    let hasEnded = false;
    await user.loop.run(() => {
      const instances = (user.realm.instances = new Instances(this.#entry, this.#usesHost));
      instances.evaluateAsync(instances.entry).then(() => {
        updateOptions(instances.entry.read('options'), this.#options);
        hasEnded = true;
      });
    });
    if (user.isInterrupted) return user;
    if (!hasEnded) throw new Error('A top-level await of the script waits for a promise that nothing can settle');
    user.isInInit = false;
    return user;
  }

  /** Gives what the function returns, or its promise resolves to. @param {K6User} user @param {string} name @param {unknown[]} args */
  async #call(user, name, args) {
    /** @type {unknown} */
    let result;
    await user.loop.run(() => {
      const returned = exportOf(user, name)(...args);
      if (returned instanceof Promise) returned.then((value) => (result = value));
      else result = returned;
    });
    return result;
  }

  /** The exports that heddle looks at, and those that the scenarios name. @returns {Promise<Record<string, any>>} */
  async readExports() {
    const user = await this.#init(this.#createUser(0));
    return new Proxy({}, { get: (_, name) => (name === 'then' ? undefined : exportOf(user, String(name))) });
  }

  /** What setup() gives crosses as JSON. @param {'setup' | 'teardown'} name @param {string} [json] */
  async runHook(name, json) {
    if (Number.isNaN(test.startedAt)) test.startedAt = agent.timeOrigin + now();
    const user = await this.#init(this.#createUser(0));
    const tags = testTags().with('group', `::${name}`);
    const began = now();
    user.setBaseTags(tags);
    try {
      const result = await this.#call(user, name, name === 'setup' ? [] : [parseData(json)]);
      if (name === 'teardown' || result === undefined) return undefined;
      return JSON.stringify(result, (_, value) => value ?? null);
    } finally {
      user.session.closeConnections();
      tags.add(BUILT_IN[name], now() - began);
    }
  }

  /** @param {string} json k6's figures @param {string | undefined} data */
  async summarize(json, data) {
    const user = await this.#init(this.#createUser(0));
    const handleSummary = (/** @type {object} */ figures) => this.#call(user, 'handleSummary', [figures]);
    return require('heddle/load/summary').runSummaryHandler(handleSummary, { json, data: parseData(data) });
  }

  /** @param {import('heddle/load/shares').Share[]} shares @param {number} [startedAt] in Unix time */
  noteProgress(shares, startedAt = agent.timeOrigin + now()) {
    test.shares = shares;
    if (Number.isNaN(test.startedAt)) test.startedAt = startedAt;
  }

  /** @param {string} exec @param {string | undefined} data @returns {import('heddle/load/scenario-run').Driver} */
  driverOf(exec, data) {
    const users = this.#users;
    /** @type {(user: K6User) => Promise<void>} */
    const iterate = (user) => {
      const { realm } = user;
      if (realm.user !== user) {
        // With no gracefulStop, the last scenario's iteration has a moment more.
        const ending = realm.user?.loop.ending;
        if (ending !== undefined) return ending.then(() => (user.isInterrupted ? undefined : iterate(user)));
        user.takeRealm();
      }
      realm.global.__ITER = realm.iterations++;
      return user.loop.run(() => void exportOf(user, exec)((realm.data ??= { value: parseData(data) }).value));
    };
    return {
      // Init code must not take the time of the test.
      prepare: async (run) => {
        const { scenario, partition, model } = run;
        const count = shareOf(scenario.plannedUsers, partition);
        for (let index = 0; index < count; index++) {
          const id = run.idOf(partition.first + partition.stride * index);
          if (users.has(id)) continue;
          const user = this.#createUser(id);
          users.set(id, user);
          this.#inits.push(this.#init(user).then(() => (user.realm.data = { value: parseData(data) })));
        }
        await Promise.all(this.#inits);
        if ('preallocate' in model) model.preallocate(count);
      },
      createUser: (id) => {
        let user = users.get(id);
        if (user === undefined || user.scenarioRun !== undefined)
          users.set(id, (user = this.#createUser(id, user?.isInInit ? undefined : user?.realm)));
        return user;
      },
      iterate: (/** @type {any} */ user) =>
        user.isInInit ? this.#init(user).then(() => user.isInterrupted || iterate(user)) : iterate(user),
    };
  }

  /** No user runs again. */
  halt() {
    haltAll();
  }
}

module.exports = { K6Script };
