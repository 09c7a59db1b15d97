// Fetches over HTTP: https://fetch.spec.whatwg.org/#http-fetch, without CORS or a cache.

const { now } = require('core/agent');
const { loadedHook } = require('core/hooks');
const { currentSession, maySendRequests } = require('web/http/session');
const { skipsVerification } = require('web/http/verification');
const { Piper, SocketFeed, declaredLength, discard, isWhole, networkError, toHeaderBlock } = require('web/http/wire');
const { createResponse, headerValue, requestState, takeBody } = require('web/fetch/internal');

const native = binding('net');

/** @typedef {import('web/fetch/response').Response} Response */
/** @typedef {import('web/fetch/request').RequestState} RequestState */
/** @typedef {import('web/http/dispatch').Dispatch} Dispatch */

const ENCODING_HEADERS = /^content-(?:encoding|length):[^\n]*\n/gm;

/** @param {number} status */
const isRedirect = (status) => status >= 301 && (status <= 303 || status === 307 || status === 308);

/** @param {number} status */
const hasNoBody = (status) => status < 200 || status === 204 || status === 205 || status === 304;

const GLOBAL_DISPATCHER = Symbol.for('undici.globalDispatcher.2');
const LEGACY_DISPATCHER = Symbol.for('undici.globalDispatcher.1');

/** What undici's `setGlobalDispatcher` was given. */
function globalDispatcher() {
  const { [GLOBAL_DISPATCHER]: current, [LEGACY_DISPATCHER]: legacy } = /** @type {any} */ (globalThis);
  return (current ?? legacy) === undefined ? undefined : require('web/http/dispatch').chosenDispatcher(current, legacy);
}

/** One call of `fetch`, through all its redirects. */
class Fetch {
  redirectCount = 0;
  session = currentSession();
  /** The hop in flight, or 0. */
  #task = 0;
  /** The hop that a dispatcher has, while the task is -1. @type {Dispatch | undefined} */
  #dispatch;
  #dispatcher;
  /** @type {import('web/http/trace').Trace | undefined} */
  #trace;
  #sentAt = 0;
  /** Of the hop in flight, in a session. @type {import('web/http/session').RequestObserver | undefined} */
  #observer;
  /**
   * Takes the observer over, for a body that has yet to arrive or be decoded.
   * @type {import('web/http/measured-body').MeasuredBody | undefined}
   */
  #measured;
  #resolve;
  #reject;
  /** The response's body, while it arrives. @type {SocketFeed | Dispatch | undefined} */
  #feed;
  /** The request's body, while it is being sent. That can outlast the response. @type {Piper | undefined} */
  #piper;
  #isAnswered = false;
  #hasFailed = false;
  /** @type {(() => void) | undefined} */
  #stopListening;
  /** @type {unknown} */
  #failure;

  /**
   * @param {RequestState} request
   * @param {(response: Response) => void} resolve
   * @param {(reason: unknown) => void} reject
   */
  constructor(request, resolve, reject) {
    this.#resolve = resolve;
    this.#reject = reject;
    this.options = request.options;
    this.#dispatcher = request.dispatcher ?? globalDispatcher();
    this.method = request.method;
    this.url = request.url;
    this.headers = toHeaderBlock(request.headers);
    this.body = takeBody(request);
    const { signal } = request;
    if (signal !== null)
      this.#stopListening = require('web/abort').onAbort(signal, () => this.#abortBySignal(signal.reason));
  }

