// node:async_hooks, on the async context that promises, ticks, timers and native callbacks carry.

const { getAsyncContext, setAsyncContext } = require('core/loop');
const { findEntry, without, withStore } = require('base/async-context');

const errors = () => require('base/errors');

/** @typedef {import('base/async-context').Context} Context */

/** @type {() => Context} */
const current = /** @type {() => any} */ (getAsyncContext);

/** @param {Context} context @param {Function} fn @param {unknown} receiver @param {unknown[]} args */
function runIn(context, fn, receiver, args) {
  const outer = current();
  setAsyncContext(context);
  try {
    return Reflect.apply(fn, receiver, args);
  } finally {
    setAsyncContext(outer);
  }
}

class AsyncLocalStorage {
  /** Replaced by `disable`, which so orphans every store made before. */
  #key = {};
  #defaultValue;
  #name;

  /** @param {{ defaultValue?: unknown, name?: string }} [options] */
  constructor(options = {}) {
    if (typeof options !== 'object' || options === null) errors().checkType(options, 'object', 'options');
    this.#defaultValue = options.defaultValue;
    this.#name = `${options.name ?? ''}`;
  }

  /** @param {Function} fn */
  static bind(fn) {
    return AsyncResource.bind(fn);
  }

  static snapshot() {
    const context = current();
    return (/** @type {Function} */ fn, /** @type {unknown[]} */ ...args) => runIn(context, fn, undefined, args);
  }

  get name() {
    return this.#name;
  }

  getStore() {
    const entry = findEntry(current(), this.#key);
    return entry === undefined ? this.#defaultValue : entry.store;
  }

  /** @param {unknown} store @param {Function} fn @param {unknown[]} args */
  run(store, fn, ...args) {
    const outer = current();
    const inner = withStore(outer, this.#key, store);
    setAsyncContext(inner);
    try {
      return Reflect.apply(fn, null, args);
    } finally {
      if (current() === inner) setAsyncContext(outer);
      else this.#restore(outer);
    }
  }

  /** Puts back only this storage's store, so that another's `enterWith` lasts. @param {Context} outer */
  #restore(outer) {
    const entry = findEntry(outer, this.#key);
    setAsyncContext(entry === undefined ? without(current(), this.#key) : withStore(current(), this.#key, entry.store));
  }

  /** For `using`. @param {unknown} store */
  withScope(store) {
    const outer = current();
    let open = true;
    const dispose = () => {
      if (open) this.#restore(outer);
      open = false;
    };
    this.enterWith(store);
    return { dispose, [Symbol.dispose]: dispose };
  }

  /** @param {Function} fn @param {unknown[]} args */
  exit(fn, ...args) {
    return this.run(undefined, fn, ...args);
  }

  /** @param {unknown} store */
  enterWith(store) {
    setAsyncContext(withStore(current(), this.#key, store));
  }

  disable() {
    this.#key = {};
  }
}

let lastAsyncId = 1;
/** The resource whose `runInAsyncScope` is on the stack. @type {AsyncResource | undefined} */
let running;
const topLevelResource = {};

const executionAsyncId = () => running?.asyncId() ?? 0;

class AsyncResource {
  #context = current();
  #id = ++lastAsyncId;
  #triggerId;

  /** @param {string} type @param {number | { triggerAsyncId?: number }} [options] */
  constructor(type, options) {
    if (typeof type !== 'string') errors().checkType(type, 'string', 'type');
    const triggerId = (typeof options === 'number' ? options : options?.triggerAsyncId) ?? executionAsyncId();
    if (!Number.isSafeInteger(triggerId) || triggerId < -1) {
      throw errors().nodeError(RangeError, 'ERR_INVALID_ASYNC_ID', `Invalid triggerAsyncId value: ${triggerId}`);
    }
    this.#triggerId = triggerId;
  }

  /** @param {Function} fn @param {string} [type] @param {unknown} [receiver] */
  static bind(fn, type, receiver) {
    return new AsyncResource(type || 'bound-anonymous-fn').bind(fn, receiver);
  }

  /** @param {Function} fn @param {unknown} [receiver] @param {unknown[]} args */
  runInAsyncScope(fn, receiver, ...args) {
    const outer = running;
    running = this; // oxlint-disable-line no-this-alias -- it is state, not an alias
    try {
      return runIn(this.#context, fn, receiver, args);
    } finally {
      running = outer;
    }
  }

  /** @param {Function} fn @param {unknown} [receiver] */
  bind(fn, receiver) {
    if (typeof fn !== 'function') errors().checkType(fn, 'function', 'fn');
    const run = this.runInAsyncScope.bind(this, fn);
    /** @this {unknown} @param {unknown[]} args */
    function bound(...args) {
      return run(receiver === undefined ? this : receiver, ...args);
    }
    return Object.defineProperty(bound, 'length', { value: fn.length });
  }

  /** Its only effect in Node is to call `destroy` hooks, and none can be registered here. */
  emitDestroy() {
    return this;
  }

  asyncId() {
    return this.#id;
  }

  triggerAsyncId() {
    return this.#triggerId;
  }
}

module.exports = {
  AsyncLocalStorage,
  AsyncResource,
  executionAsyncId,
  triggerAsyncId: () => running?.triggerAsyncId() ?? 0,
  executionAsyncResource: () => running ?? topLevelResource,
  asyncWrapProviders: Object.freeze({ __proto__: null, NONE: 0 }),
  createHook() {
    throw errors().notBuilt('async_hooks.createHook');
  },
};
