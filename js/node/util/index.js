// node:util. An ES import reads every export, so the larger ones are small functions that load the rest when called.

const { lazyProperty } = require('core/lazy');
const { nodeError, invalidType, outOfRange, checkType, checkInteger } = require('base/errors');

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');

/** @param {any} original */
function promisify(original) {
  checkType(original, 'function', 'original');
  const custom = original[PROMISIFIED];
  if (custom) {
    checkType(custom, 'function', 'util.promisify.custom');
    return Object.defineProperty(custom, PROMISIFIED, { value: custom, configurable: true });
  }

  /** @this {unknown} @param {unknown[]} parameters */
  function promised(...parameters) {
    return new Promise((resolve, reject) => {
      original.call(this, ...parameters, (/** @type {unknown} */ error, /** @type {unknown} */ result) => {
        if (error) reject(error);
        else resolve(result);
      });
    });
  }
  Object.setPrototypeOf(promised, Object.getPrototypeOf(original));
  Object.defineProperties(promised, Object.getOwnPropertyDescriptors(original));
  return Object.defineProperty(promised, PROMISIFIED, { value: promised, configurable: true });
}
promisify.custom = PROMISIFIED;

/** @param {(...parameters: unknown[]) => Promise<unknown>} original */
function callbackify(original) {
  checkType(original, 'function', 'original');
  const { nextTick } = require('core/loop');

  /** @this {unknown} @param {any[]} parameters */
  function withCallback(...parameters) {
    const callback = parameters.pop();
    checkType(callback, 'function', 'last argument');
    const finish = callback.bind(this);
    original.apply(this, parameters).then(
      (result) => nextTick(finish, null, result),
      (reason) => {
        const falsy = () => nodeError(Error, 'ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value');
        nextTick(finish, reason || Object.assign(falsy(), { reason }));
      },
    );
  }
  return Object.defineProperties(withCallback, {
    ...Object.getOwnPropertyDescriptors(original),
    name: { value: `${original.name}Callbackified`, configurable: true },
    length: { value: original.length + 1, configurable: true },
  });
}

/** @param {Function} Class @param {Function} Parent */
function inherits(Class, Parent) {
  if (Class == null) throw invalidType('ctor', 'of type function', Class);
  if (Parent == null) throw invalidType('superCtor', 'of type function', Parent);
  if (Parent.prototype === undefined) throw invalidType('superCtor.prototype', 'of type object', undefined);
  Object.defineProperty(Class, 'super_', { value: Parent, writable: true, configurable: true });
  Object.setPrototypeOf(Class.prototype, Parent.prototype);
}

/** @type {Set<string>} */
const warnedCodes = new Set();

/** @param {Function} original @param {string} message @param {string} [code] */
function deprecate(original, message, code, { modifyPrototype = true } = {}) {
  if (code !== undefined) checkType(code, 'string', 'code');
  let hasWarned = false;

  /** @this {unknown} @param {unknown[]} parameters */
  function deprecated(...parameters) {
    if (!hasWarned && !(code && warnedCodes.has(code))) {
      hasWarned = true;
      if (code) warnedCodes.add(code);
      require('node/process').emitWarning(message, 'DeprecationWarning', code, deprecated);
    }
    return new.target ? Reflect.construct(original, parameters, new.target) : Reflect.apply(original, this, parameters);
  }
  if (modifyPrototype) {
    Object.setPrototypeOf(deprecated, original);
    if (original.prototype) deprecated.prototype = original.prototype;
  }
  return Object.defineProperty(deprecated, 'length', { value: original.length });
}

/** @param {string} section @param {(log: (...values: unknown[]) => void) => void} [onFirstUse] */
function debuglog(section, onFirstUse) {
  const name = section.toUpperCase();
  /** @type {boolean | undefined} */
  let enabled;
  const isEnabled = () =>
    (enabled ??= String(require('node/process').env.NODE_DEBUG ?? '')
      .toUpperCase()
      .split(/[\s,]+/)
      .some((pattern) => pattern && new RegExp(`^${pattern.split('*').map(RegExp.escape).join('.*')}$`).test(name)));
  let callback = onFirstUse;

  /** @param {unknown[]} values */
  function log(...values) {
    if (typeof callback === 'function') {
      const first = callback;
      callback = undefined;
      first(log);
    }
    if (!isEnabled()) return;
    const line = `${name} ${require('node/process').pid}: ${require('base/inspect').format(...values)}\n`;
    require('base/stdio').write(2, line);
  }
  return Object.defineProperty(log, 'enabled', { get: isEnabled, enumerable: true, configurable: true });
}

