// k6/http.

const { warn } = require('heddle/k6/complaints');
const { GoError } = require('heddle/k6/errors');
const { FileData } = require('heddle/k6/http/body');
const { CookieJar, jarOf } = require('heddle/k6/http/cookies');
const { Exchange } = require('heddle/k6/http/exchange');
const { Request, toResponseCallback } = require('heddle/k6/http/request');
const { Response, responseOf } = require('heddle/k6/http/response');
const { InvalidUrl, NamedUrl } = require('heddle/k6/http/url');
const { block, currentK6User } = require('heddle/k6/user');
const { redact } = require('heddle/load/redact');
const { ExpectedStatuses } = require('heddle/load/statuses');

/** @typedef {import('heddle/k6/user').K6User} K6User */

const INVALID_URL = 1020;
const OCSP_STATUSES = ['good', 'revoked', 'server_failed', 'unknown'];
const OCSP_REASONS = [
  ...['unspecified', 'key_compromise', 'ca_compromise', 'affiliation_changed', 'superseded', 'cessation_of_operation'],
  ...['certificate_hold', 'remove_from_crl', 'privilege_withdrawn', 'aa_compromise'],
];

function activeUser(doing = 'Making http requests') {
  const user = currentK6User();
  if (user.isInInit) throw new GoError(`${doing} in the init context is not supported`);
  return user;
}

/** Stands for a request that could not be made. @param {K6User} user @param {unknown} error */
function refusal(user, error) {
  if (!(error instanceof GoError)) throw error;
  user.observeInvalidRequest(error);
  if (user.settings.throw) throw error;
  warn(`Request Failed: ${redact(error.message)}`);
  return Object.assign(new Response(), {
    body: [],
    error: error.message,
    error_code: error instanceof InvalidUrl ? INVALID_URL : 0,
  });
}

/** @param {K6User} user @param {unknown} method @param {unknown} url @param {unknown} body @param {unknown} params */
function prepare(user, method, url, body, params) {
  try {
    return new Request(user, `${method}`, url, body, params);
  } catch (error) {
    return refusal(user, error);
  }
}

/** @param {unknown} method @param {unknown} url @param {unknown} [body] @param {unknown} [params] */
function request(method, url, body, params) {
  const prepared = prepare(activeUser(), method, url, body, params);
  if (prepared instanceof Response) return prepared;
  return responseOf(block((resume) => new Exchange(prepared, resume).start()));
}

/** @param {unknown} method @param {unknown} url @param {unknown} [body] @param {unknown} [params] */
function asyncRequest(method, url, body, params) {
  const user = activeUser();
  return new Promise((resolve, reject) => {
    const prepared = prepare(user, method, url, body, params);
    if (prepared instanceof Response) return resolve(prepared);
    const enqueue = user.registerCallback();
    /** @param {Exchange} exchange */
    function settle(exchange) {
      try {
        resolve(responseOf(exchange));
      } catch (error) {
        reject(error);
      }
    }
    return new Exchange(prepared, (exchange) => enqueue(() => settle(exchange))).start();
  });
}

/** @param {K6User} user @param {any} item @param {string} key */
function prepareItem(user, item, key) {
  if (Array.isArray(item)) {
    if (item.length < 2) return refusal(user, new GoError(`invalid batch request '${JSON.stringify(item)}'`));
    return prepare(user, item[0], item[1], item[2], item[3]);
  }
  if (typeof item !== 'object' || item === null || item instanceof NamedUrl)
    return prepare(user, 'GET', item, null, null);
  if (!('url' in item)) return refusal(user, new GoError(`batch request ${key} doesn't have a url key`));
  const method = `${item.method ?? 'GET'}`.toUpperCase();
  const isBodiless = 'method' in item && (method === 'GET' || method === 'HEAD');
  return prepare(user, method, item.url, isBodiless ? null : item.body, item.params);
}

/** @param {any} items */
function batch(items) {
  const user = activeUser('Using batch');
  if (arguments.length === 0) throw new GoError('no argument was provided to http.batch()');
  if (arguments.length > 1) throw new GoError('http.batch() accepts only an array or an object of requests');
  if (typeof items !== 'object' || items === null)
    throw new GoError(`invalid http.batch() argument type ${typeof items}`);
  const keys = Object.keys(items);
  const prepared = keys.map((key) => prepareItem(user, items[key], key));
  const requests = prepared.filter((it) => it instanceof Request);
  /** @type {Exchange[]} */
  const exchanges =
    requests.length === 0 ? [] : block((resume) => require('heddle/k6/http/batch').sendAll(requests, resume));
  let next = 0;
  const responses = prepared.map((it) => (it instanceof Request ? responseOf(exchanges[next++]) : it));
  return Array.isArray(items) ? responses : Object.fromEntries(keys.map((key, at) => [key, responses[at]]));
}

/** @param {any[]} statuses */
function expectedStatuses(...statuses) {
  if (statuses.length === 0) throw new GoError('no arguments');
  const isValid = (/** @type {any} */ it) =>
    Number.isInteger(it) || (Number.isInteger(it?.min) && Number.isInteger(it.max));
  const wrong = statuses.findIndex((it) => !isValid(it));
  if (wrong >= 0) {
    const expected = 'neither an integer nor an object like {min:100, max:329}';
    throw new GoError(`argument number ${wrong + 1} to expectedStatuses was ${expected}`);
  }
  return new ExpectedStatuses(statuses);
}

/** @param {string} method */
const withBody = (method) => (/** @type {unknown} */ url, /** @type {unknown} */ body, /** @type {unknown} */ params) =>
  request(method, url, body, params);
/** @param {string} method */
const withoutBody = (method) => (/** @type {unknown} */ url, /** @type {unknown} */ params) =>
  request(method, url, null, params);

module.exports = {
  ...Object.fromEntries([0, 1, 2, 3].map((minor) => [`TLS_1_${minor}`, `tls1.${minor}`])),
  ...Object.fromEntries(OCSP_STATUSES.map((name) => [`OCSP_STATUS_${name.toUpperCase()}`, name])),
  ...Object.fromEntries(OCSP_REASONS.map((name) => [`OCSP_REASON_${name.toUpperCase()}`, name])),
  /** @param {string[]} parts @param {unknown[]} values */
  url: (parts, ...values) => new NamedUrl(parts.join('${}'), String.raw({ raw: parts }, ...values)),
  CookieJar,
  cookieJar: () => jarOf(activeUser('Making cookie jars')),
  /** @param {unknown} data @param {unknown} [filename] @param {unknown} [type] */
  file: (data, filename, type) => new FileData(data, filename, type),
  get: withoutBody('GET'),
  head: withoutBody('HEAD'),
  post: withBody('POST'),
  put: withBody('PUT'),
  patch: withBody('PATCH'),
  del: withBody('DELETE'),
  options: withBody('OPTIONS'),
  request,
  asyncRequest,
  batch,
  /** @param {unknown} callback */
  setResponseCallback(callback) {
    currentK6User().realm.responseCallback = toResponseCallback(callback);
  },
  expectedStatuses,
};
