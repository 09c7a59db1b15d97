// https://console.spec.whatwg.org/, printing as Node does. Plain strings and numbers never load the inspector.

const { hook } = require('core/hooks');
const stdio = require('base/stdio');

/**
 * Where a console's text goes. Descriptor 1 is its output and 2 its errors.
 * @typedef {object} Sink
 * @property {(fd: 1 | 2, text: string) => void} write
 * @property {(fd: 1 | 2) => boolean} hasColors
 * @property {() => boolean} isTerminal whether the output is one
 */

/** @typedef {import('base/inspect/printer').Options} InspectOptions */

const inspector = () => require('base/inspect');

/** The values as one line, or undefined if one of them needs the inspector. @param {unknown[]} values */
function joinPlain(values, /** @type {() => boolean} */ stylesNumbers) {
  let line = '';
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value === 'string') {
      if (i === 0 && values.length > 1 && value.includes('%')) return undefined;
    } else if ((typeof value !== 'number' && typeof value !== 'boolean') || Object.is(value, -0) || stylesNumbers()) {
      return undefined;
    }
    line = i === 0 ? `${value}` : `${line} ${value}`;
  }
  return line;
}

/**
 * A console's methods, which work detached from it.
 * @param {Sink} sink
 * @param {(fd: 1 | 2) => Partial<InspectOptions> | undefined} [ownOptions]
 */
function createMethods(sink, ownOptions, groupIndentation = 2) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const timers = new Map();
  let indent = '';

  /** @param {1 | 2} fd */
  const optionsFor = (fd) => ({ colors: sink.hasColors(fd), ...ownOptions?.(fd) });

  /** @param {1 | 2} fd @param {unknown[]} values */
  function format(fd, values) {
    const plain = joinPlain(values, () => ownOptions?.(fd) !== undefined || sink.hasColors(fd));
    return plain ?? inspector().formatValues(optionsFor(fd), values);
  }

  /** @param {1 | 2} fd @param {string} text */
  function print(fd, text) {
    sink.write(fd, indent ? `${indent}${text.replaceAll('\n', `\n${indent}`)}\n` : `${text}\n`);
  }

  /** @param {string} message */
  const warn = (message) => hook('process').emitWarning(message);

  /** @param {string} method @param {string} label @param {unknown[]} values */
  function printElapsed(method, label, values) {
    const start = timers.get(label);
    if (start === undefined) return warn(`No such label '${label}' for console.${method}()`);
    const elapsed = require('web/console/layout').formatDuration(require('core/agent').now() - start);
    print(1, format(1, ['%s: %s', label, elapsed, ...values]));
  }

  /** @param {unknown[]} label */
  function openGroup(label) {
    if (label.length) print(1, format(1, label));
    indent += ' '.repeat(groupIndentation);
  }

  /** @satisfies {Record<string, (...values: any[]) => void>} */
  const methods = {
    log: (...values) => print(1, format(1, values)),
    info: (...values) => print(1, format(1, values)),
    debug: (...values) => print(1, format(1, values)),
    dirxml: (...values) => print(1, format(1, values)),
    warn: (...values) => print(2, format(2, values)),
    error: (...values) => print(2, format(2, values)),
    group: (...label) => openGroup(label),
    groupCollapsed: (...label) => openGroup(label),
    groupEnd() {
      indent = indent.slice(0, indent.length - groupIndentation);
    },
    dir(item = undefined, options = undefined) {
      print(1, inspector().inspect(item, { customInspect: false, ...optionsFor(1), ...options }));
    },
    table(rows = undefined, columns = undefined) {
      print(1, require('web/console/layout').formatTable(rows, columns, optionsFor(1)) ?? format(1, [rows]));
    },
    trace(...values) {
      const trace = { name: 'Trace', message: format(2, values), stack: '' };
      Error.captureStackTrace(trace, methods.trace);
      // A Console's method forwards here, and is no more the caller than this one is.
      print(2, `${trace.stack}`.replace(/\n.*\/console-class:.*/, ''));
    },
    assert(condition = false, ...values) {
      if (condition) return;
      if (typeof values[0] === 'string') values[0] = `Assertion failed: ${values[0]}`;
      else values.unshift('Assertion failed');
      print(2, format(2, values));
    },
    clear() {
      if (sink.isTerminal()) sink.write(1, '\x1b[1;1H\x1b[0J');
    },
    count(label = 'default') {
      const name = `${label}`;
      const count = (counts.get(name) ?? 0) + 1;
      counts.set(name, count);
      print(1, `${name}: ${count}`);
    },
    countReset(label = 'default') {
      const name = `${label}`;
      if (!counts.delete(name)) warn(`Count for '${name}' does not exist`);
    },
    time(label = 'default') {
      const name = `${label}`;
      if (timers.has(name)) warn(`Label '${name}' already exists for console.time()`);
      else timers.set(name, require('core/agent').now());
    },
    timeLog: (label = 'default', ...values) => printElapsed('timeLog', `${label}`, values),
    timeEnd(label = 'default') {
      const name = `${label}`;
      printElapsed('timeEnd', name, []);
      timers.delete(name);
    },
  };
  return methods;
}

/** @type {Sink} */
const standardSink = {
  write: stdio.write,
  hasColors: stdio.hasColors,
  isTerminal: () => Boolean(Reflect.get(hook('process'), 'stdout').isTTY),
};

const methods = createMethods(standardSink);
/** @type {typeof methods} */
const console = Object.assign(Object.create({}), methods);
Object.defineProperties(console, {
  [Symbol.toStringTag]: { value: 'console', configurable: true },
  Console: {
    get: () => hook('consoleClass').Console,
    set(value) {
      Object.defineProperty(this, 'Console', { value, writable: true });
    },
    configurable: true,
  },
});

module.exports = { console, methods, createMethods };
