// https://nodejs.org/api/querystring.html

const { nodeError } = require('base/errors');
const { percentDecode, percentDecodeBytes } = require('web/url/urlencoded');

/** @param {unknown} value */
function escape(value) {
  const text = `${value}`;
  if (!text.isWellFormed()) throw nodeError(URIError, 'ERR_INVALID_URI', 'URI malformed');
  return encodeURIComponent(text);
}

/** @param {string} text @param {boolean} [decodeSpaces] */
const unescape = (text, decodeSpaces) => percentDecode(`${text}`, decodeSpaces);

/** @param {string} text @param {boolean} [decodeSpaces] */
const unescapeBuffer = (text, decodeSpaces) =>
  require('node/buffer').Buffer.from(percentDecodeBytes(decodeSpaces ? text.replaceAll('+', ' ') : text));

/** @param {unknown} value */
function toText(value) {
  const isPrintable = ['string', 'bigint', 'boolean'].includes(typeof value) || Number.isFinite(value);
  return isPrintable ? `${value}` : '';
}

/**
 * @param {any} object @param {string | null} [separator] @param {string | null} [equals]
 * @param {{ encodeURIComponent?: (text: string) => string }} [options]
 * @returns {string}
 */
function stringify(object, separator, equals, options) {
  if (object === null || typeof object !== 'object') return '';
  const encode = typeof options?.encodeURIComponent === 'function' ? options.encodeURIComponent : querystring.escape;
  const fields = [];
  for (const key of Object.keys(object)) {
    const prefix = encode(key) + (equals || '=');
    const value = object[key];
    for (const item of Array.isArray(value) ? value : [value]) fields.push(prefix + encode(toText(item)));
  }
  return fields.join(separator || '&');
}

/** @param {((text: string) => string) | undefined} custom @returns {(text: string) => string} */
function decoderFor(custom) {
  const decode = typeof custom === 'function' ? custom : querystring.unescape;
  if (decode === unescape) return (text) => percentDecode(text, true);
  return (text) => {
    try {
      return text && decode(text.replaceAll('+', '%20'));
    } catch {
      return unescape(text, true);
    }
  };
}

/**
 * @param {unknown} query @param {string | null} [separator] @param {string | null} [equals]
 * @param {{ maxKeys?: number, decodeURIComponent?: (text: string) => string }} [options]
 * @returns {Record<string, string | string[]>}
 */
function parse(query, separator, equals, options) {
  const result = Object.create(null);
  if (typeof query !== 'string') return result;
  const maxKeys = typeof options?.maxKeys === 'number' ? options.maxKeys : 1000;
  const decode = decoderFor(options?.decodeURIComponent);
  const between = `${equals || '='}`;
  for (const field of query.split(`${separator || '&'}`, maxKeys > 0 && maxKeys < Infinity ? maxKeys : undefined)) {
    if (field === '') continue;
    const at = field.indexOf(between);
    const key = decode(at < 0 ? field : field.slice(0, at));
    const value = at < 0 ? '' : decode(field.slice(at + between.length));
    const earlier = result[key];
    if (earlier === undefined) result[key] = value;
    else if (Array.isArray(earlier)) earlier.push(value);
    else result[key] = [earlier, value];
  }
  return result;
}

const querystring = { unescapeBuffer, unescape, escape, stringify, encode: stringify, parse, decode: parse };

module.exports = querystring;
