// A test or suite: its options, its hooks, and how it runs. The root of a file is one too.

const { now } = require('core/agent');
const { getAsyncContext, setAsyncContext } = require('core/loop');
const { findEntry, withStore } = require('base/async-context');
const { checkInteger, checkSignal, checkType, outOfRange } = require('base/errors');
const { SuiteContext, TestContext } = require('node/internal/test/context');
const { failure, isCancellation } = require('node/internal/test/failure');
const { filterFor } = require('node/internal/test/filter');

const CURRENT = {};
const MAX_TIMEOUT = 2 ** 31 - 1;
let lastId = 0;

/** The test whose code led here. @returns {Test | undefined} */
const currentTest = () => /** @type {any} */ (findEntry(getAsyncContext(), CURRENT)?.store);

/** @param {any} options */
function checkLimits({ timeout, signal }) {
  checkSignal(signal, 'options.signal');
  if (timeout == null || timeout === Infinity) return;
  checkType(timeout, 'number', 'options.timeout');
  if (!(timeout >= 0 && timeout <= MAX_TIMEOUT)) throw outOfRange('options.timeout', `0 to ${MAX_TIMEOUT}`, timeout);
}

class Test {
  id = ++lastId;
  /** @type {Test[]} */
  children = [];
  /** @type {Record<string, { fn: Function, options: any, outcome?: Promise<unknown> }[]>} */
  hooks = { before: [], after: [], beforeEach: [], afterEach: [] };
  /** @type {string[]} */
  diagnostics = [];
  /** @type {any} */
  error;
  /** @type {import('web/abort').AbortController | undefined} */
  controller;
  /** @type {{ count: number, wait: unknown, onMet?: () => void } | undefined} */
  plan;
  /** What ends each wait of its own code early. @type {Set<(error: unknown) => void>} */
  waits = new Set();
  /** A suite's function, while it runs. @type {Promise<unknown> | undefined} */
  building;
  /** @type {Error | undefined} */
  interruption;
  assertions = 0;
  duration = 0;
  hasStarted = false;
  hasEnded = false;
  isOmitted = false;
  runsOnly = false;
  /** Whether it or a test inside it has `only`. */
  leadsToOnly = false;
  /** How far the report has come. */
  reported = { isAnnounced: false, children: 0, shown: 0 };
  #running = 0;
  #nextChild = 0;
  #finished = Promise.withResolvers();

  /**
   * @param {any} harness @param {Test | undefined} parent
   * @param {{ name: string, options: any, fn?: Function, place?: object, isSuite?: boolean }} definition
   */
  constructor(harness, parent, { name, options, fn, place, isSuite = false }) {
    checkLimits(options);
    const { concurrency } = options;
    if (concurrency != null && typeof concurrency !== 'boolean') checkInteger(concurrency, 'options.concurrency', 1);
    this.harness = harness;
    this.parent = parent;
    this.name = name;
    this.options = options;
    this.fn = fn;
    this.place = place;
    this.isSuite = isSuite;
    /** @type {number} */
    this.nesting = parent ? parent.nesting + 1 : -1;
    /** @type {number} */
    this.concurrency = concurrency === true ? Infinity : Number(concurrency ?? parent?.concurrency) || 1;
    /** @type {number} */
    this.timeout = options.timeout ?? parent?.timeout ?? Infinity;
    this.skip = options.skip === '' || options.skip || undefined;
    /** @type {unknown} */
    this.todo = options.todo === '' || options.todo || (parent?.isSuite && parent.todo ? true : undefined);
    /** @type {any} */
    this.expectFailure = options.expectFailure || (parent?.isSuite && parent.expectFailure) || undefined;
    /** @type {any} */
    this.context = isSuite ? new SuiteContext(this) : new TestContext(this);
    if (options.plan !== undefined) this.context.plan(options.plan);
  }

  /** @returns {string[]} */
  get names() {
    return this.parent ? [...this.parent.names, this.name] : [];
  }