  send() {
    const { session, options, body, url } = this;
    let { headers } = this;
    if (body !== null && !isWhole(body) && declaredLength(headers) === 0) return this.#sendOnceEmpty(body);
    if (options.cache !== 'default' || options.referrer !== 'about:client') {
      headers += require('web/http/redirect').headersFromOptions(this);
    }
    if (session !== undefined) {
      if (!maySendRequests(session) && this.redirectCount === 0) return undefined;
      if (options.credentials !== 'omit') headers = session.addCookies(headers, url);
      this.#sentAt = now();
    }
    // undici publishes its requests itself.
    if (this.#dispatcher !== undefined) return this.#sendThrough(this.#dispatcher, headers);
    if (loadedHook('diagnostics')?.hasSubscribers('undici:request:create')) {
      this.#trace = new (require('web/http/trace').Trace)(this.method, url, headers);
      headers = this.#trace.block;
    }
    const sockets = loadedHook('netSocket')?.fetchDispatcher();
    if (sockets !== undefined) return this.#sendThrough(sockets, headers);
    const outgoing = body === null || isWhole(body) ? body : this.#upload(body).pipe;
    const receive = this.#receive.bind(this);
    this.#task = native.request(outgoing, this.method, url, headers, session?.pool, receive, skipsVerification(url));
    this.#observer = session?.hooks.observeRequest(this.method, url, this);
    return undefined;
  }

  /** @param {import('web/http/dispatch').Dispatcher} dispatcher @param {string} headers */
  #sendThrough(dispatcher, headers) {
    const { method, url } = this;
    this.#task = -1;
    this.#dispatch = new (require('web/http/dispatch').Dispatch)(
      (error, status, reason, block, body) =>
        this.#receive(error, undefined, status, reason, block, /** @type {any} */ (body), undefined),
      dispatcher.isMeasured ? undefined : this.session?.hooks.observeRequest(method, url, this),
    );
    this.#dispatch.send(dispatcher, method, url, headers, this.body);
  }

  /** @param {import('web/fetch/body').BodyFeed} feed */
  #upload(feed) {
    const piper = new Piper(
      feed,
      (error) => this.#hasFailed || this.#fail(networkError(/** @type {Error} */ (error))),
      () => this.#failure,
      declaredLength(this.headers),
    );
    this.#piper = piper;
    piper.onEnd = () => {
      this.#piper = undefined;
      this.#stopListeningIfOver();
    };
    return piper;
  }

  /**
   * A head with a length of 0 is a whole request, so it waits until the stream has proved to be empty.
   * @param {import('web/fetch/body').BodyFeed} feed
   */
  #sendOnceEmpty(feed) {
    const piper = this.#upload(feed);
    piper.onEnd = () => {
      this.#piper = undefined;
      this.body = '';
      if (!this.#hasFailed) this.send();
    };
  }

  /** A response follows the signal by itself, and weakly. Only a session has to hear of an abort while it arrives. */
  #stopListeningIfOver() {
    const isMeasuring = this.#feed !== undefined && this.session !== undefined;
    if (this.#isAnswered && !isMeasuring && this.#piper === undefined) this.#stopListening?.();
  }

  /**
   * @param {Error | undefined} error @param {NetTimings | undefined} timingsIfAny @param {number} status
   * @param {string} statusText @param {string} headers @param {ArrivedBody} arrived
   * @param {Resource | undefined} socket
   */
  #receive(error, timingsIfAny, status, statusText, headers, arrived, socket) {
    /** @type {string | Uint8Array | InstanceType<typeof SocketFeed>} */
    const body =
      error !== undefined
        ? ''
        : isWhole(arrived) || this.#task < 0
          ? /** @type {any} */ (arrived)
          : new SocketFeed(arrived);
    if (this.#task === 0) return body instanceof SocketFeed ? discard(body) : undefined;
    const observer = this.#observer;
    const timings = /** @type {NetTimings} */ (timingsIfAny);
    if (status === 0) return observer?.retried(timings, error);
    this.#task = 0;
    if (error !== undefined) return this.#fail(networkError(error), timings);
    const { url } = this;
    this.#trace?.respond(status, statusText, headers);
    if (isWhole(body)) this.#trace?.end();
    if (this.options.credentials !== 'omit') this.session?.storeCookies(headers, url);

    if (isRedirect(status) && this.options.redirect !== 'manual') {
      const location = headerValue({ headers }, 'location');
      if (location !== null || this.options.redirect === 'error') {
        if (!isWhole(body)) discard(body);
        this.#trace?.end();
        const problem = require('web/http/redirect').redirect(this, status, location ?? '');
        if (problem !== undefined) return this.#fail(networkError(problem), timings);
        this.#observer = undefined;
        observer?.completed(status, timings);
        return this.send();
      }
    }
    const fragment = url.indexOf('#');
    const address = fragment < 0 ? url : url.slice(0, fragment);
    const isDiscarded = observer?.discardsBody && !headers.includes('\ncontent-type:text/event-stream');
    let content = this.#contentOf(status, headers, body, isDiscarded);
    // These two describe the bytes before decoding, and would mislead whoever stores the response or passes it on.
    const trueHeaders = content === body || content === null ? headers : headers.replace(ENCODING_HEADERS, '');
    if (observer !== undefined) {
      this.#observer = undefined;
      if (content === null || isWhole(content)) {
        observer.completed(status, timings);
      } else {
        const { MeasuredBody } = require('web/http/measured-body');
        content = this.#measured = new MeasuredBody(content, observer, { status, headers, timings, socket });
      }
    }
    if (isDiscarded && content !== null) content = '';
    const response = createResponse(status, statusText, trueHeaders, content, address, this.redirectCount > 0);
    observer?.answered?.(response, timings);
    if (this.#measured === undefined) this.#resolve(response);
    else this.#measured.start().then(() => this.#resolve(response));
  }

  /** @param {number} status @param {string} headers @param {string | Uint8Array | SocketFeed} body */
  #contentOf(status, headers, body, isDiscarded = false) {
    this.#isAnswered = true;
    if (!isWhole(body)) {
      this.#feed = body;
      body.onEnd = (cause) => {
        this.#feed = undefined;
        this.#trace?.end(cause);
        this.#stopListeningIfOver();
      };
    }
    this.#stopListeningIfOver();
    if (hasNoBody(status) || this.method === 'HEAD') {
      if (!isWhole(body)) discard(body);
      return null;
    }
    if (isDiscarded || !headers.includes('\ncontent-encoding:')) return body;
    return require('web/http/decode').decodeBody(body, headerValue({ headers }, 'content-encoding') ?? '');
  }

  /** @param {unknown} reason */
  #abortBySignal(reason) {
    this.#measured?.abort(reason);
    this.#fail(reason);
  }

  /** For the session. @param {unknown} reason */
  abort(reason) {
    this.#fail(reason);
  }

  /** @param {unknown} reason @param {NetTimings} [timings] of a hop that has ended */
  #fail(reason, timings) {
    this.#hasFailed = true;
    this.#failure = reason;
    this.#trace?.end(reason);
    if (this.#task !== 0) {
      if (this.#task < 0) this.#dispatch?.cancel(reason);
      else timings = native.cancelRequest(this.#task, this.session?.pool);
      this.#task = 0;
    }
    this.#observer?.failed(timings ?? [0, 0, 0, 0, now() - this.#sentAt, 0, 0, 0], reason);
    this.#observer = undefined;
    this.#measured?.fail(reason);
    this.#stopListening?.();
    this.#feed?.cancel(reason);
    this.#piper?.error(reason);
    this.#reject(reason);
  }
}

/** @param {import('web/fetch/request').Request} request for an http: or https: URL @returns {Promise<Response>} */
function networkFetch(request) {
  const state = /** @type {RequestState} */ (requestState(request));
  return new Promise((resolve, reject) => new Fetch(state, resolve, reject).send());
}

module.exports = { networkFetch, Fetch };
