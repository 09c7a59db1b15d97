// https://fetch.spec.whatwg.org/#request-class

const { agent } = require('core/agent');
const { defineInterface, requireArguments, isObject, toDictionary, toEnum, INTERNAL } = require('base/idl');
const { extractBody, extracted, includeBody } = require('web/fetch/body');
const { copyHeaders, defaultContentType, isToken } = require('web/fetch/header-list');
const { Headers, toRawHeaders } = require('web/fetch/headers');
const { parseHref, URL } = require('web/url');

/** @typedef {import('web/abort').AbortSignal} AbortSignal */

/** What few requests set. Requests share these records, so a change makes a new one. */
const DEFAULT_OPTIONS = {
  cache: 'default',
  credentials: 'same-origin',
  integrity: '',
  keepalive: false,
  mode: 'cors',
  priority: 'auto',
  redirect: 'follow',
  referrer: 'about:client',
  referrerPolicy: '',
};

const CHOICES = {
  cache: ['default', 'no-store', 'reload', 'no-cache', 'force-cache', 'only-if-cached'],
  credentials: ['omit', 'same-origin', 'include'],
  mode: ['same-origin', 'no-cors', 'cors'],
  priority: ['high', 'low', 'auto'],
  redirect: ['follow', 'error', 'manual'],
  referrerPolicy: [
    '',
    'no-referrer',
    'no-referrer-when-downgrade',
    'same-origin',
    'origin',
    'strict-origin',
    'origin-when-cross-origin',
    'strict-origin-when-cross-origin',
    'unsafe-url',
  ],
};

class RequestState {
  options = DEFAULT_OPTIONS;
  /** What the request's own signal follows. @type {AbortSignal | null} */
  signal = null;
  immutable = false;
  /** The server's own record of a request that it received. @type {any} */
  source = null;
  /** What a blob: URL meant when the request was made. @type {{ bytes: Uint8Array, type: string } | undefined} */
  blob = undefined;
  /** The options that a load test adds. @type {unknown} */
  extras = undefined;
  /** Node's option. @type {import('web/http/dispatch').Dispatcher | undefined} */
  dispatcher = undefined;

  /**
   * @param {string} method @param {string} url @param {import('web/fetch/header-list').RawHeaders} headers
   * @param {import('web/fetch/body').Body | null} body
   */
  constructor(method, url, headers, body) {
    this.method = method;
    this.url = url;
    this.headers = headers;
    this.body = body;
  }
}

/** Relative URLs start from the agent's entry script. @param {string} input */
function resolveUrl(input) {
  const href = parseHref(input, input.startsWith('http://') || input.startsWith('https://') ? undefined : agent.url);
  if (href === null) throw new TypeError(`${JSON.stringify(input)} is not a valid URL`);
  return href;
}

/** @param {unknown} input */
function toRequestUrl(input) {
  const href = resolveUrl(`${input}`);
  const parsed = href.includes('@') ? new URL(href) : null;
  if (parsed?.username || parsed?.password) {
    throw new TypeError('The URL of a request cannot hold credentials; send an Authorization header');
  }
  return href;
}

const USUAL_METHODS = new Set(['GET', 'POST', 'PUT', 'DELETE', 'HEAD', 'OPTIONS']);

/** @param {unknown} input */
function toMethod(input) {
  const method = `${input}`;
  if (USUAL_METHODS.has(method)) return method;
  if (!isToken(method) || /^(?:CONNECT|TRACE|TRACK)$/i.test(method)) {
    throw new TypeError(`${JSON.stringify(method)} cannot be the method of a request`);
  }
  return USUAL_METHODS.has(method.toUpperCase()) ? method.toUpperCase() : method;
}

/** @param {RequestState} state @param {Record<string, unknown>} init */
function applyOptions(state, init) {
  const { cache, credentials, integrity, keepalive, mode, priority, redirect, referrer, referrerPolicy } = init;
  if (
    cache === undefined &&
    credentials === undefined &&
    integrity === undefined &&
    keepalive === undefined &&
    mode === undefined &&
    priority === undefined &&
    redirect === undefined &&
    referrer === undefined &&
    referrerPolicy === undefined
  )
    return;
  const options = (state.options = { ...state.options });
  /** @param {keyof typeof CHOICES} key @param {unknown} value */
  const choose = (key, value) => {
    if (value !== undefined) options[key] = toEnum(value, CHOICES[key], key);
  };
  choose('cache', cache);
  choose('credentials', credentials);
  choose('mode', mode);
  choose('priority', priority);
  choose('redirect', redirect);
  choose('referrerPolicy', referrerPolicy);
  if (integrity !== undefined) options.integrity = `${integrity}`;
  if (keepalive !== undefined) options.keepalive = Boolean(keepalive);
  if (referrer !== undefined) options.referrer = `${referrer}` && resolveUrl(`${referrer}`);
  if (options.cache === 'only-if-cached' && options.mode !== 'same-origin') {
    throw new TypeError('A request with cache "only-if-cached" needs mode "same-origin"');
  }
}

/** @type {((init: object, inherited: unknown) => unknown) | undefined} */
let readExtras;

/** @param {typeof readExtras} read */
const keepExtras = (read) => void (readExtras = read);

