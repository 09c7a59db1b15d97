// Consoles that print to streams of the script's choice.

const { console, methods: globalMethods, createMethods } = require('web/console');
const { nodeError, checkType, checkInteger, checkOneOf } = require('base/errors');

/**
 * @typedef {object} Output
 * @property {(text: string, done?: (error?: Error | null) => void) => unknown} write
 * @property {boolean} [isTTY]
 * @property {() => number} [getColorDepth]
 * @property {(type: string, listener: () => void) => unknown} [once]
 * @property {(type: string) => number} [listenerCount]
 */

/** @param {Output} stream @param {string} text */
function writeIgnoringErrors(stream, text) {
  try {
    stream.write(text, (error) => {
      if (error && stream.listenerCount?.('error') === 0) stream.once?.('error', () => {});
    });
  } catch (error) {
    // Running out of stack is no fault of the stream.
    if (error instanceof RangeError && error.message.includes('call stack')) throw error;
  }
}

/**
 * A function, since scripts call it without `new`.
 * @this {any}
 * @param {any} first the options, or the output stream
 * @param {Output} [errorStream]
 * @param {boolean} [ignoresErrors]
 * @returns {any}
 */
function Console(first, errorStream, ignoresErrors) {
  if (!new.target) return Reflect.construct(Console, [first, errorStream, ignoresErrors]);
  const options =
    !first || typeof first.write === 'function'
      ? { stdout: first, stderr: errorStream, ignoreErrors: ignoresErrors }
      : first;
  const {
    stdout,
    stderr = stdout,
    ignoreErrors = true,
    colorMode = 'auto',
    inspectOptions,
    groupIndentation,
  } = options;
  for (const [name, stream] of Object.entries({ stdout, stderr })) {
    if (typeof stream?.write === 'function') continue;
    throw nodeError(TypeError, 'ERR_CONSOLE_WRITABLE_STREAM', `Console expects a writable stream instance for ${name}`);
  }
  checkOneOf(colorMode, 'colorMode', ['auto', true, false]);
  if (groupIndentation !== undefined) checkInteger(groupIndentation, 'groupIndentation', 0, 1000);
  if (inspectOptions !== undefined) checkType(inspectOptions, 'object', 'options.inspectOptions');

  /** @param {1 | 2} fd @returns {Output} */
  const streamOf = (fd) => (fd === 1 ? stdout : stderr);
  /** @type {import('web/console').Sink} */
  const sink = {
    write: (fd, text) => (ignoreErrors ? writeIgnoringErrors(streamOf(fd), text) : streamOf(fd).write(text)),
    isTerminal: () => Boolean(stdout.isTTY),
    hasColors: (fd) => (colorMode === 'auto' ? require('base/terminal').showsColors(streamOf(fd)) : colorMode),
  };
  /** @param {1 | 2} fd */
  const ownOptions = (fd) => (inspectOptions instanceof Map ? inspectOptions.get(streamOf(fd)) : inspectOptions);
  const methods = createMethods(sink, ownOptions, groupIndentation);
  methodsOf.set(this, methods);
  for (const name of Object.keys(methods)) {
    this[name] = Object.defineProperty(this[name].bind(this), 'name', { value: name });
  }
}

/** @type {WeakMap<object, Record<string, (...values: any[]) => void>>} */
const methodsOf = new WeakMap();

// On the prototype, so that subclasses can override them and call `super`.
for (const name of Object.keys(globalMethods)) {
  Object.assign(Console.prototype, {
    /** @param {unknown[]} values */
    [name](...values) {
      Reflect.get(methodsOf.get(this) ?? globalMethods, name)(...values);
    },
  });
}

Object.defineProperty(Console, Symbol.hasInstance, {
  /** @this {Function} @param {object} value */
  value(value) {
    return (this === Console && value === console) || Object.prototype.isPrototypeOf.call(this.prototype, value);
  },
});

module.exports = { Console };
