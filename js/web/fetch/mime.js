// MIME types: https://mimesniff.spec.whatwg.org/#parsing-a-mime-type

const { headerValue, isToken, trimHttpSpace } = require('web/fetch/header-list');

/** @typedef {{ essence: string, parameters: Map<string, string> }} MimeType */

const PARAMETER = /;[\t\n\r ]*([^;=]*)(?:=(?:"((?:[^"\\]|\\[^]?)*)[^;]*|([^;]*)))?/g;

/** @param {string} input @returns {MimeType | null} */
function parseMimeType(input) {
  const text = trimHttpSpace(input);
  const essence = trimHttpSpace(text.split(';', 1)[0]);
  const slash = essence.indexOf('/');
  if (slash < 0 || !isToken(essence.slice(0, slash)) || !isToken(essence.slice(slash + 1))) return null;
  const parameters = new Map();
  if (essence !== text) {
    for (const [, name, quoted, bare] of text.matchAll(PARAMETER)) {
      // The prefix protects leading space, which belongs to the value.
      const value = quoted?.replace(/\\([^])/g, '$1') ?? (trimHttpSpace(`=${bare ?? ''}`).slice(1) || undefined);
      if (value === undefined || !isToken(name) || /[^\t -~\x80-\xff]/.test(value)) continue;
      if (!parameters.has(name.toLowerCase())) parameters.set(name.toLowerCase(), value);
    }
  }
  return { essence: essence.toLowerCase(), parameters };
}

/** @param {MimeType} type */
function serializeMimeType({ essence, parameters }) {
  let text = essence;
  for (const [name, value] of parameters) {
    text += `;${name}=${isToken(value) ? value : `"${value.replace(/["\\]/g, '\\$&')}"`}`;
  }
  return text;
}

/**
 * https://fetch.spec.whatwg.org/#concept-header-extract-mime-type
 * @param {import('web/fetch/header-list').HeaderOwner} owner
 */
function extractMimeType(owner) {
  /** @type {MimeType | null} */
  let found = null;
  /** @type {string | undefined} */
  let charset;
  for (const value of headerValue(owner, 'content-type')?.match(/(?:[^",]|"(?:[^"\\]|\\[^]?)*"?)+/g) ?? []) {
    const type = parseMimeType(value);
    if (type === null || type.essence === '*/*') continue;
    if (type.essence !== found?.essence) charset = type.parameters.get('charset');
    else if (charset !== undefined && !type.parameters.has('charset')) type.parameters.set('charset', charset);
    found = type;
  }
  return found;
}

module.exports = { parseMimeType, serializeMimeType, extractMimeType };
