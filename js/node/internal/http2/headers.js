// Headers as scripts give and get them, and as the blocks of js/bindings/http2.d.ts.

const { invalidType, invalidValue, nodeError } = require('base/errors');
const { isToken } = require('web/fetch/header-list');
const { http2Error } = require('node/internal/http2/errors');

/** @typedef {Record<string | symbol, any>} Headers */

const sensitiveHeaders = Symbol('sensitiveHeaders');

const REQUEST_PSEUDO = new Set([':method', ':authority', ':scheme', ':path', ':protocol']);
const RESPONSE_PSEUDO = new Set([':status']);
/** @type {Set<string>} */
const NO_PSEUDO = new Set();

const SINGLE_VALUED = new Set(
  `:status :method :authority :scheme :path :protocol access-control-allow-credentials access-control-max-age
  access-control-request-method age authorization content-encoding content-language content-length content-location
  content-md5 content-range content-type date dnt etag expires from host if-match if-modified-since if-none-match
  if-range if-unmodified-since last-modified location max-forwards proxy-authorization range referer retry-after tk
  upgrade-insecure-requests user-agent x-content-type-options`.split(/\s+/),
);
const OF_HTTP1 = new Set('connection upgrade http2-settings transfer-encoding keep-alive proxy-connection'.split(' '));

// A wider character goes as its low byte, which could be a line feed.
const NOT_IN_VALUE = /[^\t\x20-\x7e\x80-\xff]/;
const PADDED = /^[ \t]|[ \t]$/;

/** @param {string} name in lower case @param {unknown} value */
const isForHttp1 = (name, value) => OF_HTTP1.has(name) || (name === 'te' && String(value) !== 'trailers');

/** @param {unknown} name */
const invalidName = (name) =>
  nodeError(TypeError, 'ERR_INVALID_HTTP_TOKEN', `Header name must be a valid HTTP token ["${name}"]`);

/**
 * A copy that the caller may add to.
 * @param {any} headers an object, or names and values in turn
 * @returns {Headers}
 */
function copyHeaders(headers) {
  const copy = Object.create(null);
  if (headers === undefined) return copy;
  if (typeof headers !== 'object' || headers === null) {
    throw invalidType('headers', 'an instance of Array or Object', headers);
  }
  if (!Array.isArray(headers)) return Object.assign(copy, headers);
  if (headers.length % 2 !== 0) throw invalidValue('headers', headers);
  for (let at = 0; at < headers.length; at += 2) {
    const name = headers[at];
    copy[name] = name in copy ? [copy[name], headers[at + 1]].flat() : headers[at + 1];
  }
  if (sensitiveHeaders in headers) copy[sensitiveHeaders] = headers[sensitiveHeaders];
  return copy;
}

/** @param {string} text */
const toLatin1 = (text) => text.replace(/[^\0-\xff]/g, (unit) => String.fromCharCode(unit.charCodeAt(0) & 0xff));

/**
 * A field whose value HTTP forbids is left out, as a receiver on Node would leave it out.
 * @param {Headers} headers @param {Set<string>} allowedPseudo @param {boolean} checksSingles
 */
function toBlock(headers, allowedPseudo, checksSingles) {
  const marked = headers[sensitiveHeaders];
  if (marked !== undefined && !Array.isArray(marked)) throw invalidValue('headers[http2.neverIndex]', marked);
  const neverIndexed = marked?.map((/** @type {string} */ name) => name.toLowerCase());
  /** @type {string[]} */
  const singles = [];
  let block = '';
  for (const key in headers) {
    const given = headers[key];
    if (given === undefined || key === '') continue;
    const name = key.toLowerCase();
    const values = Array.isArray(given) ? given : [given];
    if (values.length === 0) continue;
    const isPseudo = name[0] === ':';
    if ((checksSingles || isPseudo) && SINGLE_VALUED.has(name)) {
      if (values.length > 1 || singles.includes(name)) throw http2Error('HEADER_SINGLE_VALUE', name);
      singles.push(name);
    }
    if (isPseudo) {
      if (!allowedPseudo.has(name)) throw http2Error('INVALID_PSEUDOHEADER', name);
    } else if (!isToken(name)) throw invalidName(name);
    else if (isForHttp1(name, given)) throw http2Error('INVALID_CONNECTION_HEADERS', name);
    for (const item of values) {
      let value = String(item);
      if (NOT_IN_VALUE.test(value) && NOT_IN_VALUE.test((value = toLatin1(value)))) {
        // Without its value, a pseudo-header makes the message fail.
        if (!isPseudo) continue;
        value = '\0';
      }
      const isSecret = name === 'authorization' || (name === 'cookie' && value.length < 20);
      block += `${isSecret || neverIndexed?.includes(name) ? ' ' : ''}${name}\n${value}\n`;
    }
  }
  return block;
}

/** @param {string} block @param {boolean} dropsPadded whether to ignore values with space around them */
function fromBlock(block, dropsPadded) {
  const lines = block.split('\n');
  /** @type {Headers} */
  const headers = Object.create(null);
  /** @type {string[]} */
  const raw = [];
  const sensitive = [];
  for (let at = 0; at + 1 < lines.length; at += 2) {
    let name = lines[at];
    const value = lines[at + 1];
    if (dropsPadded && PADDED.test(value)) continue;
    if (name[0] === ' ') sensitive.push((name = name.slice(1)));
    raw.push(name, value);
    const before = headers[name];
    if (name === 'set-cookie') (headers[name] ??= []).push(value);
    else if (before === undefined) headers[name] = name === ':status' ? Number(value) : value;
    else if (!SINGLE_VALUED.has(name)) headers[name] = `${before}${name === 'cookie' ? ';' : ','} ${value}`;
  }
  headers[sensitiveHeaders] = sensitive;
  return { headers, raw };
}

module.exports = {
  NO_PSEUDO,
  REQUEST_PSEUDO,
  RESPONSE_PSEUDO,
  copyHeaders,
  fromBlock,
  invalidName,
  sensitiveHeaders,
  toBlock,
};
