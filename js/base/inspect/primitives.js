// Strings, numbers and property keys as they would be written in source.

/** @type {Record<string, string>} */
const SHORT_ESCAPES = { '\b': '\\b', '\t': '\\t', '\n': '\\n', '\f': '\\f', '\r': '\\r', '\\': '\\\\', "'": "\\'" };

const NEEDS_CARE = /[^ -&(-[\]-~\xa0-\ud7ff\ue000-\uffff]/;
// With the `u` flag the surrogate range matches only unpaired ones.
// oxlint-disable-next-line no-control-regex
const ESCAPED = /[\0-\x1f\\\x7f-\x9f\ud800-\udfff]/gu;

/** @param {string} character */
function escapeCharacter(character) {
  const hex = character.charCodeAt(0).toString(16).toUpperCase();
  return SHORT_ESCAPES[character] ?? (hex.length > 2 ? `\\u${hex.toLowerCase()}` : `\\x${hex.padStart(2, '0')}`);
}

/** In whichever quotes need no escaping. @param {string} text */
function quote(text) {
  if (!NEEDS_CARE.test(text)) return `'${text}'`;
  const escaped = text.replace(ESCAPED, escapeCharacter);
  if (!text.includes("'")) return `'${escaped}'`;
  if (!text.includes('"')) return `"${escaped}"`;
  if (!text.includes('`') && !text.includes('${')) return `\`${escaped}\``;
  return `'${escaped.replaceAll("'", "\\'")}'`;
}

/** As /^[a-zA-Z_]\w*$/, which takes longer on a key of the usual length. @param {string} key */
function isIdentifier(key) {
  for (let i = 0; i < key.length; i++) {
    const code = key.charCodeAt(i);
    const isLetter = (code | 32) >= 97 && (code | 32) <= 122;
    if (!isLetter && code !== 95 && (i === 0 || code < 48 || code > 57)) return false;
  }
  return key !== '';
}

/** @param {symbol} symbol */
const symbolText = (symbol) => String(symbol).replace(ESCAPED, escapeCharacter);

/** @param {string} digits */
const inThrees = (digits) => digits.replace(/\d{3}(?=\d)/g, '$&_');

/** @param {number | bigint} number @param {boolean} separated whether to put `_` between groups of digits */
function numberText(number, separated) {
  let text = Object.is(number, -0) ? '-0' : `${number}`;
  if (separated) {
    text = text.replace(/^(-?)(\d+)(\.\d+)?$/, (_, sign, whole, fraction = '') => {
      const lead = whole.length % 3 || 3;
      return (
        sign +
        whole.slice(0, lead) +
        (lead < whole.length ? `_${inThrees(whole.slice(lead))}` : '') +
        inThrees(fraction)
      );
    });
  }
  return typeof number === 'bigint' ? `${text}n` : text;
}

/** "... 3 more items" @param {number} count @param {string} noun */
const remainder = (count, noun) => `... ${count} more ${noun}${count === 1 ? '' : 's'}`;

module.exports = { isIdentifier, quote, symbolText, numberText, remainder };
