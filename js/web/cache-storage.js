// https://w3c.github.io/ServiceWorker/#cache-objects
// The entries are in natives/storage, where all agents share them. A body is never copied until it is read.

const { Body, asBytes, isFeed } = require('web/fetch/body');
const { headerList, headerValue } = require('web/fetch/header-list');
const { recordRequest, reviveRequest, recordResponse, reviveResponse } = require('web/fetch/record');
const { Request, requestState } = require('web/fetch/request');
const { responseState, withoutFragment } = require('web/fetch/response');
const { defineInterface, requireArguments, checkInternal, toDictionary, toSequence, INTERNAL } = require('base/idl');

const native = binding('caches');

/** @typedef {import('web/fetch/request').RequestState} RequestState */
/** @typedef {import('web/fetch/response').ResponseState} ResponseState */

/** @param {unknown} input */
const toRequest = (input) => requestState(input) ?? /** @type {RequestState} */ (requestState(new Request(input)));

/** @param {RequestState} request @returns {CacheQuery} */
function queryOf(request, ignoreSearch = false, ignoreVary = false) {
  const names = new Set(headerList(request).filter((_, index) => index % 2 === 0));
  const headers = [...names].flatMap((name) => [name, headerValue(request, name) ?? '']);
  return [withoutFragment(request.url), headers, ignoreSearch, ignoreVary];
}

/** Null if nothing can match. @param {unknown} input @param {unknown} options */
function toQuery(input, options) {
  const request = toRequest(input);
  const { ignoreMethod, ignoreSearch, ignoreVary } = toDictionary(options, 'The options of a query');
  return request.method === 'GET' || ignoreMethod ? queryOf(request, Boolean(ignoreSearch), Boolean(ignoreVary)) : null;
}

/** @param {Resource | undefined} cache @param {CacheQuery | null | undefined} query @param {number} limit */
const find = (cache, query, limit) => (query === null ? [] : native.find(cache, query, limit));

/** @param {[record: string, body: ArrayBuffer | undefined]} found */
const toResponse = ([record, body]) =>
  reviveResponse(JSON.parse(record)[1], body ? new Body(new Uint8Array(body), true) : null);

/** @param {RequestState} request */
function checkStorable({ method, url }) {
  if (method !== 'GET') throw new TypeError(`A cache holds only GET requests, not ${method}`);
  if (!/^(?:https?|file):/.test(url)) {
    throw new TypeError(`A cache holds only http:, https: and file: URLs, not ${url}`);
  }
}

function quotaError() {
  const { QuotaExceededError } = require('base/dom-exception');
  return new QuotaExceededError(`The caches would exceed their quota of ${native.quota / 2 ** 20} MiB`);
}

/** Stops reading a body that could never be stored. @param {import('web/fetch/body').BodyFeed} feed */
async function readWithinQuota(feed) {
  const chunks = [];
  let size = 0;
  for (let chunk = await feed.read(); chunk !== null; chunk = await feed.read()) {
    if ((size += chunk.length) > native.quota) {
      const error = quotaError();
      feed.cancel(error);
      throw error;
    }
    chunks.push(new Uint8Array(chunk));
  }
  return require('web/blob/content').concatBytes(chunks);
}

/** @param {RequestState} request @param {ResponseState} response @returns {Promise<CacheEntry>} */
async function toEntry(request, response) {
  if (response.status === 206) throw new TypeError('A cache cannot hold a partial response');
  const vary =
    headerValue(response, 'vary')
      ?.toLowerCase()
      .match(/[^\t ,]+/g) ?? [];
  if (vary.some((name) => name === '*')) throw new TypeError('A cache cannot hold a response with "Vary: *"');
  const query = queryOf(request);
  const record = JSON.stringify([recordRequest(request), recordResponse(response)]);
  const source = response.body?.take();
  if (source === undefined) return [query, vary, record, undefined];
  return [query, vary, record, (isFeed(source) ? await readWithinQuota(source) : asBytes(source, false)).buffer];
}

/** @param {Resource} cache @param {CacheEntry[]} entries */
function store(cache, entries) {
  const refusal = native.put(cache, entries);
  if (refusal === 'QuotaExceededError') throw quotaError();
  if (refusal) throw new (require('base/dom-exception').DOMException)('Two of the requests match each other', refusal);
}

