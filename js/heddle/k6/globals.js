// Gives each user globals of its own. Each name that the script uses becomes an accessor on the real global object,
// which passes on to the global object of the current user.

const { defineProperty, getOwnPropertyDescriptor, globalObject } = require('core/intrinsics');
const { GoError } = require('heddle/k6/errors');
const { runningUser } = require('heddle/k6/event-loop');
const { STANDARD_GLOBALS, rememberOriginals, separate } = require('heddle/k6/patches');
const { test } = require('heddle/k6/test-state');
const { currentK6User } = require('heddle/k6/user');

const real = /** @type {Record<string, any>} */ (globalObject);
const { get, set } = Reflect;
const { hasOwn } = Object;

/** Libraries that find these take themselves to be in a browser's worker. */
const HIDDEN = new Set(['close', 'importScripts', 'location', 'name', 'onmessage', 'postMessage', 'setImmediate']);

/** The prototype of every user's global object. @type {Record<string, any>} */
const shared = {};
/** @type {Set<string>} */
const forwarded = new Set();

/** @param {object} object @param {string} name @param {unknown} value */
function define(object, name, value) {
  defineProperty(object, name, { value, writable: true, enumerable: true, configurable: true });
  return value;
}

/** @param {string} name @param {(global: object) => unknown} get */
function defineShared(name, get) {
  defineProperty(shared, name, {
    get() {
      return get(this);
    },
    set(value) {
      define(this, name, value);
    },
    configurable: true,
  });
}

/** Each user gets its own on first use. @param {string} name @param {() => unknown} make */
const defineForEach = (name, make) =>
  defineShared(name, (global) => (global === shared ? make() : define(global, name, make())));

/** Scripts read these straight from the real global object, so a user's own is put there while it runs. @param {string} name */
function defineStandard(name) {
  defineProperty(shared, name, {
    get: () => real[name],
    set(value) {
      separate(real, name);
      set(real, name, value);
    },
    configurable: true,
  });
}

/** Passes on the names that no module spells out: those in code for `eval`, and on what `Function('return this')()` gives. */
function forwardOtherNames() {
  /** @param {string | symbol} name */
  const isOwn = (name) => runningUser() !== undefined && hasOwn(currentGlobal(), name);
  const forwarder = new Proxy(Object.getPrototypeOf(real), {
    has: (base, name) => name in base || isOwn(name),
    get: (base, name, receiver) => (isOwn(name) ? get(currentGlobal(), name) : get(base, name, receiver)),
    set: (base, name, value, receiver) =>
      receiver === real && runningUser() !== undefined
        ? set(currentGlobal(), name, value)
        : set(base, name, value, receiver),
  });
  Object.setPrototypeOf(real, forwarder);
}

/** Call this before any user runs. @param {boolean} hasPackages */
function prepareGlobals(hasPackages) {
  require('base/stack-trace');
  rememberOriginals((object) => object === currentGlobal());
  // They would suspend a stack of V8's own in the middle of a fiber.
  for (const name of ['promising', 'Suspending']) delete real.WebAssembly?.[name];
  for (const name of Object.getOwnPropertyNames(real)) if (!HIDDEN.has(name)) defineShared(name, () => real[name]);
  for (const name of STANDARD_GLOBALS) defineStandard(name);
  for (const name of ['globalThis', 'global', 'self']) defineShared(name, (global) => global);
  const constants = { GoError, open: require('heddle/k6/open').open, ...require('heddle/k6/modules/timers') };
  // k6 has none, but packages for Node take it for granted.
  if (hasPackages) {
    const setImmediate = (/** @type {unknown} */ callback, /** @type {unknown[]} */ ...args) =>
      constants.setTimeout(callback, 0, ...args);
    Object.assign(constants, { setImmediate, clearImmediate: constants.clearTimeout });
  }
  for (const [name, value] of Object.entries(constants)) define(shared, name, value);
  defineForEach('__ENV', () => ({ ...test.env }));
  defineForEach('console', () => ({ ...require('heddle/k6/console').console }));
  defineForEach('crypto', () => require('heddle/k6/web-crypto').makeCrypto());
  // Code that is given to `eval` is not known beforehand.
  for (const name of ['globalThis', 'global', 'self', '__ENV', 'console', 'crypto', ...Object.keys(constants)])
    forward(name, true);
  for (const name of ['__VU', '__ITER']) forward(name, true);
  forwardOtherNames();
}

/** @param {number} id */
function createGlobal(id) {
  const global = Object.create(shared);
  global.__VU = id;
  return global;
}

const currentGlobal = () => currentK6User()?.realm?.global ?? shared;

/** The names that sloppy code assigns to, which creates them. @type {Set<string>} */
const creatable = new Set();
/** Those that strict code assigns to, which must exist. Any other may be declared by code that `eval` runs. @type {Set<string>} */
const assignedStrictly = new Set();

/** @param {string} name @param {boolean} isReplaced whether `shared` has k6's value of it, and not heddle's */
function forward(name, isReplaced) {
  if (forwarded.has(name) || getOwnPropertyDescriptor(real, name)?.configurable === false) return;
  forwarded.add(name);
  if (!isReplaced && Object.hasOwn(shared, name)) define(shared, name, real[name]);
  const missing = () => new ReferenceError(`${name} is not defined`);
  defineProperty(real, name, {
    get() {
      const global = currentGlobal();
      const value = global[name];
      if (value === undefined && !(name in global)) throw missing();
      return value;
    },
    set(value) {
      const global = currentGlobal();
      if (!(name in global) && assignedStrictly.has(name) && !creatable.has(name)) throw missing();
      global[name] = value;
    },
    configurable: true,
  });
}

/** What every object inherits is found without help, and `typeof` looks for CommonJS directly. @param {string} name */
const mayForward = (name) =>
  !(name in Object.prototype) && !['exports', 'module', '__filename', '__dirname'].includes(name);

/** Call this before a module first runs. @param {ModuleOutline} outline @param {boolean} isSloppy */
function forwardGlobalsOf({ globals, assignedGlobals }, isSloppy) {
  for (const name of globals) if (!STANDARD_GLOBALS.has(name) && mayForward(name)) forward(name, false);
  for (const name of assignedGlobals) {
    if (STANDARD_GLOBALS.has(name)) separate(real, name);
    else if (mayForward(name)) forward(name, false);
    (isSloppy ? creatable : assignedStrictly).add(name);
  }
}

module.exports = { prepareGlobals, createGlobal, currentGlobal, forwardGlobalsOf };
