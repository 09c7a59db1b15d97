// Sends one request of a k6 script, through all its redirects and challenges, and measures each hop.

const { now } = require('core/agent');
const { warn } = require('heddle/k6/complaints');
const { addCookies, storeCookies } = require('heddle/k6/http/cookies');
const { Failure, failureOf } = require('heddle/k6/http/failures');
const { UnsendableHeader, fromWire, toBlock } = require('heddle/k6/http/headers');
const { InvalidUrl, Target, resolve } = require('heddle/k6/http/url');
const { RequestMeter, UNANSWERED } = require('heddle/load/requests');
const { ExpectedStatuses } = require('heddle/load/statuses');
const { headerValue, isToken } = require('web/fetch/header-list');
const { maySendRequests } = require('web/http/session');

const native = binding('net');

/** @typedef {{ ip: string, port: number, tlsVersion: string, cipherSuite: string }} Peer */

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const CHALLENGE = new ExpectedStatuses([401]);
/** A redirect takes these only to the first host and its subdomains. */
const SECRETS = ['Authorization', 'Www-Authenticate', 'Cookie2', 'Proxy-Authorization', 'Proxy-Authenticate'];
/** @type {Peer} */
const NO_PEER = { ip: '', port: 0, tlsVersion: '', cipherSuite: '' };

let last = { description: '', peer: NO_PEER };

/** @param {string} description from natives/net/src/client/route.rs */
function peerOf(description) {
  if (description !== last.description) {
    const [ip, port, version = '', cipherSuite = ''] = description.split(' ');
    const tlsVersion = version === 'TLSv1' ? 'tls1.0' : version.replace('TLSv', 'tls');
    last = { description, peer: { ip, port: +port, tlsVersion, cipherSuite } };
  }
  return last.peer;
}

/** @returns {NetTimings} */
const noTimings = (waiting = 0) => [0, 0, 0, 0, waiting, 0, 0, 0];

class Exchange {
  status = 0;
  reason = '';
  block = '';
  /** @type {string | Uint8Array | null} */
  body = null;
  /** @type {NetTimings | undefined} */
  timings;
  peer = NO_PEER;
  /** @type {Failure | undefined} */
  failure;
  #done;
  #method;
  #upload;
  #headers;
  #redirects = 0;
  #awaitsChallenge;
  #task = 0;
  /** Of the hop in flight. @type {RequestMeter | undefined} */
  #meter;
  #sentAt = 0;
  /** One time-out covers all hops. */
  #deadline = 0;

  /**
   * `done` is never called if the user's time ends first.
   * @param {import('heddle/k6/http/request').Request} request @param {(exchange: Exchange) => void} done
   */
  constructor(request, done) {
    this.request = request;
    this.target = request.target;
    this.#done = done;
    this.#method = request.method;
    this.#upload = request.body;
    this.#headers = request.headers;
    this.#awaitsChallenge = request.usesDigest;
    /** Those of the first hop. */
    this.cookies = addCookies(request.headers, request.store, request.target.address, request.cookies);
  }

