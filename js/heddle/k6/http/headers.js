// Headers as k6 spells them, between a script's objects and the transport's blocks.

const { decodeUtf8, encodeUtf8 } = require('web/encoding');
const { isToken, trimHttpSpace } = require('web/fetch/header-list');

/** By canonical name. @typedef {Record<string, string[]>} RequestHeaders */

const text = binding('text');

const LATIN1 = text.encodings.indexOf('latin1');
const MAX_REMEMBERED_NAMES = 1000;
const NOT_ASCII = /[\x80-\uffff]/;
const NOT_PRINTABLE = /[^ -~]/;
/** These come first, or follow from the body. */
const FRAMING = new Set(['Host', 'User-Agent', 'Content-Length', 'Transfer-Encoding', 'Trailer']);

/** Its UTF-8, with one character for each byte. @param {string} value */
const toWire = (value) => (NOT_ASCII.test(value) ? text.decode(encodeUtf8(value), 0, undefined, LATIN1) : value);

/** @param {string} latin1 */
function fromWire(latin1) {
  if (!NOT_ASCII.test(latin1)) return latin1;
  const bytes = new Uint8Array(latin1.length);
  text.write(latin1, bytes, 0, bytes.length, LATIN1);
  return decodeUtf8(bytes, true);
}

/** @type {Map<string, string>} */
const canonicalNames = new Map();

/** Such as Content-Type. One that is no token stays as it is. @param {string} name */
function canonical(name) {
  let known = canonicalNames.get(name);
  if (known === undefined) {
    known = isToken(name) ? name.toLowerCase().replace(/(?<=^|-)[a-z]/g, (letter) => letter.toUpperCase()) : name;
    if (canonicalNames.size === MAX_REMEMBERED_NAMES) canonicalNames.clear();
    canonicalNames.set(name, known);
  }
  return known;
}

/** @param {RequestHeaders} headers @param {any} own the script's */
function setOwnHeaders(headers, own) {
  if (own === undefined || own === null) return;
  for (const name of Object.keys(own)) headers[canonical(name)] = [`${own[name]}`];
}

class UnsendableHeader extends Error {}

/** @param {string} name @param {string} value */
function lineOf(name, value) {
  if (!isToken(name)) throw new UnsendableHeader(`net/http: invalid header field name ${JSON.stringify(name)}`);
  if (!NOT_PRINTABLE.test(value)) return `${name}:${trimHttpSpace(value)}\n`;
  if (/[^\t -~\x80-\uffff]/.test(value))
    throw new UnsendableHeader(`net/http: invalid header field value for "${name}"`);
  return `${name}:${toWire(trimHttpSpace(value))}\n`;
}

/** In k6's order. The transport fills in the length. @param {RequestHeaders} headers @param {boolean} hasLength */
function toBlock(headers, hasLength) {
  const [host, agent] = [headers.Host?.[0], headers['User-Agent']?.[0]];
  let block = host ? lineOf('host', host) : '';
  if (agent) block += lineOf('user-agent', agent);
  if (hasLength) block += 'content-length:0\n';
  const names = Object.keys(headers);
  if (names.length > 2) names.sort();
  else if (names[0] > names[1]) names.reverse();
  for (const name of names) if (!FRAMING.has(name)) block += lineOf(name, headers[name][0]);
  return block;
}

/**
 * The names that the last responses had, by position. Comparing with one costs less than looking a new string up.
 * @type {{ sent: string, name: string }[]}
 */
const recentNames = [];

/** @param {string} block @param {number} start of a line @param {number} position of that line */
function nameAt(block, start, position) {
  const recent = recentNames[position];
  if (recent !== undefined && block.startsWith(recent.sent, start)) return recent.name;
  const sent = block.slice(start, block.indexOf(':', start) + 1);
  return (recentNames[position] = { sent, name: canonical(sent.slice(0, -1)) }).name;
}

/** @param {string} latin1 a response's block */
function parseBlock(latin1) {
  const block = fromWire(latin1);
  /** @type {Record<string, string>} */
  const headers = {};
  for (let start = 1, position = 0, earlier = ''; start < block.length;) {
    const name = nameAt(block, start, position++);
    const colon = start + name.length;
    const end = block.indexOf('\n', colon);
    const value = block.slice(colon + 1, end);
    start = end + 1;
    // Go's client consumes these.
    if (name === 'Transfer-Encoding' || name === 'Trailer' || (name === 'Connection' && /^close$/i.test(value)))
      continue;
    // A block has the values of one name together.
    headers[name] = name === earlier ? `${headers[name]}, ${value}` : value;
    earlier = name;
  }
  return headers;
}

module.exports = { UnsendableHeader, canonical, fromWire, parseBlock, setOwnHeaders, toBlock, toWire };
