// The body of a request: text, bytes, a form or an upload, and its compression.

const { isArrayBuffer, isDate, isUint8Array } = require('base/any-context');
const { GoError } = require('heddle/k6/errors');
const { escapeField } = require('heddle/k6/http/url');
const { encodeUtf8 } = require('web/encoding');

/** @typedef {string | Uint8Array} Body */

const MAX_DEPTH = 100;
const BOUNDARY_BYTES = 30;

/** What `http.file` gives. */
class FileData {
  /** @param {any} data @param {unknown} filename @param {unknown} type */
  constructor(data, filename, type) {
    if (typeof data !== 'string' && !isArrayBuffer(data))
      throw new GoError(`invalid type ${typeof data}, expected string or ArrayBuffer`);
    this.data = data;
    this.filename = `${filename ?? `${Date.now()}000000`}`;
    this.content_type = `${type ?? 'application/octet-stream'}`;
  }
}

/** @param {number} number */
function textOfNumber(number) {
  if (!Number.isFinite(number)) return Number.isNaN(number) ? 'NaN' : number > 0 ? '+Inf' : '-Inf';
  if (Number.isSafeInteger(number)) return `${number}`;
  const [digits, exponent] = number.toExponential().split('e');
  if (+exponent >= -4 && +exponent < 6) return `${number}`;
  return `${digits}e${exponent[0]}${exponent.slice(1).padStart(2, '0')}`;
}

/** A value as Go prints it, which is what k6 puts into a form. @param {any} value @returns {string} */
function textOf(value, depth = 0) {
  if (value === null || value === undefined) return '<nil>';
  if (typeof value === 'number') return textOfNumber(value);
  if (typeof value !== 'object') return String(value);
  if (depth > MAX_DEPTH) throw new GoError(`a field is nested more than ${MAX_DEPTH} levels deep`);
  const inner = (/** @type {unknown} */ item) => textOf(item, depth + 1);
  if (Array.isArray(value) || isUint8Array(value)) return `[${Array.from(value, inner).join(' ')}]`;
  if (isDate(value)) return value.toISOString().replace(/T(.{8})(?:\.000|(\.\d*?)0*)Z/, ' $1$2 +0000 UTC');
  if (value instanceof FileData) return `&{${Object.values(value).map(inner).join(' ')}}`;
  const names = Object.keys(value).sort();
  return `map[${names.map((name) => `${name}:${inner(value[name])}`).join(' ')}]`;
}

/** @param {Record<string, any>} fields */
function encodeForm(fields) {
  const pairs = [];
  for (const name of Object.keys(fields).sort()) {
    const value = fields[name];
    for (const item of Array.isArray(value) ? value : [value])
      pairs.push(`${escapeField(name)}=${escapeField(textOf(item))}`);
  }
  return pairs.join('&');
}

/** A line break would end the header that it is in. @param {string} text */
const onOneLine = (text) => text.replace(/[\r\n]/g, encodeURIComponent);
/** @param {string} text */
const quote = (text) => `"${onOneLine(text).replace(/["\\]/g, '\\$&')}"`;

/** @param {Record<string, any>} fields @param {string} boundary @returns {Body} */
function encodeMultipart(fields, boundary) {
  const pieces = Object.entries(fields).flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}`;
    if (!(value instanceof FileData)) return [`${head}\r\n\r\n${textOf(value)}\r\n`];
    const type = `Content-Type: ${onOneLine(`${value.content_type}`)}`;
    return [`${head}; filename=${quote(`${value.filename}`)}\r\n${type}\r\n\r\n`, value.data, '\r\n'];
  });
  pieces.push(`--${boundary}--\r\n`);
  const bytes = pieces.map((piece) => (typeof piece === 'string' ? encodeUtf8(piece) : new Uint8Array(piece)));
  return require('web/blob/content').concatBytes(bytes);
}

/** Sets the Content-Type of a form. @param {any} body @param {import('heddle/k6/http/headers').RequestHeaders} headers @returns {Body} */
function toBody(body, headers) {
  if (typeof body === 'string') return body;
  if (body === undefined || body === null) return '';
  if (isUint8Array(body)) return body;
  if (isArrayBuffer(body)) return new Uint8Array(body);
  if (typeof body !== 'object' || Array.isArray(body) || ArrayBuffer.isView(body) || body instanceof FileData)
    throw new GoError(`unknown request body type ${body.constructor?.name}`);
  if (!Object.values(body).some((value) => value instanceof FileData)) {
    headers['Content-Type'] = ['application/x-www-form-urlencoded'];
    return encodeForm(body);
  }
  const boundary = randomHex(BOUNDARY_BYTES);
  headers['Content-Type'] = [`multipart/form-data; boundary=${boundary}`];
  return encodeMultipart(body, boundary);
}

/** @param {number} byteCount @returns {string} */
const randomHex = (byteCount) => /** @type {any} */ (require('node/crypto')).randomBytes(byteCount).toString('hex');

/** @type {Map<string, (zlib: any, body: Body) => Uint8Array>} */
const COMPRESSORS = new Map([
  ['gzip', (zlib, body) => zlib.gzipSync(body)],
  ['deflate', (zlib, body) => zlib.deflateSync(body)],
  ['zstd', (zlib, body) => zlib.zstdCompressSync(body)],
  // k6's level. The default would hold up the worker's other users.
  ['br', (zlib, body) => zlib.brotliCompressSync(body, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 6 } })],
]);

/** @param {Body} body @param {string} list of encodings @param {import('heddle/k6/http/headers').RequestHeaders} headers */
function compress(body, list, headers) {
  const names = list.split(',').map((name) => name.trim());
  const unknown = names.find((name) => !COMPRESSORS.has(name));
  if (unknown !== undefined)
    throw new GoError(`unknown compression algorithm ${unknown}, supported algorithms are [gzip deflate zstd br]`);
  if (body.length === 0) return body;
  headers['Content-Encoding'] ??= [names.join(', ')];
  for (const name of names) body = /** @type {Function} */ (COMPRESSORS.get(name))(require('node/zlib'), body);
  return body;
}

module.exports = { FileData, compress, encodeForm, randomHex, textOf, toBody };