  start() {
    const { user } = this.request;
    const { settings } = user;
    if (!user.hasK6Dialect) native.speakAsK6(user.session.pool);
    user.hasK6Dialect = true;
    const delay = settings.rps ? native.takeTurn(settings.rps) : 0;
    if (delay > 0) require('web/alarm').setAlarm(now() + delay, () => this.#send());
    else this.#send();
  }

  /** @param {string} [authorization] the answer to a challenge */
  #send(authorization) {
    const { request, target } = this;
    const { user } = request;
    if (!maySendRequests(user.session)) return;
    const method = this.#method;
    this.#sentAt = now();
    /** @type {import('heddle/load/requests').RequestSettings} */
    let settings = request;
    if (this.#deadline > 0 || this.#awaitsChallenge) settings = this.#laterSettings();
    const meter = (this.#meter = new RequestMeter(user, method, target.href, this, settings));
    this.#deadline ||= meter.deadline;
    if (meter.timeout === 0) return this.abort({ name: 'TimeoutError' });
    if (target.problem !== undefined) return this.#fail(new Failure(target.problem), noTimings());
    if (method !== 'GET' && !isToken(method))
      return this.#fail(new Failure(`net/http: invalid method ${JSON.stringify(method)}`), noTimings());
    let block;
    try {
      const hasLength = this.#upload.length > 0 || method === 'POST' || method === 'PUT' || method === 'PATCH';
      block = toBlock(this.#headersWith(authorization), hasLength);
    } catch (error) {
      if (!(error instanceof UnsendableHeader)) throw error;
      return this.#fail(new Failure(error.message), noTimings());
    }
    if (user.settings.httpDebug) require('heddle/k6/http/debug').showRequest(this, method, block, this.#upload);
    const receive = /** @type {any} */ (this.#receive.bind(this));
    const discards = request.responseType === 'none';
    this.#task = native.request(
      this.#upload,
      method,
      target.address,
      block,
      user.session.pool,
      receive,
      false,
      discards,
    );
  }

  #laterSettings() {
    const { tags, timeout, responseCallback } = this.request;
    return {
      tags,
      timeout: this.#deadline > 0 ? Math.max(this.#deadline - now(), 0) : timeout,
      responseCallback: this.#awaitsChallenge && responseCallback !== null ? CHALLENGE : responseCallback,
    };
  }

  /** With those that a script does not see in `response.request`. @param {string | undefined} authorization */
  #headersWith(authorization) {
    let headers = this.#headers;
    const { credentials } = this.target;
    if (credentials !== undefined && headers.Authorization === undefined)
      authorization ??= `Basic ${binding('text').btoa(credentials.join(':'))}`;
    if (authorization !== undefined) headers = { ...headers, Authorization: [authorization] };
    return this.request.user.settings.noConnectionReuse ? { ...headers, Connection: ['close'] } : headers;
  }

  /**
   * @param {Error | undefined} error @param {NetTimings} timings @param {number} status @param {string} reason
   * @param {string} block @param {string | Uint8Array} body @param {string | undefined} peer
   */
  #receive(error, timings, status, reason, block, body, peer) {
    // As in k6, a request that is sent again on a fresh connection counts once.
    if (this.#task === 0 || status === 0) return;
    this.#task = 0;
    const { request } = this;
    const meter = /** @type {RequestMeter} */ (this.#meter);
    this.peer = peer === undefined ? NO_PEER : peerOf(peer);
    if (request.user.settings.noConnectionReuse) request.user.session.closeConnections();
    if (error !== undefined) return this.#fail(failureOf(error), timings);
    if (this.peer.tlsVersion !== '') meter.addTag('tls_version', this.peer.tlsVersion);
    storeCookies(request.store, this.target.address, block);
    this.status = status;
    this.reason = reason;
    this.block = block;
    this.body = body;
    this.timings = timings;
    if (request.user.settings.httpDebug) require('heddle/k6/http/debug').showResponse(this);
    if ((status > 300 || this.#awaitsChallenge) && this.#goOn()) return;
    if (body.length > 0 && block.includes('\ncontent-encoding:')) return this.#decode(body, meter, timings);
    this.#complete();
    this.#done(this);
  }

  /** @param {string | Uint8Array} body @param {RequestMeter} meter @param {NetTimings} timings */
  #decode(body, meter, timings) {
    /** @type {any} */
    const feed = require('web/http/decode').decodeBody(body, this.#header('content-encoding') ?? '');
    Promise.resolve(feed === body ? body : feed.readAll()).then(
      (decoded) => {
        if (this.#meter !== meter) return;
        this.body = decoded;
        this.#complete();
        this.#done(this);
      },
      (error) => this.#meter === meter && this.#fail(failureOf(error), timings),
    );
  }

  /** @param {string} name */
  #header(name) {
    return headerValue({ headers: this.block }, name);
  }

  #complete() {
    this.#meter?.completed(this.status, /** @type {NetTimings} */ (this.timings));
    this.#meter = undefined;
  }

  /** Whether a further hop follows. */
  #goOn() {
    const challenge = this.#awaitsChallenge && this.status === 401 ? this.#header('www-authenticate') : null;
    this.#awaitsChallenge = false;
    if (challenge !== null) {
      const authorization = require('heddle/k6/http/digest').answer(challenge, this.#method, this.target);
      if (authorization === undefined) return false;
      this.#complete();
      this.#send(authorization);
      return true;
    }
    const location = REDIRECTS.has(this.status) ? /\nlocation:([^\n]+)/.exec(this.block)?.[1] : undefined;
    if (location === undefined) return false;
    const { redirects, user } = this.request;
    const limit = redirects ?? user.settings.maxRedirects ?? 0;
    if (this.#redirects++ >= limit) {
      if (redirects === undefined && limit > 0)
        warn(`Stopped after ${limit + 1} redirects and returned the redirection; see redirects and maxRedirects`);
      return false;
    }
    try {
      this.#redirect(fromWire(location));
    } catch (error) {
      if (!(error instanceof InvalidUrl)) throw error;
      const message = `failed to parse Location header ${JSON.stringify(location)}`;
      this.#fail(new Failure(message), /** @type {NetTimings} */ (this.timings));
      return true;
    }
    this.#complete();
    this.#send();
    return true;
  }

  /** @param {string} location */
  #redirect(location) {
    const { request, target: from } = this;
    const to = new Target(resolve(location, from.href));
    /** @type {import('heddle/k6/http/headers').RequestHeaders} */
    const { Cookie: _, ...headers } = this.#headers;
    if (!`.${to.hostname}`.endsWith(`.${request.target.hostname}`)) for (const name of SECRETS) delete headers[name];
    if (/^(?:[a-z][a-z\d+.-]*:|\/\/)/i.test(location)) delete headers.Host;
    if (from.href.startsWith('https:') && to.href.startsWith('http:')) delete headers.Referer;
    else headers.Referer = request.headers.Referer ?? [from.href.replace(/^(\w+:\/\/)[^/]*@/, '$1')];
    addCookies(headers, request.store, to.address, request.cookies);
    if (this.status < 307) {
      if (this.#method !== 'HEAD') this.#method = 'GET';
      this.#upload = '';
    }
    this.#headers = headers;
    this.#awaitsChallenge = request.usesDigest && to.credentials !== undefined;
    this.target = to;
    this.peer = NO_PEER;
  }

  /** For the meter. @param {any} reason */
  abort(reason) {
    const sofar = this.#task === 0 ? undefined : native.cancelRequest(this.#task, this.request.user.session.pool);
    const timings = sofar ?? noTimings(now() - this.#sentAt);
    this.#task = 0;
    if (reason.code !== UNANSWERED) return this.#fail(failureOf(reason), timings);
    this.#meter?.failed(timings, reason);
    this.#meter = undefined;
  }

  /** @param {Failure} failure @param {NetTimings} timings */
  #fail(failure, timings) {
    this.#meter?.failed(timings, failure);
    this.#meter = undefined;
    Object.assign(this, { status: 0, reason: '', block: '', body: null, timings, failure });
    this.#done(this);
  }
}

module.exports = { Exchange };
