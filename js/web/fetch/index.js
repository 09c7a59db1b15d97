// https://fetch.spec.whatwg.org/#fetch-method

const { Request, requestState } = require('web/fetch/request');

/** @typedef {import('web/fetch/response').Response} Response */

/** Not zero once any agent has registered a service worker. */
const serviceWorkersExist = new Int32Array(binding('storage').registrationsVersion());

/** @type {typeof import('web/http/fetch') | undefined} */
let network;

/** Fetches without asking a service worker. @param {Request} request @returns {Promise<Response>} */
function fetchDirectly(request) {
  const { url } = request;
  if (url.startsWith('http:') || url.startsWith('https:')) {
    return (network ??= require('web/http/fetch')).networkFetch(request);
  }
  return require('web/fetch/schemes').fetchLocal(request).catch(rejectAsInvalid);
}

/** @param {unknown} input @param {unknown} [init] @returns {Promise<Response>} */
function fetch(input, init = undefined) {
  try {
    if (arguments.length === 0) throw new TypeError('fetch needs a URL or a Request');
    const request = new Request(input, init);
    const state = /** @type {import('web/fetch/request').RequestState} */ (requestState(request));
    const {
      signal,
      options: { integrity },
    } = state;
    if (signal?.aborted) {
      state.body?.discard(signal.reason);
      return Promise.reject(signal.reason);
    }
    let response =
      serviceWorkersExist[0] === 0
        ? fetchDirectly(request)
        : require('web/service-worker/intercept').fetchThroughController(request, fetchDirectly);
    if (integrity !== '') {
      if (signal !== null) response = response.then((fetched) => tieToSignal(fetched, signal));
      response = response.then((fetched) => require('web/fetch/integrity').verify(fetched, integrity));
    }
    if (signal === null) return response;
    return response.then(
      (fetched) => tieToSignal(fetched, signal),
      (error) => Promise.reject(signal.aborted ? signal.reason : error),
    );
  } catch (error) {
    return rejectAsInvalid(error);
  }
}

/** A load test must hear of a request that could not be made, even if the script catches that. @param {unknown} error */
function rejectAsInvalid(error) {
  require('web/http/session').currentSession()?.hooks.observeInvalidRequest?.(error);
  return Promise.reject(error);
}

/** An abort also fails a body that has arrived but has not been read. */
function tieToSignal(/** @type {Response} */ response, /** @type {import('web/abort').AbortSignal} */ signal) {
  const body = require('web/fetch/response').responseState(response)?.body;
  if (signal.aborted) {
    body?.discard(signal.reason);
    throw signal.reason;
  }
  body?.follow(signal);
  return response;
}

module.exports = { fetch };
