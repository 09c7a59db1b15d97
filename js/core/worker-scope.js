// The global object as an event target, in the main program and in web workers:
// https://html.spec.whatwg.org/multipage/workers.html#the-global-scope

const { agent } = require('core/agent');
const { toTransferList } = require('core/clone');
const { EventTarget, eventHandler, tableOf } = require('core/events');
const { addGlobals, addLazyGlobal } = require('core/globals');
const { HOOKS, hook } = require('core/hooks');
const { checkInternal, defineInterface, requireArguments } = require('core/interface');
const { defineProperty, globalObject, setPrototypeOf } = require('core/intrinsics');

/** @param {unknown} receiver */
function checkScope(receiver) {
  if (receiver != null && receiver !== globalObject) throw new TypeError('Illegal invocation');
}

/** Kept, since hot loops read it. @type {unknown} */
let performance;

class WorkerGlobalScope extends EventTarget {
  constructor() {
    checkInternal(undefined);
    super();
  }

  get self() {
    checkScope(this);
    return globalObject;
  }

  get location() {
    checkScope(this);
    return hook('workerLocation').location;
  }

  get navigator() {
    checkScope(this);
    return hook('navigator').navigator;
  }

  get crypto() {
    checkScope(this);
    return hook('crypto').crypto;
  }

  get performance() {
    checkScope(this);
    return (performance ??= hook('performance').performance);
  }

  set performance(value) {
    checkScope(this);
    addGlobals({ performance: value });
  }

  /** @param {unknown[]} urls */
  importScripts(...urls) {
    checkScope(this);
    hook('workerScripts').importScripts(urls);
  }
}
defineInterface(WorkerGlobalScope);

/** An attribute that a script's own global of the same name replaces. @param {string} key @param {() => unknown} get */
const replaceable = (key, get) => ({
  get,
  set: (/** @type {unknown} */ value) =>
    void defineProperty(globalObject, key, { value, writable: true, enumerable: true }),
  enumerable: true,
  configurable: true,
});

const EVENT_HANDLERS = Object.fromEntries(
  ['error', 'unhandledrejection', 'rejectionhandled'].map((type) => [`on${type}`, eventHandler(type)]),
);
Object.defineProperties(WorkerGlobalScope.prototype, EVENT_HANDLERS);
for (const type of ['languagechange', 'offline', 'online']) {
  defineProperty(WorkerGlobalScope.prototype, `on${type}`, eventHandler(type));
}

class DedicatedWorkerGlobalScope extends WorkerGlobalScope {}
defineInterface(DedicatedWorkerGlobalScope);

const NAME = replaceable('name', () => agent.name);
const ON_MESSAGE = eventHandler('message');
const ON_MESSAGE_ERROR = eventHandler('messageerror');

const { postMessage, close, reportError } = {
  /** @param {unknown} message @param {unknown} [options] */
  postMessage(message, options = undefined) {
    requireArguments(arguments.length, 1, 'postMessage');
    agent.parent?.post(message, toTransferList(options));
  },

  close() {
    binding('agent').close();
  },

  /** @param {unknown} error */
  reportError(error) {
    requireArguments(arguments.length, 1, 'reportError');
    hook('uncaught').reportException(error);
  },
};

/** The main program listens for errors as a worker does, but has no scope class. */
function becomeMain() {
  setPrototypeOf(globalObject, EventTarget.prototype);
  Object.defineProperties(globalObject, { ...EVENT_HANDLERS, self: replaceable('self', () => globalObject) });
  addGlobals({ reportError });
  addLazyGlobal('Navigator', HOOKS.navigator);
}

/** @param {typeof WorkerGlobalScope} [Scope] a service worker sets its own later */
function becomeWorker(Scope = WorkerGlobalScope) {
  setPrototypeOf(globalObject, Scope.prototype);
  delete globalObject.navigator;
  delete globalObject.crypto;
  delete globalObject.performance;
  addGlobals({ WorkerGlobalScope, [Scope.name]: Scope, reportError });
  addLazyGlobal('WorkerNavigator', HOOKS.navigator);
  addLazyGlobal('WorkerLocation', HOOKS.workerLocation);
  addLazyGlobal('FileReaderSync', HOOKS.fileReader);
}

/** What dedicated and shared workers have in common. @param {typeof WorkerGlobalScope} Scope */
function becomeNamedWorker(Scope) {
  becomeWorker(Scope);
  defineProperty(globalObject, 'name', NAME);
  addGlobals({ close });
}

/** Returns the function to call once the script has run: messages wait for that, or for a listener. */
function becomeDedicatedWorker() {
  becomeNamedWorker(DedicatedWorkerGlobalScope);
  addGlobals({ postMessage });
  defineProperty(globalObject, 'onmessage', ON_MESSAGE);
  defineProperty(globalObject, 'onmessageerror', ON_MESSAGE_ERROR);
  const parent = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);
  parent.target = globalObject;
  parent.listeners = tableOf(globalObject);
  parent.listeners.onChange = (type) => type === 'message' && parent.listen();
  return () => parent.listen();
}

module.exports = { WorkerGlobalScope, becomeMain, becomeWorker, becomeNamedWorker, becomeDedicatedWorker };
