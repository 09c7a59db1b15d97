// What a load test adds to `fetch`, `Request` and `Response`. The names are k6's.

const { addGlobals } = require('core/globals');
const { invalidValue } = require('base/errors');
const { fetch: standard } = require('web/fetch');
const { keepExtras, requestState } = require('web/fetch/request');
const { Response, responseState } = require('web/fetch/response');
const { protoOf, withRequestSettings } = require('heddle/load/requests');
const { toResponseCallback } = require('heddle/load/statuses');
const { currentTags } = require('heddle/load/tags');

/** @param {any} init @param {any} [inherited] from the Request that is being copied */
function extrasOf(init, inherited) {
  const { tags, responseCallback, responseType } = init ?? {};
  // Some packages pass on a `timeout` of 0 or false.
  const timeout = init?.timeout || undefined;
  if (tags === undefined && timeout === undefined && responseCallback === undefined && responseType === undefined)
    return inherited;
  return {
    tags: tags === undefined ? inherited?.tags : tags,
    timeout: timeout ?? inherited?.timeout,
    responseCallback: responseCallback === undefined ? inherited?.responseCallback : responseCallback,
    responseType: responseType ?? inherited?.responseType,
  };
}

/** @param {unknown} input @param {unknown} [init] */
function fetch(input, init = undefined) {
  const extras = extrasOf(init, requestState(input)?.extras);
  if (extras === undefined) return standard(input, init);
  const { tags, timeout, responseCallback, responseType } = extras;
  const set = currentTags().withAll(tags);
  const send = () => set.run(() => standard(input, init));
  if (timeout === undefined && responseCallback === undefined && responseType === undefined) return send();
  if (typeof (responseType ?? '') !== 'string') throw invalidValue('responseType', responseType, 'must be a string');
  const settings = {
    timeout: timeout && require('heddle/load/option-values').toTime(timeout, 'timeout', 1),
    responseCallback: responseCallback === undefined ? undefined : toResponseCallback(responseCallback),
    discardsBody: responseType === undefined ? undefined : responseType === 'none',
  };
  return withRequestSettings(settings, send);
}

/** @param {(timings: NetTimings) => unknown} read @param {string} name */
function addToResponse(name, read) {
  Object.defineProperty(Response.prototype, name, {
    configurable: true,
    get() {
      const timings = /** @type {any} */ (responseState(this))?.timings;
      return timings && read(timings);
    },
    // Packages put their own properties on responses.
    set(value) {
      Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
    },
  });
}

function extendFetch() {
  addGlobals({ fetch });
  keepExtras(extrasOf);
  addToResponse('proto', (timings) => protoOf(timings[8]));
  addToResponse('timings', ([queued, connecting, tls, sending, waiting, receiving]) => ({
    duration: sending + waiting + receiving,
    blocked: queued + connecting + tls,
    connecting,
    tls_handshaking: tls,
    sending,
    waiting,
    receiving,
  }));
}

module.exports = { extendFetch };
