// The selectors of `response.json`, which have GJSON's syntax: https://github.com/tidwall/gjson/blob/master/SYNTAX.md

const { GoError } = require('heddle/k6/errors');

const SIMPLE = /^[\w-]+(?:\.[\w-]+)*$/;
const CONDITION = /^((?:[^!=<>%\\(]|\\.|\(.*\))*?)\s*(?:(==|!=|<=|>=|!%|[=<>%])\s*(.*?))?\s*$/s;

/** @param {unknown} value @returns {value is Record<string, any>} */
const isRecord = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** Where the first of these characters is, outside brackets and quotes, or the length. @param {string} path @param {string} ends */
function endOf(path, ends) {
  const nests = ends === ',' || /^[#@[{!]/.test(path);
  for (let at = 0, depth = 0, isQuoted = false; at < path.length; at++) {
    const character = path[at];
    if (character === '\\') at++;
    else if (nests && character === '"') isQuoted = !isQuoted;
    else if (isQuoted) continue;
    else if (nests && '([{'.includes(character)) depth++;
    else if (nests && ')]}'.includes(character)) depth--;
    else if (depth === 0 && ends.includes(character)) return at;
  }
  return path.length;
}

/** With `*` for any text and `?` for any character. @param {string} pattern @param {string} text */
function matches(pattern, text) {
  const tokens = pattern.match(/\\.|./gsu) ?? [];
  const characters = [...text];
  let [token, at, star, resumeAt] = [0, 0, -1, 0];
  while (at < characters.length) {
    const wanted = tokens[token];
    if (wanted === '*') [star, resumeAt] = [token++, at];
    else if (wanted === '?' || wanted?.replace(/^\\(?=.)/s, '') === characters[at]) [token, at] = [token + 1, at + 1];
    else if (star >= 0) [token, at] = [star + 1, ++resumeAt];
    else return false;
  }
  return tokens.slice(token).every((it) => it === '*');
}

/** @param {any} value @param {string} key */
function member(value, key) {
  if (Array.isArray(value)) return /^\d+$/.test(key) ? value[+key] : undefined;
  return isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** For a comparison with ~true or ~false. @param {unknown} value */
const isTrueish = (value) =>
  typeof value === 'string'
    ? /^(?:1|t|true)$/i.test(value)
    : value === true || (typeof value === 'number' && value !== 0);

/** @param {any} value @param {string} operator @param {string} given */
function compare(value, operator, given) {
  /** @type {any} */
  let other = given[0] === '"' ? (parsed(given) ?? given.slice(1, -1)) : given;
  if (given[0] === '~') {
    const isFalseish =
      value === undefined || value === null || value === false || value === 0 || /^(?:0|f|false)$/i.test(value);
    const tests = {
      '~true': isTrueish(value),
      '~false': isFalseish,
      '~null': (value ?? null) === null,
      '~*': value !== undefined,
    };
    [value, other] = [Reflect.get(tests, given), 'true'];
  }
  if (typeof value === 'number') other = Number(other) || 0;
  else if (typeof value === 'boolean') value = `${value}`;
  else if (typeof value !== 'string') return false;
  if (operator.endsWith('%')) return typeof value === 'string' && matches(other, value) === (operator === '%');
  if (operator === '!=') return value !== other;
  return value === other ? operator.includes('=') : operator[0] === (value < other ? '<' : '>');
}

/** @param {string} condition @returns {(item: unknown) => boolean} */
function testOf(condition) {
  const [, path = '', operator, given] = CONDITION.exec(condition.trim()) ?? [];
  return (item) => {
    const value = path === '' ? item : select(item, path);
    return operator === undefined ? value !== undefined : compare(value, operator, given);
  };
}

/** @param {any} value */
const same = (value) => value;

/** @type {Record<string, (value: any, argument: string) => unknown>} */
const MODIFIERS = {
  this: same,
  valid: same,
  ugly: same,
  pretty: same,
  reverse: (it) =>
    Array.isArray(it) ? it.toReversed() : isRecord(it) ? Object.fromEntries(Object.entries(it).reverse()) : it,
  keys: (it) => (isRecord(it) ? Object.keys(it) : [it].flat().map(() => null)),
  values: (it) => (isRecord(it) ? Object.values(it) : [it].flat()),
  flatten: (it, argument) => (Array.isArray(it) ? it.flat(parsed(argument)?.deep ? Infinity : 1) : it),
  join: (it) => (Array.isArray(it) ? Object.fromEntries(it.filter(isRecord).flatMap(Object.entries)) : it),
  tostr: (it) => JSON.stringify(it),
  fromstr: (it) => (typeof it === 'string' ? parsed(it) : it),
  dig: (it, path) => {
    const below = typeof it === 'object' && it !== null ? Object.values(it) : [];
    return [select(it, path)]
      .filter((found) => found !== undefined)
      .concat(below.flatMap((item) => MODIFIERS.dig(item, path)));
  },
  group: () => {
    throw new GoError('the modifier @group of a JSON selector is not supported');
  },
};

/** `[a,b]` and `{a,"name":b}`. @param {unknown} value @param {string} part */
function gather(value, part) {
  /** @type {[string, unknown][]} */
  const entries = [];
  for (let list = part.slice(1, -1); list !== '';) {
    const end = endOf(list, ',');
    const [, name, path] = /** @type {string[]} */ (/^(?:"([^"]*)":)?(.*)$/s.exec(list.slice(0, end)));
    const found = select(value, path);
    if (found !== undefined) entries.push([name ?? /(?:^|[.|])([^.|()[\]{}"#@]+)$/.exec(path)?.[1] ?? '_', found]);
    list = list.slice(end + 1);
  }
  return part[0] === '{' ? Object.fromEntries(entries) : entries.map(([, found]) => found);
}

/** The path up to a pipe applies to each item, and what follows to the list. @param {unknown[]} items @param {string} rest with its separator */
function selectEach(items, rest) {
  let pipe = 0;
  while (pipe < rest.length && rest[pipe] !== '|') pipe += 1 + endOf(rest.slice(pipe + 1), '.|');
  const path = rest.slice(1, pipe);
  const found = pipe === 0 ? items : items.map((item) => select(item, path)).filter((item) => item !== undefined);
  return pipe < rest.length ? select(found, rest.slice(pipe + 1)) : found;
}

/** @param {any} value @param {string} path @returns {unknown} */
function select(value, path) {
  if (value === undefined) return undefined;
  if (SIMPLE.test(path)) return path.includes('.') ? path.split('.').reduce(member, value) : member(value, path);
  const end = endOf(path, '.|');
  const [part, rest] = [path.slice(0, end), path.slice(end)];
  const goOn = (/** @type {unknown} */ found) => (rest === '' ? found : select(found, rest.slice(1)));
  if (part[0] === '#' && Array.isArray(value)) {
    if (part === '#') return rest[0] === '.' ? selectEach(value, rest) : goOn(value.length);
    const [, condition, isAll] = /^#[([](.*)[)\]](#?)$/s.exec(part) ?? [];
    if (condition === undefined) return undefined;
    return isAll ? selectEach(value.filter(testOf(condition)), rest) : goOn(value.find(testOf(condition)));
  }
  const [, modifier = '', argument = ''] = /^@(\w+)(?::(.*))?$/s.exec(part) ?? [];
  if (Object.hasOwn(MODIFIERS, modifier)) return goOn(MODIFIERS[modifier](value, argument));
  if (/^(?:\[.*\]|\{.*\})$/s.test(part)) return goOn(gather(value, part));
  if (part[0] === '!') return goOn(parsed(part.slice(1)));
  if (!/[*?]/.test(part) || !isRecord(value)) return goOn(member(value, part.replace(/\\(.)/gs, '$1')));
  for (const key of Object.keys(value)) {
    const found = matches(part, key) ? goOn(value[key]) : undefined;
    if (found !== undefined) return found;
  }
  return undefined;
}

module.exports = { select };
