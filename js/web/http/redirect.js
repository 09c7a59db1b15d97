// What changes from one hop of a fetch to the next.

const { escapeBytes, isWhole } = require('web/http/wire');
const { URL, parseHref } = require('web/url');

/** @typedef {import('web/http/fetch').Fetch} Fetch */

const MAX_REDIRECTS = 20;
const BODY_HEADERS = /^content-(?:encoding|language|length|location|type):[^\n]*\n/gm;
const ORIGIN_HEADERS = /^(?:authorization|cookie|host|proxy-authorization):[^\n]*\n/gm;

/** @param {string} code @param {string} message */
const problem = (code, message) => Object.assign(new Error(message), { code });

/**
 * Points `fetch` at its next hop, or returns why it must fail. https://fetch.spec.whatwg.org/#http-redirect-fetch
 * @param {Fetch} fetch @param {number} status @param {string} location
 */
function redirect(fetch, status, location) {
  if (fetch.options.redirect === 'error') {
    return problem('ERR_REDIRECT', 'The server redirected, and redirect is "error"');
  }
  const href = parseHref(escapeBytes(location), fetch.url);
  const url = href === null ? null : new URL(href);
  if (url === null || !/^https?:$/.test(url.protocol)) {
    return problem('ERR_REDIRECT', `The server redirected to ${JSON.stringify(location)}, which is not an HTTP URL`);
  }
  if (url.username !== '' || url.password !== '') {
    return problem('ERR_REDIRECT', 'The server redirected to a URL with credentials');
  }
  if (++fetch.redirectCount > MAX_REDIRECTS) {
    return problem('ERR_TOO_MANY_REDIRECTS', `There were over ${MAX_REDIRECTS} redirects`);
  }
  if (status !== 303 && fetch.body !== null && !isWhole(fetch.body)) {
    return problem('ERR_REDIRECT', 'The server redirected, but a streamed body cannot be sent again');
  }
  if (status === 303 ? fetch.method !== 'GET' && fetch.method !== 'HEAD' : status < 303 && fetch.method === 'POST') {
    fetch.method = 'GET';
    fetch.body = null;
    fetch.headers = fetch.headers.replace(BODY_HEADERS, '');
  }
  if (url.origin !== new URL(fetch.url).origin) fetch.headers = fetch.headers.replace(ORIGIN_HEADERS, '');
  fetch.url = url.href;
  return undefined;
}

/** https://w3c.github.io/webappsec-referrer-policy/#determine-requests-referrer @param {Fetch} fetch */
function referrerOf({ options: { referrer, referrerPolicy }, url }) {
  if (!/^https?:/.test(referrer)) return '';
  const [from, to] = [new URL(referrer), new URL(url)];
  const origin = `${from.origin}/`;
  const full = from.origin + from.pathname + from.search;
  const isSameOrigin = from.origin === to.origin;
  const isDowngrade = from.protocol === 'https:' && to.protocol === 'http:';
  switch (referrerPolicy) {
    case 'no-referrer':
      return '';
    case 'unsafe-url':
      return full;
    case 'origin':
      return origin;
    case 'same-origin':
      return isSameOrigin ? full : '';
    case 'origin-when-cross-origin':
      return isSameOrigin ? full : origin;
    case 'no-referrer-when-downgrade':
      return isDowngrade ? '' : full;
    case 'strict-origin':
      return isDowngrade ? '' : origin;
    default:
      return isDowngrade ? '' : isSameOrigin ? full : origin;
  }
}

/**
 * The lines that the options `cache` and `referrer` add, except for headers that the script set.
 * @param {Fetch} fetch
 */
function headersFromOptions(fetch) {
  const { cache } = fetch.options;
  const bypassesCaches = cache === 'no-store' || cache === 'reload';
  /** @param {string} name @param {string} value */
  const line = (name, value) =>
    value === '' || `\n${fetch.headers}`.includes(`\n${name}:`) ? '' : `${name}:${value}\n`;
  return (
    line('cache-control', bypassesCaches ? 'no-cache' : cache === 'no-cache' ? 'max-age=0' : '') +
    line('pragma', bypassesCaches ? 'no-cache' : '') +
    line('referer', referrerOf(fetch))
  );
}

module.exports = { redirect, headersFromOptions };
