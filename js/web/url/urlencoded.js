// Percent-decoding, and https://url.spec.whatwg.org/#application/x-www-form-urlencoded

/** @param {number} code a character's, or undefined @returns {number} -1 if it is no hexadecimal digit */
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
    const escaped = bytes[at] === 37 && at + 2 < bytes.length ? (hexValue(bytes[at + 1]) << 4) | hexValue(bytes[at + 2]) : -1;
    bytes[length++] = escaped < 0 ? bytes[at] : escaped;
    if (escaped >= 0) at += 2;
  }
  return bytes.subarray(0, length);
}

/** Unlike decodeURIComponent, it takes anything. @param {string} text */
function percentDecode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return require('web/encoding').decodeUtf8(percentDecodeBytes(text), true);
  }
}

/** Returns names and values in turn. @param {string} text well formed */
function parseUrlencoded(text) {
  /** @type {string[]} */
  const list = [];
  let start = 0;
  let equals = -1;
  let hasEscape = false;
  if (text.includes('+')) text = text.replaceAll('+', ' ');
  for (let at = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : 38;
    if (code === 38) {
      if (at > start) {
        const name = text.slice(start, equals < 0 ? at : equals);
        const value = equals < 0 ? '' : text.slice(equals + 1, at);
        if (hasEscape) list.push(name.includes('%') ? percentDecode(name) : name, percentDecode(value));
        else list.push(name, value);
      }
      start = at + 1;
      equals = -1;
      hasEscape = false;
    } else if (code === 61) {
      if (equals < 0) equals = at;
    } else if (code === 37) {
      hasEscape = true;
    }
  }
  return list;
}

/** For each ASCII character, what it becomes; empty if it stays. */
const ESCAPES = Array.from({ length: 128 }, (_, code) => {
  const letter = code | 32;
  const stays = (letter >= 97 && letter <= 122) || (code >= 48 && code <= 57) || [42, 45, 46, 95].includes(code);
  return stays ? '' : code === 32 ? '+' : `%${code.toString(16).toUpperCase().padStart(2, '0')}`;
});

/** @param {string} text well formed */
function encodeFormText(text) {
  let encoded = '';
  let copied = 0;
  for (let at = 0; at < text.length;) {
    const code = text.charCodeAt(at);
    const start = at++;
    if (code < 128 && ESCAPES[code] === '') continue;
    if (code >= 128) while (at < text.length && text.charCodeAt(at) >= 128) at++;
    encoded += text.slice(copied, start) + (code < 128 ? ESCAPES[code] : encodeURIComponent(text.slice(start, at)));
    copied = at;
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