/** Stops waiting once `resource` has been collected. @param {any} signal @param {object} resource */
async function aborted(signal, resource) {
  if (typeof signal?.aborted !== 'boolean') throw invalidType('signal', 'an instance of AbortSignal', signal);
  if (Object(resource) !== resource) throw invalidType('resource', 'of type object', resource);
  return signal.aborted ? undefined : waitForAbort(signal, new WeakRef(resource));
}

/** @param {any} signal @param {WeakRef<object>} resource @returns {Promise<void>} */
function waitForAbort(signal, resource) {
  return new Promise((resolve) => {
    signal.addEventListener('abort', () => resource.deref() && resolve(), { once: true });
  });
}

const errno = () => require('node/internal/errno');

/** @param {number} number negative, as in `error.errno` @param {0 | 1} field */
function describeSystemError(number, field) {
  checkType(number, 'number', 'err');
  if (number >= 0 || !Number.isInteger(number)) throw outOfRange('err', 'a negative integer', number);
  return errno().findErrno(number)?.[field] ?? `Unknown system error ${number}`;
}

/**
 * Positions in TypeScript are those of its source, as in a stack trace, unless `sourceMap` is false.
 * @param {any} [frameCount] may be left out
 * @param {{ sourceMap?: boolean }} [options]
 */
function getCallSites(frameCount = 10, options = undefined) {
  if (typeof frameCount === 'object' && options === undefined) [frameCount, options] = [10, frameCount];
  if (options !== undefined) checkType(options, 'object', 'options');
  const { sourceMap = true } = options ?? {};
  checkType(sourceMap, 'boolean', 'options.sourceMap');
  checkInteger(frameCount, 'frameCount', 1, 200);
  return binding('values')
    .callSites(frameCount + 1)
    .slice(1)
    .map(([functionName, scriptName, scriptId, line, generated]) => {
      const [lineNumber, column] =
        sourceMap && scriptName ? binding('commonjs').originalPosition(scriptName, line, generated) : [line, generated];
      return { functionName, scriptId: `${scriptId}`, scriptName, lineNumber, columnNumber: column, column };
    });
}

/** @param {string} signal */
function convertProcessSignalToExitCode(signal) {
  const number = require('node/internal/process/signals').SIGNALS[signal];
  if (number === undefined) throw require('base/errors').invalidValue('signalCode', signal, 'must name a signal');
  return 128 + Number(number);
}

module.exports = {
  convertProcessSignalToExitCode,
  promisify,
  callbackify,
  inherits,
  deprecate,
  debuglog,
  aborted,
  getSystemErrorMap: () => errno().getSystemErrorMap(),
  getCallSites,
  debug: debuglog,
  isArray: Array.isArray,
  /** @param {object} target @param {unknown} source */
  _extend: (target, source) => (typeof source === 'object' ? Object.assign(target, source) : target),
  /** @param {unknown} text */
  toUSVString: (text) => `${text}`.toWellFormed(),
  /** @param {number} number */
  getSystemErrorName: (number) => describeSystemError(number, 0),
  /** @param {number} number */
  getSystemErrorMessage: (number) => describeSystemError(number, 1),
  /** @param {unknown} a @param {unknown} b */
  isDeepStrictEqual: (a, b, skipPrototype = false) =>
    require('node/internal/deep-equal').isDeepEqual(a, b, skipPrototype ? 'classless' : 'strict'),
  /** @param {string} text */
  stripVTControlCharacters(text) {
    checkType(text, 'string', 'str');
    return require('base/terminal').stripEscapes(text);
  },
  /** @type {typeof import('node/internal/util/style-text').styleText} */
  styleText: (format, text, options) => require('node/internal/util/style-text').styleText(format, text, options),
  /** @type {typeof import('node/internal/util/parse-args').parseArgs} */
  parseArgs: (config) => require('node/internal/util/parse-args').parseArgs(config),
  /** @param {string} content */
  parseEnv: (content) => require('node/internal/util/parse-env').parseEnv(content),
};

lazyProperty(module.exports, 'inspect', () => require('base/inspect').inspect);
lazyProperty(module.exports, 'format', () => require('base/inspect').format);
lazyProperty(module.exports, 'formatWithOptions', () => require('base/inspect').formatWithOptions);
lazyProperty(module.exports, 'MIMEType', () => require('node/internal/util/mime').MIMEType);
lazyProperty(module.exports, 'MIMEParams', () => require('node/internal/util/mime').MIMEParams);
lazyProperty(module.exports, 'types', () => require('node/util/types'));
lazyProperty(module.exports, 'TextDecoder', () => require('web/encoding').TextDecoder);
lazyProperty(module.exports, 'TextEncoder', () => require('web/encoding').TextEncoder);
