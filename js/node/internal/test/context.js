// What a test's and a suite's functions are given.

const { agent } = require('core/agent');
const { checkInteger, checkType } = require('base/errors');

/** @typedef {InstanceType<typeof import('node/internal/test/test').Test>} Test */

const ASSERTIONS =
  'deepEqual deepStrictEqual doesNotMatch doesNotReject doesNotThrow equal fail ifError match notDeepEqual ' +
  'notDeepStrictEqual notEqual notStrictEqual ok partialDeepStrictEqual rejects strictEqual throws';

/** Those of `assert.register`. @type {Record<string, Function>} */
const customAssertions = {};

/** Where the script called `callee`. @param {Function} callee */
function callerOf(callee) {
  const { prepareStackTrace, stackTraceLimit } = /** @type {any} */ (Error);
  const holder = /** @type {any} */ ({});
  Object.assign(Error, { stackTraceLimit: 1, prepareStackTrace: (/** @type {any[]} */ ...args) => args[1][0] });
  Error.captureStackTrace(holder, callee);
  const site = holder.stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const name = site?.getFileName();
  if (!name) return undefined;
  const commonjs = binding('commonjs');
  const [line, column] = commonjs.originalPosition(name, site.getLineNumber(), site.getColumnNumber());
  return { file: name.startsWith('file:') ? commonjs.toPath(name) : name, line, column };
}

/** Each of the name, options and function may be left out. @param {any[]} args @param {Function} callee */
function readDefinition(args, callee, overrides = {}) {
  const fn = args.find((arg) => typeof arg === 'function');
  const options = { ...args.find((arg) => typeof arg === 'object' && arg !== null), ...overrides };
  const name = (typeof args[0] === 'string' && args[0]) || fn?.name || '<anonymous>';
  return { name, options, fn, place: callerOf(callee) };
}

/** @param {Test} test */
function countAssertion(test) {
  if (++test.assertions === test.plan?.count) test.plan.onMet?.();
}

class SuiteContext {
  #test;

  /** @param {Test} test */
  constructor(test) {
    this.#test = test;
  }

  get name() {
    return this.#test.name;
  }
  get fullName() {
    return this.#test.names.join(' > ') || this.name;
  }
  get filePath() {
    return agent.url.startsWith('file:') ? binding('commonjs').toPath(agent.url) : undefined;
  }
  get signal() {
    const controller = (this.#test.controller ??= new (require('web/abort').AbortController)());
    if (this.#test.hasEnded) controller.abort();
    return controller.signal;
  }
  get passed() {
    return !this.#test.error;
  }
  get error() {
    return this.#test.error ?? null;
  }

  /** @param {unknown} message */
  diagnostic(message) {
    this.#test.diagnostics.push(`${message}`);
  }
}

class TestContext extends SuiteContext {
  #test;
  /** @type {Record<string, Function> | undefined} */
  #assert;
  /** @type {any} */
  #mock;

  /** @param {Test} test */
  constructor(test) {
    super(test);
    this.#test = test;
  }

  get mock() {
    return (this.#mock ??= new (require('node/internal/test/mock').MockTracker)());
  }

  get assert() {
    if (this.#assert) return this.#assert;
    const assert = /** @type {any} */ (require('node/assert'));
    const snapshots = () => require('node/internal/test/snapshots');
    const { updateSnapshots } = this.#test.harness.settings;
    /** @type {Record<string, Function>} */
    const all = {
      ...Object.fromEntries(ASSERTIONS.split(' ').map((name) => [name, assert[name]])),
      snapshot: (/** @type {unknown} */ value, /** @type {any} */ options) =>
        snapshots().checkSnapshot(this, updateSnapshots, value, options),
      fileSnapshot: (/** @type {unknown} */ value, /** @type {string} */ path, /** @type {any} */ options) =>
        snapshots().checkFileSnapshot(updateSnapshots, value, path, options),
      ...customAssertions,
    };
    for (const [name, check] of Object.entries(all))
      all[name] = (/** @type {unknown[]} */ ...args) =>
        (countAssertion(this.#test), check.apply(this, args));
    return (this.#assert = all);
  }

  restoreMocks() {
    this.#mock?.reset();
  }

  /** @param {number} count @param {{ wait?: boolean | number }} [options] */
  plan(count, { wait } = {}) {
    checkInteger(count, 'count', 0);
    if (this.#test.plan) throw new Error('cannot set plan more than once');
    this.#test.plan = { count, wait };
  }

  /** @param {unknown} isOn */
  runOnly(isOn) {
    this.#test.runsOnly = Boolean(isOn);
  }
  /** @param {string} [message] */
  skip(message) {
    this.#test.skip = message || true;
  }
  /** @param {string} [message] */
  todo(message) {
    this.#test.todo = message || true;
  }

  /** @param {unknown[]} args */
  test(...args) {
    countAssertion(this.#test);
    return this.#test.add(readDefinition(args, TestContext.prototype.test));
  }

  /** @param {Function} fn @param {object} [options] */
  before(fn, options) {
    this.#test.addHook('before', fn, options);
  }
  /** @param {Function} fn @param {object} [options] */
  after(fn, options) {
    this.#test.addHook('after', fn, options);
  }
  /** @param {Function} fn @param {object} [options] */
  beforeEach(fn, options) {
    this.#test.addHook('beforeEach', fn, options);
  }
  /** @param {Function} fn @param {object} [options] */
  afterEach(fn, options) {
    this.#test.addHook('afterEach', fn, options);
  }

  /** @param {() => unknown} condition @param {{ interval?: number, timeout?: number }} [options] */
  waitFor(condition, { interval = 50, timeout = 1000 } = {}) {
    checkType(condition, 'function', 'condition');
    checkType(interval, 'number', 'options.interval');
    checkType(timeout, 'number', 'options.timeout');
    const { setTimeout, clearTimeout } = require('web/timers');
    return new Promise((resolve, reject) => {
      /** @type {unknown} */
      let cause;
      let isOver = false;
      const limit = setTimeout(() => {
        isOver = true;
        reject(new Error('waitFor() timed out', { cause }));
      }, timeout);
      (async function poll() {
        try {
          if (!isOver) resolve(await condition());
          clearTimeout(limit);
        } catch (error) {
          cause = error;
          setTimeout(poll, interval);
        }
      })();
    });
  }
}

module.exports = { SuiteContext, TestContext, customAssertions, readDefinition };
