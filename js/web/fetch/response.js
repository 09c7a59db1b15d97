// https://fetch.spec.whatwg.org/#response-class

const { defineInterface, requireArguments, isObject, toDictionary, INTERNAL } = require('base/idl');
const { Body, extractBody, extracted, includeBody } = require('web/fetch/body');
const { copyHeaders, defaultContentType } = require('web/fetch/header-list');
const { Headers, toRawHeaders } = require('web/fetch/headers');

class ResponseState {
  type = 'default';
  url = '';
  redirected = false;
  immutable = false;

  /**
   * @param {number} status @param {string} statusText @param {import('web/fetch/header-list').RawHeaders} headers
   * @param {Body | null} body
   */
  constructor(status, statusText, headers, body) {
    this.status = status;
    this.statusText = statusText;
    this.headers = headers;
    this.body = body;
  }
}

let isUpgradeAllowed = false;

/** Lets scripts make a response with status 101, as middleware does when it copies the answer to a WebSocket. */
function allowUpgradeResponses() {
  isUpgradeAllowed = true;
}

/** @param {any} value */
const toUnsignedShort = (value) => +value & 0xffff;

/** @param {Body | null} body @param {string} type its Content-Type @param {unknown} init */
function buildState(body, type, init) {
  if (init === undefined) return new ResponseState(200, '', type === '' ? [] : ['content-type', type], body);
  const { headers, status = 200, statusText = '' } = toDictionary(init, 'The options of a response');
  const list = headers === undefined ? [] : toRawHeaders(headers);
  const code = toUnsignedShort(status);
  const reason = `${statusText}`;
  const isUpgrade = code === 101 && body === null && isUpgradeAllowed;
  if ((code < 200 && !isUpgrade) || code > 599)
    throw new RangeError(`The status of a response must be from 200 to 599, not ${code}`);
  if (reason !== '' && /[^\t -~\x80-\xff]/.test(reason)) {
    throw new TypeError('statusText cannot contain a control character or one above U+00FF');
  }
  if (body !== null && (code === 204 || code === 205 || code === 304)) {
    throw new TypeError(`A response with status ${code} cannot have a body`);
  }
  const state = new ResponseState(code, reason, list, body);
  defaultContentType(state, type);
  return state;
}

/** A server's own URL is a file, which means nothing to its client, so there a relative URL stays relative. */
function toLocation(/** @type {string} */ url) {
  const href = require('web/fetch/request').resolveUrl(url);
  if (!href.startsWith('file:') || require('web/url').parseHref(url) !== null) return href;
  return url.toWellFormed().replace(/[^!-~]+/g, encodeURIComponent);
}

/** @param {string} url */
function withoutFragment(url) {
  const hash = url.indexOf('#');
  return hash < 0 ? url : url.slice(0, hash);
}

/** Undefined for anything but a Response. @type {(value: unknown) => ResponseState | undefined} */
let responseState;

class Response {
  /** @type {ResponseState} */
  #state;
  /** @type {Headers | null} */
  #headers = null;

  /** @param {unknown} [body] @param {unknown} [init] after INTERNAL, the state */
  constructor(body = null, init = undefined) {
    if (body === INTERNAL) this.#state = /** @type {ResponseState} */ (init);
    else if (body === null) this.#state = buildState(null, '', init);
    else this.#state = buildState(extractBody(body), extracted.type, init);
  }

  static error() {
    const state = new ResponseState(0, '', [], null);
    state.type = 'error';
    state.immutable = true;
    return new Response(INTERNAL, state);
  }

  /** @param {string} url */
  static redirect(url, status = 302) {
    requireArguments(arguments.length, 1, 'Response.redirect');
    const location = toLocation(`${url}`);
    const code = toUnsignedShort(status);
    if (![301, 302, 303, 307, 308].includes(code)) throw new RangeError(`${code} is not the status of a redirect`);
    const state = new ResponseState(code, '', ['location', location], null);
    state.immutable = true;
    return new Response(INTERNAL, state);
  }

  /** @param {unknown} data @param {unknown} [init] */
  static json(data, init = undefined) {
    const text = JSON.stringify(data);
    if (text === undefined) throw new TypeError(`Response.json cannot write a value of type ${typeof data} as JSON`);
    return new Response(INTERNAL, buildState(new Body(text), 'application/json', init));
  }

  get type() {
    return this.#state.type;
  }

  get url() {
    return withoutFragment(this.#state.url);
  }

  get redirected() {
    return this.#state.redirected;
  }

  get status() {
    return this.#state.status;
  }

  get ok() {
    const { status } = this.#state;
    return status >= 200 && status < 300;
  }

  get statusText() {
    return this.#state.statusText;
  }

  get headers() {
    return (this.#headers ??= new Headers(INTERNAL, this.#state));
  }

  clone() {
    const source = this.#state;
    const state = new ResponseState(
      source.status,
      source.statusText,
      copyHeaders(source),
      source.body?.clone() ?? null,
    );
    state.type = source.type;
    state.url = source.url;
    state.redirected = source.redirected;
    state.immutable = source.immutable;
    return new Response(INTERNAL, state);
  }

  static {
    includeBody(Response, (response) => response.#state);
    responseState = (value) => (isObject(value) && #state in value ? value.#state : undefined);
  }
}
defineInterface(Response);

module.exports = { Response, ResponseState, responseState, withoutFragment, allowUpgradeResponses };