/** @param {Resource} cache @param {Request[]} requests */
async function fetchAndStore(cache, requests) {
  for (const request of requests) checkStorable(toRequest(request));
  store(
    cache,
    await Promise.all(
      requests.map(async (request) => {
        const response = await require('web/fetch').fetch(request);
        if (!response.ok) {
          throw new TypeError(`${request.url} cannot be added to a cache: its status is ${response.status}`);
        }
        return toEntry(toRequest(request), /** @type {ResponseState} */ (responseState(response)));
      }),
    ),
  );
}

/** @param {unknown} input */
const toRequestObject = (input) => (requestState(input) ? /** @type {Request} */ (input) : new Request(input));

class Cache {
  #handle;

  /** @param {symbol} [key] @param {Resource} [handle] */
  constructor(key = undefined, handle = undefined) {
    checkInternal(key);
    this.#handle = /** @type {Resource} */ (handle);
  }

  /** @param {unknown} request @param {unknown} [options] */
  async match(request, options = undefined) {
    requireArguments(arguments.length, 1, 'Cache.match');
    return find(this.#handle, toQuery(request, options), 1).map(toResponse)[0];
  }

  /** @param {unknown} [request] @param {unknown} [options] */
  async matchAll(request = undefined, options = undefined) {
    return Object.freeze(this.#findAll(request, options).map(toResponse));
  }

  /** @param {unknown} request */
  async add(request) {
    requireArguments(arguments.length, 1, 'Cache.add');
    return fetchAndStore(this.#handle, [toRequestObject(request)]);
  }

  /** @param {unknown} requests */
  async addAll(requests) {
    return fetchAndStore(this.#handle, toSequence(requests, toRequestObject, 'The list of requests'));
  }

  /** @param {unknown} request @param {unknown} response */
  async put(request, response) {
    const handle = this.#handle;
    const key = toRequest(request);
    const value = responseState(response);
    if (!value) throw new TypeError('Cache.put needs a Response');
    checkStorable(key);
    store(handle, [await toEntry(key, value)]);
  }

  /** @param {unknown} request @param {unknown} [options] */
  async delete(request, options = undefined) {
    requireArguments(arguments.length, 1, 'Cache.delete');
    const handle = this.#handle;
    const query = toQuery(request, options);
    return query !== null && native.deleteEntries(handle, query);
  }

  /** @param {unknown} [request] @param {unknown} [options] */
  async keys(request = undefined, options = undefined) {
    return Object.freeze(this.#findAll(request, options).map(([record]) => reviveRequest(JSON.parse(record)[0], null)));
  }

  /** @param {unknown} request @param {unknown} options */
  #findAll(request, options) {
    return find(this.#handle, request === undefined ? undefined : toQuery(request, options), Infinity);
  }
}
defineInterface(Cache);

class CacheStorage {
  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
  }

  /**
   * A name may hold lone surrogates, which JSON carries into Rust and back.
   * @param {unknown} name @param {number} given
   */
  #toKey(name, given) {
    requireArguments(given, 1, 'This method of CacheStorage');
    return JSON.stringify(`${name}`);
  }

  /** @param {unknown} request @param {unknown} [options] */
  async match(request, options = undefined) {
    const { cacheName } = toDictionary(options, 'The options of a query');
    const key = this.#toKey(cacheName, arguments.length);
    const query = toQuery(request, options);
    const cache = cacheName === undefined ? undefined : native.open(key, false);
    return cacheName !== undefined && cache === undefined ? undefined : find(cache, query, 1).map(toResponse)[0];
  }

  /** @param {unknown} name */
  async has(name) {
    return native.names().includes(this.#toKey(name, arguments.length));
  }

  /** @param {unknown} name */
  async open(name) {
    return new Cache(INTERNAL, native.open(this.#toKey(name, arguments.length), true));
  }

  /** @param {unknown} name */
  async delete(name) {
    return native.deleteCache(this.#toKey(name, arguments.length));
  }

  async keys() {
    return this.#names();
  }

  #names() {
    return native.names().map((key) => /** @type {string} */ (JSON.parse(key)));
  }
}
defineInterface(CacheStorage);

module.exports = { Cache, CacheStorage, caches: new CacheStorage(INTERNAL) };
