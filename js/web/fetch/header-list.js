// Headers as data, before anyone asks for a Headers object.

/**
 * Names are in lower case. Either `[name, value, ...]`, or a block such as "\nname:value\nname:value\n",
 * which the network can hand over as one string.
 * @typedef {string[] | string} RawHeaders
 */
/** @typedef {{ headers: RawHeaders }} HeaderOwner */

const NEWLINE = 10;
const COLON = 58;

/** The owner's live list. A block is split now. @param {HeaderOwner} owner */
function headerList(owner) {
  const { headers } = owner;
  if (typeof headers !== 'string') return headers;
  /** @type {string[]} */
  const list = [];
  for (let start = 1; start < headers.length;) {
    const colon = headers.indexOf(':', start);
    const end = headers.indexOf('\n', colon);
    list.push(headers.slice(start, colon), headers.slice(colon + 1, end));
    start = end + 1;
  }
  return (owner.headers = list);
}

/** @param {string | null} earlier @param {string} name @param {string} value */
const combine = (earlier, name, value) =>
  earlier === null ? value : earlier + (name === 'cookie' ? '; ' : ', ') + value;

/** All values of a header, combined. @param {HeaderOwner} owner @param {string} name in lower case */
function headerValue({ headers }, name) {
  let value = null;
  if (typeof headers !== 'string') {
    for (let at = 0; at < headers.length; at += 2) {
      if (headers[at] === name) value = combine(value, name, headers[at + 1]);
    }
    return value;
  }
  for (let at = headers.indexOf(name); at > 0;) {
    const colon = at + name.length;
    const end = headers.indexOf('\n', colon);
    if (headers.charCodeAt(at - 1) === NEWLINE && headers.charCodeAt(colon) === COLON) {
      value = combine(value, name, headers.slice(colon + 1, end));
    }
    at = headers.indexOf(name, end);
  }
  return value;
}

/** @param {HeaderOwner} owner @returns {RawHeaders} */
const copyHeaders = ({ headers }) => (typeof headers === 'string' ? headers : headers.slice());

/** @param {HeaderOwner} owner @param {string} type may be empty */
function defaultContentType(owner, type) {
  if (type !== '' && headerValue(owner, 'content-type') === null) headerList(owner).push('content-type', type);
}

/** @param {string} text */
const isToken = (text) => /^[\w!#$%&'*+.^`|~-]+$/.test(text);

/** @param {number} code */
const isHttpSpace = (code) => code === 32 || code === 9 || code === 10 || code === 13;

/** @param {string} text */
function trimHttpSpace(text, start = 0, end = text.length) {
  while (start < end && isHttpSpace(text.charCodeAt(start))) start++;
  while (start < end && isHttpSpace(text.charCodeAt(end - 1))) end--;
  return end - start === text.length ? text : text.slice(start, end);
}

module.exports = { headerList, headerValue, copyHeaders, defaultContentType, combine, isToken, trimHttpSpace };
