// Percent-decoding, and https://url.spec.whatwg.org/#application/x-www-form-urlencoded

const PERCENT = 37;
const AMPERSAND = 38;
const PLUS = 43;
const EQUALS = 61;
const REPLACEMENT = 0xfffd;

/** @param {number} code @returns {number} -1 if it is no hexadecimal digit */
function hexValue(code) {
  if (code >= 48 && code <= 57) return code - 48;
  const lower = code | 32;
  return lower >= 97 && lower <= 102 ? lower - 87 : -1;
}

/** A "%" without two digits stays as it is. @param {string} text */
function percentDecodeBytes(text) {
  const bytes = require('web/encoding').encodeUtf8(text);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    const escaped =
      bytes[at] === PERCENT && at + 2 < bytes.length ? (hexValue(bytes[at + 1]) << 4) | hexValue(bytes[at + 2]) : -1;
    bytes[length++] = escaped < 0 ? bytes[at] : escaped;
    if (escaped >= 0) at += 2;
  }
  return bytes.subarray(0, length);
}

/** The byte that is escaped at that place, or -1. @param {string} text @param {number} at */
function escapedByte(text, at) {
  if (at + 2 >= text.length || text.charCodeAt(at) !== PERCENT) return -1;
  return Math.max((hexValue(text.charCodeAt(at + 1)) << 4) | hexValue(text.charCodeAt(at + 2)), -1);
}

/**
 * Percent-decodes part of a text, with the Encoding standard's UTF-8 decoder. Unlike decodeURIComponent it takes
 * anything, and it costs no call into the engine's runtime.
 * @param {string} text
 */
function percentDecode(text, plusIsSpace = false, start = 0, end = text.length) {
  let decoded = '';
  let copied = start;
  for (let at = start; at < end;) {
    const code = text.charCodeAt(at);
    const lead = code === PERCENT ? escapedByte(text, at) : code === PLUS && plusIsSpace ? 32 : -1;
    if (lead < 0) {
      at++;
      continue;
    }
    if (at > copied) decoded += text.slice(copied, at);
    at += code === PERCENT ? 3 : 1;
    let missing = lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    let point = lead < 0x80 ? lead : missing === 0 ? REPLACEMENT : lead & (0x3f >> missing);
    let lowest = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
    let highest = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
    for (; missing > 0; missing--, at += 3, lowest = 0x80, highest = 0xbf) {
      const byte = escapedByte(text, at);
      if (byte < lowest || byte > highest) break;
      point = (point << 6) | (byte & 0x3f);
    }
    decoded += missing > 0 ? '\ufffd' : point > 0xffff ? String.fromCodePoint(point) : String.fromCharCode(point);
    copied = at;
  }
  return decoded + text.slice(copied, end);
}

/** Returns names and values in turn. @param {string} text well formed */
function parseUrlencoded(text) {
  /** @type {string[] | undefined} */
  let list;
  let start = 0;
  let equals = -1;
  let lastEscape = -1;
  let nameIsPlain = true;
  for (let at = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : AMPERSAND;
    if (code === PERCENT || code === PLUS) {
      lastEscape = at;
      if (equals < 0) nameIsPlain = false;
    } else if (code === EQUALS) {
      if (equals < 0) equals = at;
    } else if (code === AMPERSAND) {
      if (at > start) {
        const nameEnd = equals < 0 ? at : equals;
        const name = nameIsPlain ? text.slice(start, nameEnd) : percentDecode(text, true, start, nameEnd);
        const value = lastEscape > nameEnd ? percentDecode(text, true, nameEnd + 1, at) : text.slice(nameEnd + 1, at);
        // Most queries are short, and a first push would make room for many pairs.
        if (list === undefined) list = [name, value];
        else list.push(name, value);
      }
      start = at + 1;
      equals = -1;
      nameIsPlain = true;
    }
  }
  return list ?? [];
}

/** For each byte, what it becomes in a form; empty if it stays. Made on first use. @type {string[] | undefined} */
let formEscapes;

const makeFormEscapes = () =>
  Array.from({ length: 256 }, (_, byte) => {
    if (byte === 32) return '+';
    return /[\w*.-]/.test(String.fromCharCode(byte)) ? '' : `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
  });

/** @param {string} text well formed */
function encodeFormText(text) {
  const escapes = (formEscapes ??= makeFormEscapes());
  let encoded = '';
  let copied = 0;
  for (let at = 0; at < text.length; at++) {
    const point = /** @type {number} */ (text.codePointAt(at));
    if (point < 0x80 && escapes[point] === '') continue;
    if (at > copied) encoded += text.slice(copied, at);
    let more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    encoded += escapes[more === 0 ? point : ((0xff80 >> more) & 0xff) | (point >> (6 * more))];
    while (more-- > 0) encoded += escapes[0x80 | ((point >> (6 * more)) & 0x3f)];
    if (point > 0xffff) at++;
    copied = at + 1;
  }
  return copied === 0 ? text : encoded + text.slice(copied);
}

/** @param {readonly string[]} list */
function serializeUrlencoded(list) {
  let text = '';
  for (let at = 0; at < list.length; at += 2) {
    text += `${at === 0 ? '' : '&'}${encodeFormText(list[at])}=${encodeFormText(list[at + 1])}`;
  }
  return text;
}

module.exports = { percentDecode, percentDecodeBytes, parseUrlencoded, serializeUrlencoded };