  /** @param {ConstructorParameters<typeof Test>[2]} definition @returns {Promise<unknown>} */
  add(definition) {
    const parent = this.hasEnded && this.parent ? this.harness.root : this;
    const child = new Test(this.harness, parent, definition);
    if (parent !== this) child.interrupt(failure('parentAlreadyFinished', 'the parent of this test had finished'));
    parent.children.push(child);
    for (let test = child; child.options.only && test; test = /** @type {Test} */ (test.parent))
      test.leadsToOnly = true;
    if (child.isSuite && !child.skip) child.building = child.#build();
    this.harness.tell('test:enqueue', child);
    if (!parent.parent) Promise.resolve().then(() => parent.#startChildren());
    else if (!parent.isSuite || parent.#nextChild > 0) parent.#startChildren();
    // A suite's tests start after its function, which may await them.
    return parent.isSuite ? Promise.resolve() : child.#finished.promise;
  }

  /** @param {string} kind @param {Function} fn @param {any} [options] */
  addHook(kind, fn, options = {}) {
    checkType(fn, 'function', 'fn');
    checkLimits(options);
    this.hooks[kind].push({ fn, options });
    if (kind === 'before' && !this.isSuite) void this.runHooks(kind, this);
  }

  /** @param {Function} fn @param {unknown[]} args */
  #call(fn, args) {
    const outer = getAsyncContext();
    setAsyncContext(withStore(outer, CURRENT, this));
    try {
      return Reflect.apply(fn, args[0], args);
    } finally {
      setAsyncContext(outer);
    }
  }

  async #build() {
    try {
      if (this.fn) await this.#call(this.fn, [this.context]);
    } catch (error) {
      this.fail(failure('testCodeFailure', error));
    }
  }

  /**
   * Waits for a test's or hook's function, for as long as it may take.
   * @param {Function} fn @param {any} context @param {number} timeout @param {import('web/abort').AbortSignal} [signal]
   */
  async #attempt(fn, context, timeout, signal) {
    const { promise, resolve, reject } = Promise.withResolvers();
    const timers = timeout < Infinity ? require('web/timers') : undefined;
    const expire = () => reject(failure('testTimeoutFailure', `test timed out after ${timeout}ms`));
    const timer = timers?.setTimeout(expire, timeout);
    const abort = () => reject(failure('testAborted', signal?.reason));
    const endWatch = this.harness.watch(this, timeout);
    let calls = 0;
    /** @param {unknown} [error] */
    const done = (error) => {
      if (++calls === 2) throw failure('multipleCallbackInvocations', 'callback invoked multiple times');
      // A function that also returns a promise has failed by then.
      Promise.resolve().then(() => (error ? reject(error) : resolve(undefined)));
    };
    this.waits.add(reject);
    signal?.addEventListener('abort', abort);
    try {
      if (signal?.aborted) abort();
      else if (fn.length < 2) Promise.resolve(this.#call(fn, [context])).then(resolve, reject);
      else if (this.#call(fn, [context, done]) instanceof Promise)
        reject(failure('callbackAndPromisePresent', 'passed a callback but also returned a Promise'));
    } catch (error) {
      reject(error);
    }
    try {
      await promise;
    } finally {
      timers?.clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      this.waits.delete(reject);
      endWatch();
    }
  }

  /** Gives the first failure. `before` and `after` hooks run only once. @param {string} kind @param {Test} subject */
  async runHooks(kind, subject) {
    for (const hook of this.hooks[kind]) {
      const run = () =>
        subject.#attempt(hook.fn, subject.context, hook.options.timeout ?? Infinity, hook.options.signal).then(
          () => undefined,
          (error) => failure('hookFailed', error, `failed running ${kind} hook`),
        );
      const error = await (kind.endsWith('Each') ? run() : (hook.outcome ??= run()));
      if (error) return error;
    }
    return undefined;
  }

