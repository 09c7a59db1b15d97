// Fetches data:, blob: and file: URLs: https://fetch.spec.whatwg.org/#scheme-fetch

const { hook } = require('core/hooks');
const { createResponse, requestState, responseState, headerValue } = require('web/fetch/internal');
const { withoutFragment } = require('web/fetch/response');

/** @typedef {import('web/fetch/request').RequestState} RequestState */

/** @param {unknown} cause an error, or its message */
function networkError(cause) {
  const error = typeof cause === 'string' ? new Error(cause) : cause;
  return new TypeError(error instanceof Error ? `fetch failed: ${error.message}` : 'fetch failed', { cause: error });
}

/** https://fetch.spec.whatwg.org/#data-url-processor @param {RequestState} request */
function fetchData({ url, method }) {
  const { parseMimeType, serializeMimeType } = require('web/fetch/mime');
  const text = withoutFragment(url);
  const comma = text.indexOf(',');
  if (comma < 0) throw new Error('The data: URL has no comma');
  const head = text.slice('data:'.length, comma).trim();
  const label = head.replace(/; *base64$/i, '');
  let bytes = require('web/url/urlencoded').percentDecodeBytes(text.slice(comma + 1));
  if (label !== head) bytes = Uint8Array.fromBase64(require('web/encoding').decodeUtf8(bytes, true));
  const type = parseMimeType(label.startsWith(';') ? `text/plain${label}` : label);
  const headers = ['content-type', type ? serializeMimeType(type) : 'text/plain;charset=US-ASCII'];
  return createResponse(200, 'OK', headers, method === 'HEAD' ? null : bytes, url);
}

/** The first and last byte. @param {string} header @param {number} size */
function parseRange(header, size) {
  const [, from, to] = /^bytes[\t ]*=[\t ]*(\d*)[\t ]*-[\t ]*(\d*)$/.exec(header) ?? [];
  const first = from ? Number(from) : Math.max(size - Number(to), 0);
  const last = from && to ? Math.min(Number(to), size - 1) : size - 1;
  if (!(first <= last)) throw new Error(`The blob has no range "${header}"`);
  return [first, last];
}

/** @param {RequestState} request */
function fetchBlob(request) {
  const { url, method, blob } = request;
  if (method !== 'GET') throw new Error(`A blob: URL cannot be fetched with ${method}`);
  if (!blob) throw new Error(`${url} is unknown or has been revoked`);
  let { bytes } = blob;
  const range = headerValue(request, 'range');
  const headers = ['content-type', blob.type];
  if (range !== null) {
    const [first, last] = parseRange(range, bytes.length);
    headers.push('content-range', `bytes ${first}-${last}/${bytes.length}`);
    bytes = bytes.subarray(first, last + 1);
  }
  headers.push('content-length', `${bytes.length}`);
  const response = createResponse(
    range === null ? 200 : 206,
    range === null ? 'OK' : 'Partial Content',
    headers,
    bytes,
    url,
  );
  const body = responseState(response)?.body;
  if (body) body.borrowed = true;
  return response;
}

const FILE_TYPES = new Map(
  Object.entries({
    cjs: 'text/javascript',
    css: 'text/css',
    csv: 'text/csv',
    gif: 'image/gif',
    htm: 'text/html',
    html: 'text/html',
    jpeg: 'image/jpeg',
    jpg: 'image/jpeg',
    js: 'text/javascript',
    json: 'application/json',
    md: 'text/markdown',
    mjs: 'text/javascript',
    pdf: 'application/pdf',
    png: 'image/png',
    svg: 'image/svg+xml',
    txt: 'text/plain',
    wasm: 'application/wasm',
    webp: 'image/webp',
    xml: 'application/xml',
  }),
);
const PIECE_SIZE = 256 * 1024;

/**
 * The file is opened only when the body is read, so a response that nobody reads holds no descriptor.
 * @param {string} path @returns {import('web/fetch/body').BodyFeed}
 */
function feedOfFile(path) {
  const { open, readFile } = hook('fsPromises');
  /** @type {ReturnType<typeof open> | undefined} */
  let opening;
  const close = () =>
    opening?.then(
      (file) => file.close(),
      () => {},
    );
  return {
    async read() {
      try {
        const piece = new Uint8Array(PIECE_SIZE);
        const { bytesRead } = await (await (opening ??= open(path))).read(piece, 0, PIECE_SIZE, null);
        if (bytesRead > 0) return piece.subarray(0, bytesRead);
        await close();
        return null;
      } catch (error) {
        await close();
        throw networkError(error);
      }
    },
    cancel: close,
    readAll: () =>
      readFile(path).then(
        (/** @type {any} */ { buffer, byteOffset, length }) => new Uint8Array(buffer, byteOffset, length),
        (/** @type {unknown} */ error) => Promise.reject(networkError(error)),
      ),
  };
}

/** @param {RequestState} request */
async function fetchFile({ url, method }) {
  if (method !== 'GET' && method !== 'HEAD') throw new Error(`A file: URL cannot be fetched with ${method}`);
  const path = hook('nodeUrl').fileURLToPath(url);
  const stats = await hook('fsPromises').stat(path);
  if (stats.isDirectory()) throw new Error(`${path} is a directory`);
  const type = FILE_TYPES.get(path.slice(path.lastIndexOf('.') + 1).toLowerCase());
  const headers = type ? ['content-type', type] : [];
  if (stats.size > 0) headers.push('content-length', `${stats.size}`);
  return createResponse(200, 'OK', headers, method === 'HEAD' ? null : feedOfFile(path), url);
}

/** @param {import('web/fetch/request').Request} request */
async function fetchLocal(request) {
  const state = /** @type {RequestState} */ (requestState(request));
  const scheme = state.url.slice(0, state.url.indexOf(':'));
  try {
    if (scheme === 'data') return fetchData(state);
    if (scheme === 'blob') return fetchBlob(state);
    if (scheme === 'file') return await fetchFile(state);
    throw new Error(`The scheme ${scheme}: is not one of http:, https:, file:, data: and blob:`);
  } catch (error) {
    throw networkError(error);
  }
}

module.exports = { fetchLocal, networkError };
