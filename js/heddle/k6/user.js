// A user of a k6 script. Its code runs on a fiber, so that a call can block this user and no other.

const { getAsyncContext } = require('core/loop');
const { GoError } = require('heddle/k6/errors');
const { EventLoop, runningUser } = require('heddle/k6/event-loop');
const { testTags } = require('heddle/load/tags');
const { User, currentUser } = require('heddle/load/user');

// A script may put a polyfill in its place.
const { Promise } = globalThis;

/**
 * What the script has made for one user. It outlasts its `K6User`, which an interruption or a new scenario replaces.
 * @typedef {object} Realm
 * @property {Record<string, any>} global
 * @property {import('heddle/k6/instances').Instances | undefined} instances its modules, once its init code has run
 * @property {Map<unknown, any> | undefined} states
 * @property {(PropertyDescriptor | undefined)[] | undefined} patches for heddle/k6/patches
 * @property {{ value: unknown } | undefined} data its copy of what setup() gave
 * @property {import('heddle/load/statuses').ResponseCallback} [responseCallback] from `http.setResponseCallback`
 * @property {number} iterations how many it has begun
 * @property {number} earlierIterations those in the scenarios before this one
 * @property {K6User | undefined} user the last to begin an iteration
 * @property {Record<string, string> | undefined} baseEnv its `__ENV` without a scenario's variables, once it has had some
 */

class K6User extends User {
  /** Whether it is running the script's top level. */
  isInInit = true;
  /** Whether k6/http has told its pool of connections to speak as k6 does. */
  hasK6Dialect = false;
  /** The tags of what it records now: its scenario's, its group and `exec.vu.tags`. */
  tags = testTags();
  #baseTags = this.tags;
  /** What the script has set in `exec.vu.tags`, or with `undefined` deleted. @type {Map<string, string | undefined> | undefined} */
  ownTags;
  /** The path of the group that it is in, such as `::login`. */
  group = '';
  /** In which each of its tasks begins. @type {ReturnType<typeof getAsyncContext>} */
  asyncContext;
  /** @type {import('heddle/k6/timers').Timers | undefined} */
  timers;
  loop = new EventLoop(this);

  /**
   * @param {number} id @param {import('heddle/load/plan').UserSettings} settings @param {Realm} realm
   * @param {Record<string, any>} options the script's, after flags and K6_ variables. Empty until they are known.
   */
  constructor(id, settings, realm, options) {
    super(id, undefined, settings);
    this.realm = realm;
    this.options = options;
    this.setBaseTags(this.tags);
  }

  /** What a module keeps for this user. @template T @param {unknown} key @param {(user: K6User) => T} make @returns {T} */
  state(key, make) {
    const states = (this.realm.states ??= new Map());
    let state = states.get(key);
    if (state === undefined) states.set(key, (state = make(this)));
    return state;
  }

  /**
   * Keeps the iteration open until the function that this returns is called, once. That runs its argument as a task
   * of this user's own event loop, unless the iteration has failed or been interrupted meanwhile.
   */
  registerCallback() {
    return this.loop.registerCallback();
  }

  /** A promise that settles as one of the host's does, but in a task of this user. @template T @param {PromiseLike<T>} promise @returns {Promise<T>} */
  adopt(promise) {
    const enqueue = this.registerCallback();
    return new Promise((resolve, reject) => {
      promise.then(
        (value) => enqueue(() => resolve(value)),
        (error) => enqueue(() => reject(error)),
      );
    });
  }

  /** @param {import('heddle/load/scenario-run').ScenarioRun} run */
  join(run) {
    super.join(run);
    this.setBaseTags(run.tags);
  }

  /** Call this before its first iteration, once the realm's last has ended. */
  takeRealm() {
    const { realm, scenarioRun } = this;
    const isSameScenario = realm.user?.scenarioRun === scenarioRun;
    realm.user = this;
    if (isSameScenario) return;
    realm.earlierIterations = realm.iterations;
    const env = scenarioRun?.scenario.env ?? {};
    if (Object.keys(env).length > 0) realm.baseEnv ??= realm.global.__ENV;
    if (realm.baseEnv !== undefined) realm.global.__ENV = { ...realm.baseEnv, ...env };
  }

  /** @param {import('heddle/load/tags').TagSet} tags */
  setBaseTags(tags) {
    this.#baseTags = tags;
    this.group = tags.tags.group;
    this.asyncContext = this.session.run(() => tags.run(getAsyncContext));
    this.updateTags();
  }

  /** Call this after a change of `group` or `ownTags`. */
  updateTags() {
    let tags = this.#baseTags;
    if (this.group !== tags.tags.group) tags = tags.with('group', this.group);
    if (this.ownTags !== undefined) {
      for (const [name, value] of this.ownTags) {
        if (value !== undefined) tags = tags.with(name, value);
        else if (name in tags.tags) tags = tags.without(name);
      }
    }
    this.tags = tags;
  }

  get iterationTags() {
    return this.tags;
  }

  /** @param {number} began */
  endIteration(began) {
    // A fixed number of iterations is no flood, and with pauses some of them would be dropped.
    if (this.scenarioRun?.iterations !== undefined) this.hasThrown = false;
    return super.endIteration(began);
  }

  interrupt() {
    this.loop.cancel();
    super.interrupt();
  }

  /** Its iteration has failed, or was interrupted. */
  dropPendingWork() {
    this.timers?.clearAll();
    this.closeSockets();
  }
}

/** A callback of one of heddle's own APIs runs on the host, but still for its user. */
const currentK6User = () => /** @type {K6User} */ (runningUser() ?? currentUser());

/**
 * Suspends the current user, and has the host call `start`. Returns or throws what is then given to one of the two
 * functions, which may happen at once.
 * @template T
 * @param {(resume: (value: T) => void, fail: (error: unknown) => void) => void} start
 * @returns {T}
 */
function block(start) {
  const user = runningUser();
  if (user !== undefined) return user.loop.block(start);
  throw new GoError(
    "A user cannot wait in a callback of fetch or of Node's APIs. Await a promise, and call this after it",
  );
}

module.exports = { K6User, currentK6User, block };
