// Checks the arguments of one request, and works out all that stays the same through its redirects.

const { warn, withOwnTags } = require('heddle/k6/complaints');
const { GoError } = require('heddle/k6/errors');
const { compress, toBody } = require('heddle/k6/http/body');
const { storeOf, toOwnCookies } = require('heddle/k6/http/cookies');
const { setOwnHeaders } = require('heddle/k6/http/headers');
const { NamedUrl, toTarget } = require('heddle/k6/http/url');
const { nameOf } = require('heddle/load/redact');
const { ExpectedStatuses } = require('heddle/load/statuses');

const text = binding('text');

const RESPONSE_TYPES = ['text', 'binary', 'none'];

/** Without a unit, it is in milliseconds. @param {unknown} value */
function toTimeout(value) {
  if (typeof value === 'number' && !Number.isNaN(value)) return Math.max(value, 0);
  try {
    const isBare = typeof value === 'string' && /^\d+(?:\.\d+)?$/.test(value);
    return require('heddle/load/option-values').toTime(isBare ? +value : value, 'timeout');
  } catch (/** @type {any} */ error) {
    throw new GoError(`invalid timeout value: ${error.message}`);
  }
}

/** @param {unknown} callback */
function toResponseCallback(callback) {
  if (callback === undefined || callback === null) return null;
  if (callback instanceof ExpectedStatuses) return callback;
  throw new GoError('unsupported argument, expected http.expectedStatuses');
}

/** It also serves as the settings of its meter. */
class Request {
  /** @type {import('heddle/k6/http/cookies').OwnCookie[] | undefined} */
  cookies;
  /** @type {number | undefined} */
  timeout;
  /** @type {number | undefined} */
  redirects;
  usesDigest = false;

  /**
   * @param {import('heddle/k6/user').K6User} user
   * @param {string} method @param {unknown} url @param {unknown} body @param {any} params
   */
  constructor(user, method, url, body, params) {
    const { settings } = user;
    this.user = user;
    this.method = method;
    this.target = toTarget(url);
    /** @type {import('heddle/k6/http/headers').RequestHeaders} */
    this.headers = { 'User-Agent': [settings.userAgent ?? ''] };
    /** Before any compression. */
    this.plainBody = toBody(body, this.headers);
    this.body = this.plainBody;
    /** @type {import('heddle/k6/http/cookies').Store} */
    this.store = user;
    this.tags = user.tags;
    this.responseCallback = user.realm.responseCallback;
    this.throws = settings.throw;
    this.responseType = user.discardsBodies ? 'none' : 'text';
    if (typeof params === 'object' && params !== null) this.#apply(params);
    if (url instanceof NamedUrl && this.tags.tags.name === undefined)
      this.tags = this.tags.with('name', nameOf(url.name));
  }

  /** @param {any} params */
  #apply(params) {
    const { headers, cookies, jar, tags, redirects, timeout, auth, compression, responseType } = params;
    setOwnHeaders(this.headers, headers);
    this.cookies = toOwnCookies(cookies);
    this.store = storeOf(jar) ?? this.store;
    this.tags = withOwnTags(this.tags, tags);
    this.throws = params.throw ?? this.throws;
    if ('redirects' in params) this.redirects = Math.trunc(redirects) || 0;
    if (timeout !== undefined) this.timeout = toTimeout(timeout);
    if ('responseCallback' in params) this.responseCallback = toResponseCallback(params.responseCallback);
    if (auth === 'ntlm') throw new GoError("auth: 'ntlm' is not supported. There are 'basic' and 'digest'");
    this.usesDigest = auth === 'digest';
    if (responseType !== undefined) {
      this.responseType = `${responseType}`.toLowerCase();
      if (!RESPONSE_TYPES.includes(this.responseType))
        throw new GoError(`${responseType} does not belong to ResponseType values`);
    }
    if (compression) this.body = compress(this.body, `${compression}`, this.headers);
    if (this.headers['Content-Length'] !== undefined) this.#checkLength(this.headers['Content-Length'][0]);
  }

  /** @param {string} given */
  #checkLength(given) {
    const length = typeof this.body === 'string' ? text.utf8Length(this.body) : this.body.length;
    if (given === `${length}`) return;
    const where = `the ${this.method} request for ${nameOf(this.target.href)}`;
    warn(`The Content-Length "${given}" of ${where} is not its body's length, ${length}, so it is ignored`);
  }
}

module.exports = { Request, toResponseCallback };
