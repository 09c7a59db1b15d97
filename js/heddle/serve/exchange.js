// Turns what the socket delivers into a Request, and a handler's outcome into an answer.

const { Piper, SocketFeed, declaredLength, discard, escapeBytes, isWhole, toHeaderBlock } = require('web/http/wire');
const { abortRequest, createRequest, responseState, takeBody } = require('web/fetch/internal');
const { parseHref } = require('web/url');

const native = binding('serve');

/** @typedef {import('web/fetch/request').Request} Request */
/** @typedef {(request: Request) => unknown} Handler */

const LARGE_BODY = 64 * 1024;
const ORIGIN = /^https?:\/\/(?:[\w.~-]+|\[[\da-f:.]+\])(?::\d*)?$/i;
const LENGTH_HEADER = /^content-length:[^\n]*\n/gm;

/** @type {Record<number, string>} */
const REFUSALS = { 400: 'Bad Request', 408: 'Request Timeout', 413: 'Payload Too Large', 500: 'Internal Server Error' };
/** @type {Record<string, number>} */
const STATUS_OF_BODY_FAILURE = { ERR_BODY_TOO_LARGE: 413, ERR_BODY_TIMEOUT: 408 };

/** @type {Handler} */
let handler;

/**
 * Requests whose handler returned a promise, until they are answered or their client goes.
 * @type {Map<number, Request>}
 */
const waiting = new Map();
/** Bodies that are still arriving, until their response ends. @type {Map<number, SocketFeed>} */
const uploads = new Map();

/** @type {typeof import('heddle/serve/upgrade') | undefined} */
let upgrades;
let isDraining = false;

function loadUpgrades() {
  upgrades ??= require('heddle/serve/upgrade');
  if (isDraining) upgrades.closeAll();
  return upgrades;
}

/** Null if the client's Host is not a host. @param {string} written @param {number} originLength */
function normalizeUrl(written, originLength) {
  const origin = written.slice(0, originLength);
  const path = written.slice(written[originLength] === '/' ? originLength + 1 : originLength);
  return ORIGIN.test(origin) ? parseHref(`${origin}/${escapeBytes(path)}`) : null;
}

/** @param {number} id @param {number} status */
function refuse(id, status, headers = '') {
  const closing = status === 500 ? '' : 'connection:close\n';
  native.respond(id, REFUSALS[status], status, `content-type:text/plain;charset=UTF-8\n${closing}${headers}`);
  finish(id);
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
  const reason = new (require('base/dom-exception').DOMException)('The client has gone', 'AbortError');
  abortRequest(request, reason);
  return reason;
}

/**
 * A body that breaks a limit is refused here, whatever the handler makes of the error.
 * @param {number} id
 * @param {Resource} reader
 */
function feedOf(id, reader) {
  const feed = new SocketFeed(reader);
  uploads.set(id, feed);
  feed.onEnd = (cause) => {
    if (cause === undefined) return;
    refuse(id, STATUS_OF_BODY_FAILURE[Reflect.get(cause, 'code')] ?? 400);
    onAbort(id);
  };
  return feed;
}

/** @type {Parameters<Bindings['serve']['start']>[0]} */
function onRequest(id, method = 'GET', writtenUrl, originLength, headers, body) {
  const url = originLength === undefined ? writtenUrl : normalizeUrl(writtenUrl, originLength);
  const content = body === undefined ? null : isWhole(body) ? body : feedOf(id, body);
  if (url === null) return refuse(id, 400);
  const request = createRequest(method, url, headers, content, id);
  try {
    const outcome = handler(request);
    if (responseState(outcome) === undefined) return void answerLater(id, request, outcome);
    answer(id, request, outcome);
  } catch (error) {
    fail(id, request, error);
  }
  return upgrades?.withdrawOffer(id);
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
  if (state === undefined) {
    throw new TypeError(`The handler gave ${response === null ? null : typeof response}, not a Response`);
  }
  if (state.type === 'error') throw new TypeError('The handler gave Response.error()');
  let headers = toHeaderBlock(state.headers);
  if (state.status === 101) {
    // A client that asked for another version must be told which one would do (RFC 6455, 4.4).
    return loadUpgrades().completeUpgrade(id, headers) ? undefined : refuse(id, 400, 'sec-websocket-version:13\n');
  }
  const statusText = state.statusText || undefined;
  const body = takeBody(state);
  if (body === null || isWhole(body)) {
    native.respond(id, body, state.status, headers, statusText);
    if (body instanceof Uint8Array && !state.body?.borrowed) release(body);
    return finish(id);
  }
  if (request.method === 'HEAD') {
    discard(body);
    native.respond(id, null, state.status, headers, statusText);
    return finish(id);
  }
  const length = declaredLength(headers);
  // A head with a length of 0 would be a whole response, whatever the stream then gave.
  if (!(length > 0)) headers = headers.replace(LENGTH_HEADER, '');
  const piper = new Piper(
    body,
    (error) => logFailure(request, error),
    () => abort(request),
    length,
  );
  piper.onEnd = () => finish(id);
  return native.respond(id, piper.pipe, state.status, headers, statusText);
}

/** A body that is left unread would block the connection's next request. @param {number} id */
function finish(id) {
  if (uploads.size === 0) return;
  uploads.get(id)?.cancelWhenUnwanted();
  uploads.delete(id);
}

/** Frees a large body when it has been sent, not at a later collection, so that its memory is reused while cached. */
function release(/** @type {Uint8Array} */ { length, buffer }) {
  if (length >= LARGE_BODY && buffer instanceof ArrayBuffer && buffer.byteLength === length) buffer.transfer(0);
}

/** @param {number} id */
function onAbort(id) {
  const request = waiting.get(id);
  if (request === undefined) return;
  waiting.delete(id);
  abort(request);
  finish(id);
}

/** @param {Handler} handle @param {import('heddle/serve/supervisor').Options} options @param {number} listener */
function startServing(handle, options, listener) {
  handler = handle;
  native.start(onRequest, onAbort, options.maxBody, options.timeout * 1000, options.maxConnections, listener);
}

/** Stops accepting at once, and resolves when the last connection has closed. @returns {Promise<void>} */
function drain() {
  isDraining = true;
  upgrades?.closeAll();
  return new Promise((resolve) => native.drain(resolve));
}

module.exports = { startServing, drain, loadUpgrades };