  #startChildren() {
    while (this.#running < this.concurrency && this.#nextChild < this.children.length) {
      this.#running++;
      this.children[this.#nextChild++].#run().then(() => {
        this.#running--;
        this.#startChildren();
        if (this.#running === 0 && !this.parent) this.harness.onIdle();
      });
    }
  }

  /** @param {unknown} error */
  fail(error) {
    this.error ??= error;
  }

  /** Fails it without waiting for its code. @param {Error} error */
  interrupt(error) {
    if (this.hasEnded) return;
    this.fail((this.interruption ??= error));
    for (const reject of this.waits) reject(error);
    this.#cancelChildren();
  }

  #cancelChildren() {
    for (const child of this.children)
      if (!child.hasEnded)
        child.interrupt(failure('cancelledByParent', 'test did not finish before its parent and was cancelled'));
  }

  async #waitForChildren() {
    this.#startChildren();
    // More may be added meanwhile.
    for (const child of this.children) await child.#finished.promise;
  }

  async #checkPlan() {
    const { plan } = this;
    if (!plan) return;
    if (plan.wait && this.assertions < plan.count) {
      const limit = plan.wait === true ? Infinity : Number(plan.wait);
      await this.#attempt(() => new Promise((resolve) => (plan.onMet = () => resolve(0))), undefined, limit);
    }
    if (this.assertions !== plan.count)
      throw failure('testCodeFailure', `plan expected ${plan.count} assertions but received ${this.assertions}`);
  }

  async #runBody() {
    const { fn, context, options } = this;
    const body = async () => {
      if (this.isSuite) {
        if (options.signal?.aborted) return;
      } else if (fn) await this.#attempt(fn, context, Infinity);
      await this.#waitForChildren();
      await this.#checkPlan();
    };
    // A suite only hands on the time-out that it inherits.
    await this.#attempt(body, context, (this.isSuite ? options.timeout : this.timeout) ?? Infinity, options.signal);
  }

  async #runWithHooks() {
    /** Innermost first. @type {Test[]} */
    const ancestors = [];
    for (let test = this.parent; test && !this.isSuite; test = test.parent) ancestors.push(test);
    this.fail(await this.parent?.runHooks('before', this.parent));
    if (this.isSuite && !this.error) this.fail(await this.runHooks('before', this));
    for (const test of ancestors.toReversed()) if (!this.error) this.fail(await test.runHooks('beforeEach', this));
    try {
      if (!this.error) await this.#runBody();
    } catch (error) {
      this.fail(failure('testCodeFailure', error));
    }
    if (this.error) {
      this.#cancelChildren();
      if (isCancellation(this.error)) this.controller?.abort();
    }
    await this.#waitForChildren();
    for (const test of ancestors) this.fail(await test.runHooks('afterEach', this));
    this.fail(await this.runHooks('after', this));
  }

  async #run() {
    if (this.building) await this.building;
    this.isOmitted = !this.error && !filterFor(this.harness.settings)(this);
    const startedAt = now();
    if (!this.isOmitted) {
      this.hasStarted = true;
      this.harness.tell('test:dequeue', this);
      if (this.error) await (this.#cancelChildren(), this.#waitForChildren());
      else if (!this.skip) await this.#runWithHooks();
      this.#judge();
    }
    this.duration = now() - startedAt;
    this.hasEnded = true;
    this.controller?.abort();
    try {
      this.context.restoreMocks?.();
    } catch (error) {
      this.fail(failure('testCodeFailure', error));
    }
    this.harness.noteEnd(this);
    this.#finished.resolve(undefined);
  }

  #judge() {
    const failed = this.children.filter((child) => child.error && !child.todo && !child.skip).length;
    if (failed > 0) this.fail(failure('subtestsFailed', `${failed} subtest${failed > 1 ? 's' : ''} failed`));
    if (!this.expectFailure || this.isSuite || this.skip) return;
    const { error, expectFailure } = this;
    if (!error) return this.fail(failure('expectedFailure', 'test was expected to fail but passed'));
    const isLabelled = Object(expectFailure) !== expectFailure || 'match' in expectFailure || 'label' in expectFailure;
    try {
      const rethrow = () => {
        throw error.cause;
      };
      require('node/assert').throws(rethrow, isLabelled ? expectFailure.match : expectFailure);
      this.error = undefined;
    } catch {
      // It failed in another way than the expected one.
    }
  }
}

module.exports = { Test, currentTest };
