// Mocks of functions, methods, properties and modules.

const { checkInteger, checkType, invalidValue, nodeError } = require('base/errors');

/** The `mock` property of a mock: its calls or accesses, and what stands in for them. */
class Recorder {
  /** @type {object[]} */
  records = [];
  /** @type {Map<number, unknown>} */
  #once = new Map();

  /** @param {unknown} value @param {string} name @param {number} [index] */
  setOnce(value, name, index = this.records.length) {
    checkInteger(index, name, this.records.length);
    this.#once.set(index, value);
  }

  /** @param {unknown} usual @returns {any} */
  next(usual) {
    const index = this.records.length;
    const value = this.#once.has(index) ? this.#once.get(index) : usual;
    this.#once.delete(index);
    return value;
  }
}

/** @param {Function} original @param {Function} implementation @param {number} times @param {() => void} [putBack] @returns {any} */
function mockFunction(original, implementation, times, putBack) {
  if (times !== Infinity) checkInteger(times, 'options.times', 1);
  const recorder = new Recorder();
  const mock = {
    get calls() {
      return [...recorder.records];
    },
    callCount: () => recorder.records.length,
    resetCalls: () => void (recorder.records = []),
    /** @param {Function} fn */
    mockImplementation(fn) {
      checkType(fn, 'function', 'implementation');
      implementation = fn;
    },
    /** @param {Function} fn @param {number} [onCall] */
    mockImplementationOnce(fn, onCall) {
      checkType(fn, 'function', 'implementation');
      recorder.setOnce(fn, 'onCall', onCall);
    },
    restore: () => (putBack ? putBack() : void (implementation = original)),
  };
  /** @param {unknown[]} args @param {unknown} receiver @param {Function} [newTarget] */
  function call(args, receiver, newTarget) {
    const fn = recorder.next(implementation);
    if (recorder.records.length + 1 === times) mock.restore();
    let result, error;
    try {
      return (result = newTarget ? Reflect.construct(fn, args, newTarget) : Reflect.apply(fn, receiver, args));
    } catch (thrown) {
      throw (error = thrown);
    } finally {
      const [target, self] = newTarget ? [original, result] : [undefined, receiver];
      recorder.records.push({ arguments: args, error, result, stack: new Error(), target, this: self });
    }
  }
  return new Proxy(original, {
    apply: (_, receiver, args) => call(args, receiver),
    construct: (_, args, newTarget) => call(args, undefined, newTarget),
    get: (target, key, receiver) => (key === 'mock' ? mock : Reflect.get(target, key, receiver)),
  });
}

/** The property, own or inherited, and how to put it back. @param {any} object @param {PropertyKey} key */
function findProperty(object, key) {
  if (typeof object !== 'function') checkType(object, 'object', 'object');
  const own = Object.getOwnPropertyDescriptor(object, key);
  let found = own;
  for (let holder = object; !found && (holder = Object.getPrototypeOf(holder));)
    found = Object.getOwnPropertyDescriptor(holder, key);
  return { found, putBack: () => void (own ? Object.defineProperty(object, key, own) : delete object[key]) };
}

/** Functions come first, and each may be left out. @param {any[]} args */
const split = (args) => ({
  functions: args.filter((arg) => typeof arg === 'function'),
  options: args.find((arg) => typeof arg === 'object') ?? {},
});

class MockTracker {
  /** @type {(() => void)[]} */
  #restorers = [];
  /** @type {any} */
  #timers;

  get timers() {
    return (this.#timers ??= new (require('node/internal/test/mock-timers').MockTimers)());
  }

  /** @param {any[]} args */
  fn(...args) {
    const { functions, options } = split(args);
    const [original = function () {}, implementation = original] =
      args[0] === undefined ? [undefined, ...functions] : functions;
    const mocked = mockFunction(original, implementation, options.times ?? Infinity);
    this.#restorers.push(mocked.mock.restore);
    return mocked;
  }

  /** @param {any} object @param {PropertyKey} name @param {any[]} args */
  method(object, name, ...args) {
    const { functions, options } = split(args);
    if (options.getter && options.setter)
      throw invalidValue('options.setter', true, "cannot be used with 'options.getter'");
    const { found, putBack } = findProperty(object, name);
    const part = options.getter ? 'get' : options.setter ? 'set' : 'value';
    const original = found?.[part];
    if (typeof original !== 'function') throw invalidValue('methodName', original, 'must be a method');
    const mocked = mockFunction(original, functions[0] ?? original, options.times ?? Infinity, putBack);
    Object.defineProperty(object, name, { ...found, [part]: mocked });
    this.#restorers.push(putBack);
    return mocked;
  }

  /** @param {any} object @param {PropertyKey} name @param {any[]} args */
  getter(object, name, ...args) {
    return this.method(object, name, split(args).functions[0], { ...split(args).options, getter: true });
  }

  /** @param {any} object @param {PropertyKey} name @param {any[]} args */
  setter(object, name, ...args) {
    return this.method(object, name, split(args).functions[0], { ...split(args).options, setter: true });
  }

  /** @param {any} object @param {PropertyKey} name @param {unknown[]} given */
  property(object, name, ...given) {
    const { found, putBack } = findProperty(object, name);
    if (!found) throw invalidValue('propertyName', name, 'is not a property of the object');
    let value = given.length > 0 ? given[0] : object[name];
    const recorder = new Recorder();
    /** @param {string} type @param {unknown} usual */
    function access(type, usual) {
      const seen = recorder.next(usual);
      recorder.records.push({ type, value: seen, stack: new Error() });
      return seen;
    }
    const set = (/** @type {unknown} */ next) => void (value = access('set', next));
    const mock = {
      get accesses() {
        return [...recorder.records];
      },
      accessCount: () => recorder.records.length,
      resetAccesses: () => void (recorder.records = []),
      mockImplementation: set,
      mockImplementationOnce: (/** @type {unknown} */ next, /** @type {number=} */ at) =>
        recorder.setOnce(next, 'onAccess', at),
      restore: putBack,
    };
    Object.defineProperty(object, name, {
      configurable: true,
      enumerable: found.enumerable,
      get: () => access('get', value),
      set,
    });
    this.#restorers.push(putBack);
    return new Proxy(object, { get: (target, key) => (key === 'mock' ? mock : target[key]) });
  }

  /** @param {string | { href: string }} specifier @param {any} [options] */
  module(specifier, options = {}) {
    const caller = require('node/internal/test/context').readDefinition([], MockTracker.prototype.module).place?.file;
    if (!caller) throw nodeError(Error, 'ERR_INVALID_STATE', 'mock.module must be called from a file');
    const restore = require('node/internal/test/mock-module').mockModule(`${specifier}`, caller, options);
    this.#restorers.push(restore);
    return { restore };
  }

  /** Last first, so that a method that was mocked twice ends as the original. */
  restoreAll() {
    for (const restore of this.#restorers.toReversed()) restore();
  }

  reset() {
    this.restoreAll();
    this.#timers?.reset();
    this.#restorers = [];
  }
}

module.exports = { MockTracker };
