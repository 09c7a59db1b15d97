// The global object of a serving worker. Only running the script shows whether it is a service worker or a Node program,
// and packages look at the global object as they load. So until then it is the main program's, and also has
// the members that a service worker uses at its top level.

const { agent } = require('core/agent');
const { tableOf } = require('core/events');
const { addGlobals, addLazyGlobal } = require('core/globals');
const { HOOKS } = require('core/hooks');
const { globalObject } = require('core/intrinsics');
const { becomeMain, becomeWorker } = require('core/worker-scope');
const scope = require('web/service-worker/scope');

const SIGNS_OF_A_WORKER = ['WorkerGlobalScope', 'ServiceWorkerGlobalScope', 'WorkerNavigator', 'WorkerLocation'];
const INHERITED_MEMBERS = ['clients', 'location', 'registration', 'serviceWorker', 'skipWaiting'];
const SERVICE_EVENTS = ['install', 'activate', 'fetch'];

/** What an undecided script may use, and a Node program loses. @type {Map<string, () => unknown>} */
const lent = new Map();
let isUndecided = false;

/** Such a script needs the function before it has shown anything else. */
function callsImportScripts() {
  try {
    return /\bimportScripts\(/.test(binding('loader').read(agent.url, false)[0]);
  } catch {
    // Running it will report why it cannot be read.
    return false;
  }
}

/** @param {string} name */
function lend(name) {
  const service = Object.getPrototypeOf(globalObject);
  const get = () => Reflect.get(service, name, globalObject);
  const set = (/** @type {unknown} */ value) => addGlobals({ [name]: value });
  lent.set(name, get);
  Object.defineProperty(globalObject, name, { get, set, configurable: true });
}

/** Call it before the script runs. */
function leaveUndecided() {
  if (callsImportScripts()) return;
  isUndecided = true;
  agent.traits = { ...agent.traits, followsHtml: false };
  for (const name of INHERITED_MEMBERS) if (!Object.hasOwn(globalObject, name)) lend(name);
  for (const name of SIGNS_OF_A_WORKER) delete globalObject[name];
  becomeMain();
  for (const name of /** @type {const} */ (['crypto', 'navigator', 'performance'])) {
    if (!Object.hasOwn(globalObject, name)) addLazyGlobal(name, HOOKS[name]);
  }
  tableOf(globalObject).onChange = (type) => SERVICE_EVENTS.includes(type) && useServiceScope();
}

/** Returns whether there was a choice left. */
function decide() {
  if (!isUndecided) return false;
  isUndecided = false;
  for (const [name, get] of lent) {
    if (Object.getOwnPropertyDescriptor(globalObject, name)?.get === get) delete globalObject[name];
  }
  return true;
}

function useServiceScope() {
  if (!decide()) return;
  agent.traits = { ...agent.traits, followsHtml: true };
  becomeWorker();
  scope.install();
}

function useMainScope() {
  decide();
}

module.exports = { leaveUndecided, useServiceScope, useMainScope };