/** @param {RequestState} state @param {Record<string, unknown>} init */
function applyInit(state, init) {
  const { body, dispatcher, duplex, headers, method, signal, window } = init;
  if (window != null) throw new TypeError('window can only be null');
  if (duplex !== undefined) toEnum(duplex, ['half'], 'duplex');
  if (state.options !== DEFAULT_OPTIONS && Object.values(init).some((value) => value !== undefined)) {
    state.options = { ...state.options, referrer: DEFAULT_OPTIONS.referrer, referrerPolicy: '' };
  }
  applyOptions(state, init);
  if (readExtras !== undefined) state.extras = readExtras(init, state.extras);
  if (dispatcher != null) state.dispatcher = /** @type {any} */ (dispatcher);
  if (method !== undefined) state.method = toMethod(method);
  if (state.options.mode === 'no-cors' && !['GET', 'HEAD', 'POST'].includes(state.method)) {
    throw new TypeError(`A request with mode "no-cors" cannot have the method ${state.method}`);
  }
  if (signal !== undefined) {
    if (signal !== null && !require('web/abort').isAbortSignal(signal)) {
      throw new TypeError('signal is not an AbortSignal');
    }
    state.signal = /** @type {AbortSignal | null} */ (signal);
  }
  if (headers !== undefined) state.headers = toRawHeaders(headers);
  if (body == null) return;
  state.body = extractBody(body);
  defaultContentType(state, extracted.type);
  if (state.body.stream === null) return;
  if (duplex === undefined) throw new TypeError('A request whose body is a stream needs duplex: "half"');
  if (state.options.keepalive) throw new TypeError('A request whose body is a stream cannot be keepalive');
  if (state.options.mode === 'no-cors') throw new TypeError('A request whose body is a stream cannot be "no-cors"');
}

/** All but the body. @param {Request} request @param {RequestState} source its state */
function copyState(request, source) {
  const state = new RequestState(source.method, source.url, copyHeaders(source), null);
  state.options = source.options;
  // A server aborts the signal of a request that it received, so that one must exist for the copy to follow.
  state.signal = source.source === null ? source.signal : (source.signal ?? request.signal);
  state.source = source.source;
  state.blob = source.blob;
  state.extras = source.extras;
  state.dispatcher = source.dispatcher;
  return state;
}

/** @param {unknown} input @param {unknown} init */
function buildState(input, init) {
  const source = requestState(input);
  const state = source
    ? copyState(/** @type {Request} */ (input), source)
    : new RequestState('GET', toRequestUrl(input), [], null);
  if (!source && state.url.startsWith('blob:')) state.blob = require('web/blob/object-url').resolveObjectUrl(state.url);
  if (init !== undefined) applyInit(state, toDictionary(init, 'The options of a request'));
  const inherited = source?.body ?? null;
  if ((state.body ?? inherited) !== null && (state.method === 'GET' || state.method === 'HEAD')) {
    throw new TypeError(`A ${state.method} request cannot have a body`);
  }
  if (inherited !== null) state.body ??= inherited.move();
  return state;
}

/** Undefined for anything but a Request. @type {(value: unknown) => RequestState | undefined} */
let requestState;

class Request {
  /** @type {RequestState} */
  #state;
  /** @type {Headers | null} */
  #headers = null;
  /** @type {AbortSignal | null} */
  #signal = null;

  /** @param {unknown} input @param {unknown} [init] after INTERNAL, the state */
  constructor(input, init = undefined) {
    requireArguments(arguments.length, 1, 'Request');
    this.#state = input === INTERNAL ? /** @type {RequestState} */ (init) : buildState(input, init);
  }

  get method() {
    return this.#state.method;
  }

  get url() {
    return this.#state.url;
  }

  get headers() {
    return (this.#headers ??= new Headers(INTERNAL, this.#state));
  }

  get destination() {
    return this.#state && '';
  }

  get referrer() {
    return this.#state.options.referrer;
  }

  get referrerPolicy() {
    return this.#state.options.referrerPolicy;
  }

  get mode() {
    return this.#state.options.mode;
  }

  get credentials() {
    return this.#state.options.credentials;
  }

  get cache() {
    return this.#state.options.cache;
  }

  get redirect() {
    return this.#state.options.redirect;
  }

  get integrity() {
    return this.#state.options.integrity;
  }

  get keepalive() {
    return this.#state.options.keepalive;
  }

  get isReloadNavigation() {
    return this.#state && false;
  }

  get isHistoryNavigation() {
    return this.#state && false;
  }

  get signal() {
    if (this.#signal === null) {
      const { createSignal, followSignals } = require('web/abort');
      const state = this.#state;
      this.#signal = createSignal();
      if (state.signal !== null) followSignals(this.#signal, [state.signal]);
      else if (state.source !== null) state.signal = this.#signal;
    }
    return this.#signal;
  }

  get duplex() {
    return this.#state && 'half';
  }

  clone() {
    const source = this.#state;
    const state = copyState(this, source);
    state.immutable = source.immutable;
    state.body = source.body?.clone() ?? null;
    return new Request(INTERNAL, state);
  }

  static {
    includeBody(Request, (request) => request.#state);
    requestState = (value) => (isObject(value) && #state in value ? value.#state : undefined);
  }
}
defineInterface(Request);

module.exports = { Request, RequestState, keepExtras, requestState, resolveUrl, DEFAULT_OPTIONS };
