// A user of a k6 script. Its code runs on a fiber, so that a call can block this user and no other.

const { User } = require('heddle/load/user');

/** The user whose code is running. @type {K6User | undefined} */
let current;

class K6User extends User {
  /** Whether it is running the script's top level. */
  isInInit = true;
  /** The tags of what it records now: its scenario's, its group and `exec.vu.tags`. */
  tags = require('heddle/load/tags').testTags();
  /** The script's options, after flags and K6_ variables. Empty until they are known. @type {Record<string, any>} */
  options = {};
  /** @type {Map<unknown, any>} */
  #states = new Map();

  /** What a module keeps for this user. @template T @param {unknown} key @param {(user: K6User) => T} make @returns {T} */
  state(key, make) {
    let state = this.#states.get(key);
    if (state === undefined) this.#states.set(key, (state = make(this)));
    return state;
  }

  /**
   * Keeps the iteration open until the function that this returns is called, once. That runs its argument as a task
   * of this user's own event loop.
   * @returns {(task: () => void) => void}
   */
  registerCallback() {
    throw new Error('fibers are not built yet');
  }
}

const currentK6User = () => /** @type {K6User} */ (current);

/**
 * Calls `start`, and suspends the current user until one of the two functions is called, which may be at once.
 * @template T
 * @param {(resume: (value: T) => void, fail: (error: unknown) => void) => void} start
 * @returns {T}
 */
function block(start) {
  throw new Error(`fibers are not built yet: ${start.name}`);
}

module.exports = { K6User, currentK6User, block };
