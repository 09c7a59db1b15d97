// Glob patterns, in the shell's extended syntax: wildcards, classes, braces, `**` and `@(a|b)` with its kin.

const { outOfRange } = require('base/errors');

const MAX_PATTERN_LENGTH = 65536;
const MAX_ALTERNATIVES = 100_000;

/** Stands for `**`. */
const ANY_DEPTH = Symbol('**');

/** A name as it is written, a test of one name, or any number of folders. @typedef {string | RegExp | symbol} Segment */

/** @type {Record<string, string>} */
const NAMED_CLASSES = {
  alnum: '\\p{L}\\p{Nl}\\p{Nd}',
  alpha: '\\p{L}\\p{Nl}',
  ascii: '\\0-\\x7f',
  blank: '\\p{Zs}\\t',
  cntrl: '\\p{Cc}',
  digit: '\\p{Nd}',
  graph: '\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}',
  lower: '\\p{Ll}',
  print: '\\P{C}',
  punct: '\\p{P}',
  space: '\\p{Z}\\t-\\r',
  upper: '\\p{Lu}',
  word: '\\p{L}\\p{Nl}\\p{Nd}\\p{Pc}',
  xdigit: 'A-Fa-f0-9',
};

/**
 * Takes apart the group that opens at `start`.
 * @param {string} text @param {number} start @param {string} marks the opening, separating and closing ones
 */
function splitGroup(text, start, [open, separator, close]) {
  const parts = [];
  for (let at = start, from = start + 1, depth = 0; at < text.length; at++) {
    if (text[at] === open) depth++;
    else if (depth === 1 && (text[at] === separator || text[at] === close)) {
      parts.push(text.slice(from, at));
      from = at + 1;
      if (text[at] === close) return { parts, end: from };
    } else if (text[at] === close) depth--;
  }
  return undefined;
}

/** @param {number} count */
function checkCount(count) {
  if (count > MAX_ALTERNATIVES) throw outOfRange('pattern', `at most ${MAX_ALTERNATIVES} alternatives`, count);
}

/** The items of `1..9`, `01..10..2` or `a..f`. @param {string} text */
function expandRange(text) {
  const range = /^(?:(-?\d+)\.\.(-?\d+)|([a-z])\.\.([a-z]))(?:\.\.-?(\d+))?$/i.exec(text);
  if (!range) return undefined;
  const [, low, high, firstLetter, lastLetter, stride] = range;
  const [first, last] = low ? [+low, +high] : [firstLetter.charCodeAt(0), lastLetter.charCodeAt(0)];
  const step = (+stride || 1) * (last < first ? -1 : 1);
  const width = low && [low, high].some((end) => /^-?0\d/.test(end)) ? Math.max(low.length, high.length) : 0;
  const length = Math.floor((last - first) / step) + 1;
  checkCount(length);
  return Array.from({ length }, (_, index) => {
    const value = first + index * step;
    if (!low) return String.fromCharCode(value);
    return value < 0 ? `-${`${-value}`.padStart(width - 1, '0')}` : `${value}`.padStart(width, '0');
  });
}

/** @param {string} pattern @returns {string[]} */
function expandBraces(pattern) {
  for (let start = -1; (start = pattern.indexOf('{', start + 1)) >= 0;) {
    const group = pattern[start - 1] === '$' ? undefined : splitGroup(pattern, start, '{,}');
    const items = group && (group.parts.length > 1 ? group.parts.flatMap(expandBraces) : expandRange(group.parts[0]));
    if (!items) continue;
    const tails = expandBraces(pattern.slice(group.end));
    checkCount(items.length * tails.length);
    return items.flatMap((item) => tails.map((tail) => pattern.slice(0, start) + item + tail));
  }
  return [pattern];
}

