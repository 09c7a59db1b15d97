// Turns what the socket delivers into a Request, and a handler's outcome into an answer.

const { SocketFeed, discard, isWhole, pipeFrom, toHeaderBlock } = require('net/wire');
const { abortRequest, createRequest, responseState, takeBody } = require('web/fetch/internal');
const { parseHref } = require('web/url');

const native = binding('serve');

/** @typedef {import('web/fetch/request').Request} Request */
/** @typedef {(request: Request) => unknown} Handler */

const HOST = /^(?:[\w.~-]+|\[[\da-f:.]+\])(?::\d*)?$/i;
/** Matches every target that the URL parser would change, and a few more. */
const NEEDS_PARSING = /^[^/]|[^\w.~!$&()*+,;=:@/?%-]|\/(?:\.|%2e)/i;
const ENCODING_HEADERS = /^content-(?:encoding|length):[^\n]*\n/gm;

/** @type {Record<number, string>} */
const REFUSALS = { 400: 'Bad Request', 408: 'Request Timeout', 413: 'Payload Too Large', 500: 'Internal Server Error' };
/** @type {Record<string, number>} */
const STATUS_OF_BODY_FAILURE = { ERR_BODY_TOO_LARGE: 413, ERR_BODY_TIMEOUT: 408 };

/** @type {Handler} */
let handler;
let scheme = '';
let lastHost = '';
/** @type {string | undefined} */
let lastOrigin;

/** Requests whose handler returned a promise, until they are answered or their client goes. @type {Map<number, Request>} */
const waiting = new Map();

/** @type {typeof import('net/serve/upgrade') | undefined} */
let upgrades;
let isDraining = false;

function loadUpgrades() {
  upgrades ??= require('net/serve/upgrade');
  if (isDraining) upgrades.closeAll();
  return upgrades;
}

/** @param {string} host @param {string} target */
function urlOf(host, target) {
  if (host !== lastHost) {
    lastHost = host;
    lastOrigin = HOST.test(host) ? parseHref(`${scheme}://${host}`)?.slice(0, -1) : undefined;
  }
  if (lastOrigin === undefined) return null;
  if (!NEEDS_PARSING.test(target)) return lastOrigin + target;
  return parseHref(`${lastOrigin}/${require('net/redirect').escapeBytes(target.replace(/^\//, ''))}`);
}

/** @param {number} id @param {number} status */
function refuse(id, status) {
  const closing = status === 500 ? '' : 'connection:close\n';
  native.respond(id, REFUSALS[status], status, `content-type:text/plain;charset=UTF-8\n${closing}`);
}

/** The query is left out: it often holds secrets. @param {Request} request @param {unknown} error */
function logFailure(request, error) {
  require('web/console').console.error('heddle: %s %s failed:', request.method, request.url.split('?', 1)[0], error);
}

/** @param {number} id @param {Request} request @param {unknown} error */
function fail(id, request, error) {
  refuse(id, 500);
  logFailure(request, error);
}

/** @param {Request} request */
function abort(request) {
  const reason = new (require('web/dom-exception').DOMException)('The client has gone', 'AbortError');
  abortRequest(request, reason);
  return reason;
}

/** A body that breaks a limit is refused here, whatever the handler makes of the error. @param {number} id @param {Resource} reader */
function feedOf(id, reader) {
  const feed = new SocketFeed(reader);
  feed.onEnd = (cause) => {
    if (cause === undefined) return;
    refuse(id, STATUS_OF_BODY_FAILURE[Reflect.get(cause, 'code')] ?? 400);
    onAbort(id);
  };
  return feed;
}

/** @type {Parameters<Bindings['serve']['start']>[0]} */
function onRequest(id, method = 'GET', host, target, headers, body) {
  const url = urlOf(host, target);
  if (url === null) return refuse(id, 400);
  const content = body === undefined ? null : isWhole(body) ? body : feedOf(id, body);
  const request = createRequest(method, url, headers, content, id);
  try {
    const outcome = handler(request);
    if (responseState(outcome) === undefined) return void answerLater(id, request, outcome);
    answer(id, request, outcome);
  } catch (error) {
    fail(id, request, error);
  }
  upgrades?.withdrawOffer(id);
}

/** @param {number} id @param {Request} request @param {unknown} outcome */
async function answerLater(id, request, outcome) {
  waiting.set(id, request);
  try {
    answer(id, request, await outcome);
  } catch (error) {
    // Once its client has gone, a handler is expected to fail.
    if (waiting.has(id)) fail(id, request, error);
  }
  waiting.delete(id);
  upgrades?.withdrawOffer(id);
}

/** @param {number} id @param {Request} request @param {unknown} response */
function answer(id, request, response) {
  const state = responseState(response);
  if (state === undefined) throw new TypeError(`The handler gave ${response === null ? null : typeof response}, not a Response`);
  if (state.type === 'error') throw new TypeError('The handler gave Response.error()');
  let headers = toHeaderBlock(state.headers);
  if (state.status === 101) return loadUpgrades().completeUpgrade(id, headers) || refuse(id, 400);
  const body = takeBody(state);
  /** @type {OutgoingBody} */
  let outgoing = null;
  if (body === null || isWhole(body)) {
    outgoing = body;
  } else {
    // A fetched response is passed on as `fetch` decoded it, which these headers no longer describe.
    if (require.loaded('net/decode')?.isDecoded(body)) headers = headers.replace(ENCODING_HEADERS, '');
    if (request.method === 'HEAD') discard(body);
    else outgoing = pipeFrom(body, (error) => logFailure(request, error), () => abort(request));
  }
  native.respond(id, outgoing, state.status, headers, state.statusText || undefined);
}

/** @param {number} id */
function onAbort(id) {
  const request = waiting.get(id);
  if (request === undefined) return;
  waiting.delete(id);
  abort(request);
}

/** @param {Handler} handle @param {import('net/serve/supervisor').Options} options */
function startServing(handle, options) {
  handler = handle;
  scheme = options.cert === null ? 'http' : 'https';
  native.start(onRequest, onAbort, options.maxBody, options.timeout * 1000);
}

/** Stops accepting at once, and resolves when the last connection has closed. @returns {Promise<void>} */
function drain() {
  isDraining = true;
  upgrades?.closeAll();
  return new Promise((resolve) => native.drain(resolve));
}

module.exports = { startServing, drain, loadUpgrades };
