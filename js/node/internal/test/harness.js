// The tests of this agent: their root, their events in the order of definition, and their end.

const { agent, exit } = require('core/agent');
const { queueTask } = require('core/loop');
const process = require('node/process');
const { failure } = require('node/internal/test/failure');
const { findRunner } = require('node/internal/test/link');
const { readSettings } = require('node/internal/test/settings');
const { Test, currentTest } = require('node/internal/test/test');

/** @typedef {InstanceType<typeof Test>} Node */

/** @param {Node} test */
const identify = ({ name, nesting, place, id }) => ({ name, nesting, testId: id, ...place });

/** @param {Node} test @param {number} testNumber */
function resultOf(test, testNumber) {
  const { skip, todo, expectFailure, error } = test;
  const details = { duration_ms: test.duration, type: test.isSuite ? 'suite' : 'test', ...(error && { error }) };
  const mark = skip ? { skip } : todo ? { todo } : expectFailure && !test.isSuite ? { expectFailure: true } : {};
  return { ...identify(test), testNumber, details, ...mark };
}

class Harness {
  #runner = findRunner();
  settings = this.#runner?.settings ?? readSettings(agent.flags ?? []);
  #report = this.#runner ? undefined : require('node/internal/test/report').openReport(this.settings);
  root = new Test(this, undefined, { name: '<root>', options: { timeout: this.settings.timeout } });
  #lastWatch = 0;
  #isFinished = false;
  #isClosing = false;

  constructor() {
    process.on('uncaughtException', (error) => this.#blame(error, 'uncaughtException'));
    process.on('unhandledRejection', (error) => this.#blame(error, 'unhandledRejection'));
    process.on('beforeExit', () => void this.#onEmptyLoop());
    process.on('exit', () => this.#finish());
  }

  /** @param {string} type @param {object} data */
  #emit(type, data) {
    if (this.#runner) this.#runner.send({ type, data });
    else this.#report?.write({ type, data });
  }

  /** @param {string} type @param {Node} test */
  tell(type, test) {
    this.#emit(type, { ...identify(test), type: test.isSuite ? 'suite' : 'test' });
  }

  /** Has the runner stop this file if the time runs out in a loop that never yields. @param {Node} test @param {number} timeout */
  watch(test, timeout) {
    const runner = this.#runner;
    if (!runner || Math.min(timeout, this.settings.timeout) === Infinity) return () => {};
    const watch = ++this.#lastWatch;
    runner.send({ watch, timeout, name: test.names.join(' > ') });
    return () => runner.send({ watch });
  }

  /** @param {Node} test */
  noteEnd(test) {
    if (!test.isOmitted) {
      const data = resultOf(test, (test.parent?.reported.shown ?? 0) + 1);
      this.#emit('test:complete', { ...data, details: { ...data.details, passed: !test.error } });
    }
    this.#flush(this.root);
  }

  /** @param {Node} test */
  #announce(test) {
    if (!test.parent || test.reported.isAnnounced) return;
    this.#announce(test.parent);
    test.reported.isAnnounced = true;
    this.#emit('test:start', identify(test));
  }

  /** Reports the children that have ended, up to the first that has not. @param {Node} parent */
  #flush({ children, reported }) {
    for (; reported.children < children.length; reported.children++) {
      const test = children[reported.children];
      if (test.isOmitted) continue;
      this.#flush(test);
      if (!test.hasEnded) return;
      this.#announce(test);
      if (test.reported.shown > 0) this.#emit('test:plan', { nesting: test.nesting + 1, count: test.reported.shown });
      this.#emit(test.error ? 'test:fail' : 'test:pass', resultOf(test, ++reported.shown));
      for (const message of test.diagnostics)
        this.#emit('test:diagnostic', { nesting: test.nesting, ...test.place, message, level: 'info' });
    }
  }

  /** @param {any} error @param {string} kind */
  #blame(error, kind) {
    const test = currentTest();
    if (test?.parent && !test.hasEnded) return test.interrupt(failure(kind, error));
    if (test?.waits.size) return test.waits.forEach((reject) => reject(error));
    const source = test?.parent ? `Test "${test.name}" had ended when it caused` : 'Code outside any test caused';
    const message = `Error: ${source} an ${kind}: ${require('base/inspect').inspect(error)}`;
    this.#emit('test:diagnostic', { nesting: 0, message, level: 'error' });
    agent.exitCode = 1;
  }

  /** The file's `after` hooks may be what lets its loop end, so they cannot wait for that. */
  onIdle() {
    queueTask(() => this.root.children.every((test) => test.hasEnded) && void this.#close());
  }

  async #close() {
    const { root } = this;
    this.#isClosing = true;
    const early = await root.runHooks('before', root);
    const error = (await root.runHooks('after', root)) ?? (root.children.length === 0 ? early : undefined);
    this.#isClosing = false;
    if (error && !root.error) {
      root.fail(error);
      const test = new Test(this, root, { name: root.context.filePath ?? root.name, options: {} });
      root.children.push(Object.assign(test, { error, hasEnded: true }));
      this.#flush(root);
    }
    if (this.settings.forceExit) Promise.resolve(this.#finish()).then(() => exit());
  }

  /** Nothing can settle what a test still waits for. Later tests get their turn. */
  async #onEmptyLoop() {
    /** @param {Node} test @returns {Node[]} */
    const stuck = (test) => {
      const inner = test.children.filter((child) => child.hasStarted && !child.hasEnded).flatMap(stuck);
      return inner.length > 0 || test.waits.size === 0 ? inner : [test];
    };
    if (this.#isFinished) return;
    const tests = stuck(this.root);
    const message = 'Promise resolution is still pending but the event loop has already resolved';
    for (const test of tests) test.waits.forEach((reject) => reject(failure('cancelledByParent', message)));
    if (tests.length > 0) return queueTask(() => {});
    if (!this.#isClosing) await this.#close();
    this.#finish();
  }

  #finish() {
    if (this.#isFinished) return undefined;
    this.#isFinished = true;
    /** @param {Node} test @returns {boolean} whether it failed */
    const end = (test) => {
      if (test.isOmitted) return false;
      if (!test.hasEnded && test.parent) test.fail(failure('cancelledByParent', 'the program ended before this test'));
      test.hasEnded = true;
      const inner = test.children.map(end);
      return !test.todo && !test.skip && (Boolean(test.error) || inner.includes(true));
    };
    if (end(this.root)) agent.exitCode ||= 1;
    this.#flush(this.root);
    for (const message of this.root.diagnostics) this.#emit('test:diagnostic', { nesting: 0, message, level: 'info' });
    return this.#report?.end();
  }
}

/** @type {Harness | undefined} */
let harness;

/** Where a new test or hook belongs. */
const currentParent = () => currentTest() ?? (harness ??= new Harness()).root;

module.exports = { currentParent };
