// Sends a client's fetch to the service worker that controls it: https://w3c.github.io/ServiceWorker/#handle-fetch

const { agent } = require('core/agent');
const { loaded } = require('core/require');
const { Body } = require('web/fetch/body');
const { createRequest, headerList, headerValue, requestState, responseState, takeBody } = require('web/fetch/internal');
const { recordRequest, reviveResponse } = require('web/fetch/record');
const { networkError } = require('web/fetch/schemes');
const { sendBody, receiveBody, withdraw } = require('web/service-worker/bodies');
const { connectionTo, registrarConnection } = require('web/service-worker/connection');
const { published, controllerOf } = require('web/service-worker/state');
const { URL } = require('web/url');

/** @typedef {import('web/fetch/request').Request} Request */
/** @typedef {import('web/fetch/request').RequestState} RequestState */
/** @typedef {import('web/fetch/response').Response} Response */
/** @typedef {(request: Request) => Promise<Response>} Fetch */

const MAX_REDIRECTS = 20;
let lastFetch = 0;

/** @param {Request} request */
const stateOf = (request) => /** @type {RequestState} */ (requestState(request));

/**
 * Resolves to nothing if the worker does not respond.
 * @param {import('web/service-worker/connection').Connection} connection @param {RequestState} state
 */
function askWorker(connection, state) {
  const number = ++lastFetch;
  const source = takeBody(state);
  const sent = sendBody(connection, source);
  if (source !== null) state.body = new Body(source, true);
  const { promise, resolve, reject } = Promise.withResolvers();
  const { signal } = state;
  const stopWatching =
    signal &&
    require('web/abort').onAbort(signal, () => {
      connection.tell('inside', 'abort', [number]);
      if (typeof sent === 'number') withdraw(connection, sent)?.feed.cancel(signal.reason);
      reject(signal.reason);
    });
  connection
    .call('inside', 'fetch', number, recordRequest(state), sent)
    .then((answer) => {
      if (answer === undefined && typeof sent === 'number' && withdraw(connection, sent)?.wasRead !== false) {
        throw new Error('it read the body of the request, but gave no response');
      }
      const body = answer && receiveBody(connection, answer[1]);
      if (signal?.aborted) body?.discard(signal.reason);
      resolve(answer && reviveResponse({ ...answer[0], url: answer[0].url || state.url }, body));
    })
    .catch((error) => reject(networkError(`The service worker failed: ${error.message}`)))
    .then(() => stopWatching?.());
  return /** @type {Promise<Response | undefined>} */ (promise);
}

/** @param {RequestState} state @param {number} status @param {string} location */
function redirectedRequest(state, status, location) {
  const url = URL.parse(location, state.url);
  if (!url || !(/^https?:/.test(url.protocol) || state.url.startsWith(url.protocol))) {
    throw networkError(`A redirect cannot lead to ${location}`);
  }
  const becomesGet = status === 303 ? state.method !== 'HEAD' : status < 303 && state.method === 'POST';
  const body = becomesGet ? null : takeBody(state);
  if (typeof body === 'object' && body !== null && !ArrayBuffer.isView(body)) {
    throw networkError('A stream cannot be sent twice');
  }
  const leavesOrigin = url.origin !== new URL(state.url).origin;
  /** @param {string} name */
  const isKept = (name) =>
    !(becomesGet && name.startsWith('content-')) &&
    !(leavesOrigin && /^(?:cookie|host|(?:proxy-)?authorization)$/.test(name));
  const headers = headerList(state).filter((_, at, list) => isKept(list[at - (at % 2)]));
  const next = createRequest(becomesGet ? 'GET' : state.method, url.href, headers, body);
  Object.assign(stateOf(next), { options: state.options, signal: state.signal });
  return next;
}

/** @param {Request} request @param {Fetch} fetchDirectly @returns {Promise<Response>} */
async function fetchThroughController(request, fetchDirectly, redirects = 0) {
  const state = stateOf(request);
  const worker = /^(?:https?|file):/.test(state.url) ? controllerOf(published(), agent)?.active : undefined;
  if (!worker?.handlesFetch) return fetchDirectly(request);
  // The registrar must know its clients, to list them and to keep a new version waiting.
  if (lastFetch === 0) registrarConnection().tell('registrar', 'join', [false]);
  // In a load test the service worker measures what it sends, and the iteration waits for its answer.
  const hooks = loaded('web/http/session')?.currentSession()?.hooks;
  const asking = askWorker(connectionTo(worker.id), state);
  hooks?.beginTask();
  const response = await (hooks === undefined ? asking : asking.finally(() => hooks.endTask()));
  if (response === undefined) return fetchDirectly(request);
  const answer = /** @type {import('web/fetch/response').ResponseState} */ (responseState(response));
  if (answer.type === 'error') throw networkError('The service worker responded with an error');
  answer.type = 'basic';
  const location = [301, 302, 303, 307, 308].includes(answer.status) ? headerValue(answer, 'location') : null;
  if (location === null || state.options.redirect === 'manual') return response;
  answer.body?.discard(undefined);
  if (state.options.redirect === 'error') throw networkError('The response is a redirect');
  if (redirects === MAX_REDIRECTS) throw networkError(`There were more than ${MAX_REDIRECTS} redirects`);
  const final = await fetchThroughController(
    redirectedRequest(state, answer.status, location),
    fetchDirectly,
    redirects + 1,
  );
  Object.assign(/** @type {object} */ (responseState(final)), { redirected: true });
  return final;
}

module.exports = { fetchThroughController };
