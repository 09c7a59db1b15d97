// Counts a run's results, and hands its events to the reporters.

const { now } = require('core/agent');
const { reportException } = require('core/loop');
const { invalidValue } = require('base/errors');
const { hasColors, write } = require('base/stdio');
const { isCancellation } = require('node/internal/test/failure');
const { FORMATS } = require('node/internal/test/formats');

/** @typedef {{ type: string, data: any }} TestEvent */

class Tally {
  counts = { tests: 0, suites: 0, passed: 0, failed: 0, cancelled: 0, skipped: 0, todo: 0, topLevel: 0 };
  success = true;
  #startedAt = now();
  #emit;

  /** @param {(event: TestEvent) => void} emit */
  constructor(emit) {
    this.#emit = emit;
  }

  /** @param {TestEvent} event */
  write(event) {
    const { type, data } = event;
    if (data.level === 'error') this.success = false;
    if (type === 'test:pass' || type === 'test:fail') {
      const { counts } = this;
      const { error } = data.details;
      const verdict = error ? (isCancellation(error) ? 'cancelled' : 'failed') : 'passed';
      if (data.nesting === 0) data.testNumber = ++counts.topLevel;
      if (error && !data.skip && !data.todo) this.success = false;
      if (data.details.type === 'suite') counts.suites++;
      else {
        counts.tests++;
        counts[data.skip ? 'skipped' : data.todo ? 'todo' : verdict]++;
      }
    }
    this.#emit(event);
  }

  end() {
    const { counts, success } = this;
    const { tests, suites, passed: pass, failed: fail, cancelled, skipped, todo } = counts;
    const duration_ms = +(now() - this.#startedAt).toFixed(6);
    this.#emit({ type: 'test:plan', data: { nesting: 0, count: counts.topLevel } });
    for (const line of Object.entries({ tests, suites, pass, fail, cancelled, skipped, todo, duration_ms }))
      this.#emit({ type: 'test:diagnostic', data: { nesting: 0, message: line.join(' '), level: 'info' } });
    this.#emit({ type: 'test:summary', data: { success, counts, duration_ms, file: undefined } });
  }
}

/** @param {string} destination @returns {(text: any) => void} */
function openDestination(destination) {
  if (destination === 'stdout' || destination === 'stderr') {
    const descriptor = destination === 'stdout' ? 1 : 2;
    return (text) => write(descriptor, text);
  }
  const fs = /** @type {any} */ (require('node/fs'));
  const descriptor = fs.openSync(destination, 'w');
  return (text) => fs.writeFileSync(descriptor, text);
}

/** @param {string} specifier @param {any} source @param {(text: any) => void} output */
async function runCustom(specifier, source, output) {
  const modules = binding('modules');
  const [namespace] = await modules.importModule(specifier, modules.resolveEntry('[reporter]'));
  const exported = namespace.default ?? namespace;
  const isClass = exported.prototype instanceof require('node/stream').Stream;
  for await (const text of source.compose(isClass ? new exported() : exported)) output(text);
}

/** @param {string} name @param {string} destination @returns {{ write(event: TestEvent): void, end(): unknown }} */
function openReporter(name, destination) {
  const output = openDestination(destination);
  if (Object.hasOwn(FORMATS, name)) {
    const format = FORMATS[name](destination === 'stdout' && hasColors(1));
    const print = (/** @type {string | undefined} */ text) => void (text && output(text));
    return { write: (event) => print(format.write(event)), end: () => print(format.end()) };
  }
  const source = new (require('node/stream').Readable)({ objectMode: true, read() {} });
  const done = runCustom(name, source, output).catch(reportException);
  return { write: (event) => void source.push(event), end: () => (source.push(null), done) };
}

/** @param {import('node/internal/test/settings').Settings} settings */
function openReport(settings) {
  const names = settings.reporters.length > 0 ? settings.reporters : ['spec'];
  const destinations = settings.destinations.length === 0 && names.length === 1 ? ['stdout'] : settings.destinations;
  if (names.length !== destinations.length)
    throw invalidValue('--test-reporter', names, 'must be given as often as --test-reporter-destination');
  const reporters = names.map((name, index) => openReporter(name, destinations[index]));
  const tally = new Tally((event) => reporters.forEach((reporter) => reporter.write(event)));
  return {
    tally,
    write: (/** @type {TestEvent} */ event) => tally.write(event),
    end() {
      tally.end();
      return Promise.all(reporters.map((reporter) => reporter.end()));
    },
  };
}

module.exports = { Tally, openReport };
