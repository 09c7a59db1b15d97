// multipart/form-data: https://html.spec.whatwg.org/multipage/form-control-infrastructure.html#multipart-form-data

const { File, blobState, createBlob } = require('web/blob');
const { concatBytes } = require('web/blob/content');
const { encodeUtf8, decodeUtf8 } = require('web/encoding');

const { indexOf } = binding('text');

/** @typedef {import('web/fetch/form-data').Entries} Entries */

/** @param {string} text */
const withCrLf = (text) => text.replace(/\r\n?|\n/g, '\r\n');

/** @param {string} name */
const quote = (name) => `"${name.replace(/[\r\n"]/g, encodeURIComponent)}"`;

/** @param {Entries} entries */
function encodeMultipart(entries) {
  const boundary = `heddle-${require('web/crypto').crypto.randomUUID()}`;
  const chunks = [];
  let text = '';
  for (let at = 0; at < entries.length; at += 2) {
    const value = entries[at + 1];
    text += `--${boundary}\r\nContent-Disposition: form-data; name=${quote(withCrLf(`${entries[at]}`))}`;
    if (typeof value === 'string') {
      text += `\r\n\r\n${withCrLf(value)}\r\n`;
    } else {
      const file = /** @type {import('web/blob/content').BlobState} */ (blobState(value));
      text += `; filename=${quote(value.name)}\r\nContent-Type: ${file.type || 'application/octet-stream'}\r\n\r\n`;
      chunks.push(encodeUtf8(text));
      for (const chunk of file.chunks()) chunks.push(chunk);
      text = '\r\n';
    }
  }
  chunks.push(encodeUtf8(`${text}--${boundary}--\r\n`));
  return { type: `multipart/form-data; boundary=${boundary}`, bytes: concatBytes(chunks) };
}

/** @param {string} cause */
const malformed = (cause) => new TypeError(`The multipart form data is malformed: ${cause}`);

const BLANK_LINE = encodeUtf8('\r\n\r\n');
const PARAMETER = /;[\t ]*([^\t ;=]+)=(?:"((?:\\"(?!;|$)|[^"])*)"|([^\t ;]*))/g;

/** @param {string} head the header lines of one part */
function parseHead(head) {
  const disposition = /^content-disposition:[\t ]*form-data(.*)/im.exec(head)?.[1] ?? '';
  /** @type {Map<string, string>} */
  const parameters = new Map();
  for (const [, key, quoted, bare] of disposition.matchAll(PARAMETER)) {
    parameters.set(
      key.toLowerCase(),
      quoted?.replaceAll('\\"', '"').replace(/%(?:0A|0D|22)/g, decodeURIComponent) ?? bare,
    );
  }
  const name = parameters.get('name');
  if (name === undefined) throw malformed('a part has no name');
  const encoded = /^utf-8'[^']*'(.*)/i.exec(parameters.get('filename*') ?? '')?.[1];
  const filename =
    encoded === undefined ? parameters.get('filename') : require('web/url/urlencoded').percentDecode(encoded);
  return { name, filename, type: /^content-type:(.*)/im.exec(head)?.[1].trim() ?? 'text/plain' };
}

/**
 * Files keep views of the bytes, which must never change.
 * @param {Uint8Array} bytes @param {string | undefined} boundary
 */
function parseMultipart(bytes, boundary) {
  if (!boundary) throw malformed('its Content-Type names no boundary');
  const delimiter = encodeUtf8(`\r\n--${boundary}`);
  /** @param {Uint8Array} needle @param {number} start */
  function find(needle, start, end = bytes.length) {
    const found = indexOf(bytes, needle, start, end, true);
    if (found < 0) {
      throw malformed(needle === BLANK_LINE ? 'the headers of a part do not end' : 'a boundary is missing');
    }
    return found;
  }
  /** @type {Entries} */
  const entries = [];
  let at = find(delimiter.subarray(2), 0) + delimiter.length - 2;
  while (bytes[at] !== 45 || bytes[at + 1] !== 45) {
    while (bytes[at] === 32 || bytes[at] === 9) at++;
    if (bytes[at] !== 13 || bytes[at + 1] !== 10) throw malformed('a boundary is not on a line of its own');
    const end = find(delimiter, at);
    const headEnd = find(BLANK_LINE, at, end + 2);
    const { name, filename, type } = parseHead(decodeUtf8(bytes.subarray(at, headEnd)));
    const content = bytes.subarray(headEnd + BLANK_LINE.length, end);
    entries.push(
      name,
      filename === undefined ? decodeUtf8(content, true) : new File([createBlob(content, '')], filename, { type }),
    );
    at = end + delimiter.length;
  }
  return entries;
}

module.exports = { encodeMultipart, parseMultipart };
