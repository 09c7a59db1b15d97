// How the network, the server, caches and service workers make and take apart Requests and Responses.
// Nothing here validates, copies, or makes a Headers, URL, AbortSignal or ReadableStream object.

const { INTERNAL } = require('base/idl');
const { Body, takeBody } = require('web/fetch/body');
const { headerList, headerValue } = require('web/fetch/header-list');
const { Request, RequestState, requestState } = require('web/fetch/request');
const { Response, ResponseState, responseState } = require('web/fetch/response');

/** @typedef {import('web/fetch/header-list').RawHeaders} RawHeaders */
/** @typedef {import('web/fetch/body').BodyFeed} BodyFeed */
/** @typedef {import('web/fetch/body').BodySource} BodySource */

/**
 * A request that came from outside. Its headers can be changed, as servers' middleware expects.
 * @param {string} method @param {string} url absolute @param {RawHeaders} headers
 * @param {BodySource | null} body bytes become the request's own
 * @param {unknown} [source] kept as the state's `source`, also by copies of the request
 */
function createRequest(method, url, headers, body, source = null) {
  const state = new RequestState(method, url, headers, body === null ? null : new Body(body));
  state.source = source;
  return new Request(INTERNAL, state);
}

/**
 * A response that was fetched. Its headers are immutable.
 * @param {number} status @param {string} statusText @param {RawHeaders} headers
 * @param {BodySource | null} body bytes become the response's own
 * @param {string} url
 */
function createResponse(status, statusText, headers, body, url, redirected = false) {
  const state = new ResponseState(status, statusText, headers, body === null ? null : new Body(body));
  state.type = 'basic';
  state.url = url;
  state.redirected = redirected;
  state.immutable = true;
  return new Response(INTERNAL, state);
}

/** Aborts `request.signal`, as when the client has gone. @param {Request} request @param {unknown} [reason] */
function abortRequest(request, reason) {
  require('web/abort').abortSignal(request.signal, reason);
}

module.exports = {
  createRequest,
  createResponse,
  abortRequest,
  requestState,
  responseState,
  headerList,
  headerValue,
  takeBody,
};
