// The global scope of a service worker and its life cycle, inside a program and under `heddle serve` alike:
// https://w3c.github.io/ServiceWorker/#serviceworkerglobalscope-interface

const { defineEventHandler, fireEvent, tableOf } = require('core/events');
const { addGlobals, addLazyGlobal } = require('core/globals');
const { globalObject } = require('core/intrinsics');
const { loaded } = require('core/require');
const { WorkerGlobalScope } = require('core/worker-scope');
const { responseState } = require('web/fetch/response');
const { defineInterface } = require('base/idl');
const events = require('web/service-worker/events');

const { ExtendableEvent, InstallEvent, FetchEvent, ExtendableMessageEvent, agentLifetime, lifetimeOf } = events;

/** @typedef {import('web/fetch/response').Response} Response */

/** Under `heddle serve` there is none: a new version never waits, and those who connect are not agents. */
const registered = () => loaded('web/service-worker/inside');

class ServiceWorkerGlobalScope extends WorkerGlobalScope {
  get clients() {
    return require('web/service-worker/clients').clients;
  }
  get registration() {
    return registered()?.ownRegistration() ?? null;
  }
  get serviceWorker() {
    return registered()?.ownWorker() ?? null;
  }

  async skipWaiting() {
    await registered()?.askRegistrar('skipWaiting');
  }
}
defineInterface(ServiceWorkerGlobalScope);

function install() {
  Object.setPrototypeOf(globalObject, ServiceWorkerGlobalScope.prototype);
  addGlobals({ ServiceWorkerGlobalScope, ExtendableEvent, InstallEvent, FetchEvent, ExtendableMessageEvent });
  addLazyGlobal('Client', 'web/service-worker/clients');
  addLazyGlobal('Clients', 'web/service-worker/clients');
  for (const type of ['install', 'activate', 'fetch', 'message', 'messageerror']) {
    defineEventHandler(globalObject, type);
  }
}

/** Rejects if a promise given to `waitUntil` does. @param {'install' | 'activate'} type */
async function runLifeCycleEvent(type) {
  const event = type === 'install' ? new InstallEvent(type) : new ExtendableEvent(type);
  fireEvent(globalObject, event);
  const lifetime = lifetimeOf(event);
  await lifetime.settled();
  if (lifetime.failure) throw lifetime.failure.reason;
}

const hasFetchListener = () => tableOf(globalObject).of('fetch').length > 0;

/** @param {unknown} value */
function toResponse(value) {
  const state = responseState(value);
  if (!state) throw new TypeError('respondWith needs a Response, or a promise of one');
  state.body?.checkUsable();
  return /** @type {Response} */ (value);
}

/**
 * Returns undefined if no listener called `respondWith`.
 * @param {import('web/fetch/request').Request} request
 * @returns {Response | Promise<Response> | undefined}
 */
function dispatchFetch(request, clientId = '') {
  const event = events.createFetchEvent(request, clientId);
  fireEvent(globalObject, event);
  const answer = events.answerOf(event);
  if (answer === undefined) return undefined;
  if (responseState(answer.value)) return toResponse(answer.value);
  const answering = Promise.resolve(answer.value);
  lifetimeOf(event).extend(answering);
  return answering.then(toResponse);
}

/** As `waitUntil`, for work that belongs to no event. @param {unknown} promise */
const extend = (promise) => agentLifetime.extend(promise, events.logFailure);

/** Resolves once nothing given to `waitUntil` is pending. */
const settled = () => agentLifetime.settled();

module.exports = { install, runLifeCycleEvent, hasFetchListener, dispatchFetch, extend, settled };
