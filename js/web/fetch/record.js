// Requests and responses as plain data, apart from their bodies, for caches and for other agents.

const { headerList } = require('web/fetch/header-list');
const { Request, RequestState, DEFAULT_OPTIONS } = require('web/fetch/request');
const { Response, ResponseState } = require('web/fetch/response');
const { INTERNAL } = require('base/idl');

/** @typedef {import('web/fetch/body').Body} Body */
/** @typedef {ReturnType<typeof recordRequest>} RequestRecord */
/** @typedef {ReturnType<typeof recordResponse>} ResponseRecord */

/** @param {RequestState} state */
function recordRequest(state) {
  const { method, url, options } = state;
  return { method, url, headers: headerList(state), options: options === DEFAULT_OPTIONS ? undefined : options };
}

/** @param {RequestRecord} record @param {Body | null} body */
function reviveRequest({ method, url, headers, options = DEFAULT_OPTIONS }, body) {
  const state = new RequestState(method, url, headers, body);
  state.options = options;
  state.immutable = true;
  return new Request(INTERNAL, state);
}

/** @param {ResponseState} state */
function recordResponse(state) {
  const { status, statusText, type, url, redirected } = state;
  return { status, statusText, headers: headerList(state), type, url, redirected };
}

/** @param {ResponseRecord} record @param {Body | null} body */
function reviveResponse({ status, statusText, headers, type, url, redirected }, body) {
  const state = new ResponseState(status, statusText, headers, body);
  state.type = type;
  state.url = url;
  state.redirected = redirected;
  state.immutable = true;
  return new Response(INTERNAL, state);
}

module.exports = { recordRequest, reviveRequest, recordResponse, reviveResponse };