/** @param {string} character */
const literal = (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** @param {string} members what stands between the brackets */
const classMembers = (members) =>
  members.replace(/\[:(\w+):\]|(.)-(.)|./gsu, (whole, name, low, high) => {
    if (name) return Object.hasOwn(NAMED_CLASSES, name) ? NAMED_CLASSES[name] : '';
    if (!low) return literal(whole);
    return low.codePointAt(0) > high.codePointAt(0) ? '' : `${literal(low)}-${literal(high)}`;
  });

/** Keeps a wildcard from matching the dot that starts a hidden name. */
const NOT_HIDDEN = '(?!^\\.)';
const TOKEN = /[?*+@!](?=\()|\*+(?!\()|\[(?=([!^]?))\1((?:\[:\w+:\]|.)(?:\[:\w+:\]|[^\]])*)\]|./suy;

/**
 * The source of a regular expression for part of a name.
 * @param {string} text
 * @param {string} after the source that will follow, which a negation must see
 * @returns {string}
 */
function translate(text, after) {
  /** @type {((following: string) => string)[]} */
  const pieces = [];
  for (let at = 0; at < text.length;) {
    TOKEN.lastIndex = at;
    const [token, negation, members] = /** @type {RegExpExecArray} */ (TOKEN.exec(text));
    const group = text[at + 1] === '(' && '?*+@!'.includes(token) ? splitGroup(text, at + 1, '(|)') : undefined;
    at = group?.end ?? at + token.length;
    pieces.push((following) => {
      if (group) {
        const options = group.parts.map((part) => translate(part, following)).join('|');
        if (token === '!') return `(?!(?:${options})${following})${NOT_HIDDEN}.*`;
        return `(?:${options})${token === '@' ? '' : token}`;
      }
      if (token[0] === '*') return `${NOT_HIDDEN}.*`;
      if (token === '?') return `${NOT_HIDDEN}.`;
      if (members === undefined) return literal(token);
      return token === '[.]' ? '\\.' : `${NOT_HIDDEN}[${negation && '^'}${classMembers(members)}]`;
    });
  }
  let source = '';
  for (const piece of pieces.reverse()) {
    source = piece(source + after) + source;
    if (source.length > MAX_PATTERN_LENGTH * 32) throw outOfRange('pattern', 'less complex', text);
  }
  return source;
}

/** @param {string} text @returns {Segment} */
function toSegment(text) {
  if (text === '**') return ANY_DEPTH;
  if (!/[*?[(]/.test(text)) return text;
  return new RegExp(`^(?!\\.{0,2}$)${translate(text, '$')}$`, 'su');
}

/** A slash at either end leaves an empty name there. `.` goes, and `..` with the name before it. @param {string} path */
function splitPath(path) {
  /** @type {string[]} */
  const names = [];
  for (const name of path.split(/\/+/)) {
    const last = names.at(-1);
    if (name === '..' && last && !['.', '..', '**'].includes(last)) names.pop();
    else if (name === '.' ? last === undefined : name !== '**' || last !== '**') names.push(name);
  }
  return names;
}

/**
 * One list of segments for each alternative. As in Node, a backslash is a separator, and `[*]` is the way to escape.
 * @param {string} pattern
 */
function compileGlob(pattern) {
  if (pattern.length > MAX_PATTERN_LENGTH) {
    throw outOfRange('pattern.length', `<= ${MAX_PATTERN_LENGTH}`, pattern.length);
  }
  const alternatives = expandBraces(pattern.replaceAll('\\', '/'));
  return alternatives.map((text) => splitPath(text).map(toSegment));
}

/** @param {Segment[]} segments @param {string[]} names */
function matchesNames(segments, names) {
  /** How many names the segments so far can have used. */
  let reached = new Set([0]);
  for (const [index, segment] of segments.entries()) {
    const next = new Set();
    for (const at of reached) {
      if (segment === ANY_DEPTH) {
        // At the end it stands for something inside the folder.
        if (index < segments.length - 1) next.add(at);
        for (let end = at; end < names.length && names[end][0] !== '.'; end++) next.add(end + 1);
      } else if (at < names.length && (segment instanceof RegExp ? segment.test(names[at]) : segment === names[at])) {
        next.add(at + 1);
      }
    }
    reached = next;
  }
  return reached.has(names.length) || (names.at(-1) === '' && names.length > 1 && reached.has(names.length - 1));
}

/** @param {string} pattern @returns {(path: string) => boolean} */
function globMatcher(pattern) {
  const alternatives = compileGlob(pattern);
  return (path) => {
    const names = splitPath(path);
    return alternatives.some((segments) => matchesNames(segments, names));
  };
}

/** A loop usually tests many paths against one pattern. */
let latest = { pattern: '', matches: globMatcher('') };

/** @param {string} path @param {string} pattern */
function matchesGlob(path, pattern) {
  if (latest.pattern !== pattern) latest = { pattern, matches: globMatcher(pattern) };
  return latest.matches(path);
}

module.exports = { ANY_DEPTH, compileGlob, globMatcher, matchesGlob };
