// util.parseArgs: splits a command line into tokens, then checks and collects them.

const { nodeError, invalidType, invalidValue, checkType } = require('base/errors');

/** @typedef {{ type: 'string' | 'boolean', short?: string, multiple?: boolean, default?: unknown }} Option */
/**
 * @typedef {{
 *   kind: 'option', name: string, rawName: string, index: number, value?: string, inlineValue?: boolean
 * }} OptionToken
 */
/**
 * @typedef {OptionToken | { kind: 'positional', index: number, value: string }
 *   | { kind: 'option-terminator', index: number }} Token
 */

/**
 * @typedef {object} Config
 * @property {string[]} [args]
 * @property {Record<string, Option>} [options]
 * @property {boolean} [strict]
 * @property {boolean} [allowPositionals]
 * @property {boolean} [allowNegative]
 * @property {boolean} [tokens]
 */

/** @param {string} name @param {Option} option */
function checkOption(name, option) {
  const path = `options.${name}`;
  checkType(option, 'object', path);
  const { type, short, multiple, default: fallback } = option;
  if (type !== 'string' && type !== 'boolean') throw invalidType(`${path}.type`, "('string|boolean')", type);
  if (short !== undefined) checkType(short, 'string', `${path}.short`);
  if (short !== undefined && short.length !== 1)
    throw invalidValue(`${path}.short`, short, 'must be a single character');
  if (multiple !== undefined) checkType(multiple, 'boolean', `${path}.multiple`);
  if (fallback === undefined) return;
  if (!multiple) checkType(fallback, type, `${path}.default`);
  else if (Array.isArray(fallback)) fallback.forEach((item, i) => checkType(item, type, `${path}.default[${i}]`));
  else throw invalidType(`${path}.default`, 'an instance of Array', fallback);
}

/** @param {string[]} words @param {Map<string, Option>} options */
function tokenize(words, options) {
  /** @type {Token[]} */
  const tokens = [];
  let next = 0;

  /** @param {string} name @param {string} rawName @param {number} index @param {string} [inline] */
  function addOption(name, rawName, index, inline) {
    const value = inline ?? (options.get(name)?.type === 'string' && next < words.length ? words[next++] : undefined);
    tokens.push({
      kind: 'option',
      name,
      rawName,
      index,
      value,
      inlineValue: value === undefined ? undefined : inline !== undefined,
    });
  }

  /**
   * `-abc` is `-a -b -c`, up to an option that takes the rest as its value.
   * @param {string} word
   * @param {number} index
   */
  function addShortOptions(word, index) {
    for (let at = 1; at < word.length; at++) {
      const name = options.keys().find((long) => options.get(long)?.short === word[at]) ?? word[at];
      const takesValue = options.get(name)?.type === 'string';
      addOption(name, `-${word[at]}`, index, (takesValue && word.slice(at + 1)) || undefined);
      if (takesValue) return;
    }
  }

  let optionsEnded = false;
  while (next < words.length) {
    const index = next++;
    const word = words[index];
    if (optionsEnded || word.length < 2 || word[0] !== '-') tokens.push({ kind: 'positional', index, value: word });
    else if (word === '--') {
      tokens.push({ kind: 'option-terminator', index });
      optionsEnded = true;
    } else if (word[1] === '-') {
      const equals = word.indexOf('=', 3);
      const rawName = equals === -1 ? word : word.slice(0, equals);
      addOption(rawName.slice(2), rawName, index, equals === -1 ? undefined : word.slice(equals + 1));
    } else addShortOptions(word, index);
  }
  return tokens;
}

/** @param {OptionToken} token @param {Option | undefined} option @param {boolean} allowsPositionals */
function checkUse({ name, rawName, value, inlineValue }, option, allowsPositionals) {
  if (!option) {
    const hint = allowsPositionals ? `. To pass it as a positional argument, put it after '--'` : '';
    throw nodeError(TypeError, 'ERR_PARSE_ARGS_UNKNOWN_OPTION', `Unknown option '${rawName}'${hint}`);
  }
  const spelling = `${option.short ? `-${option.short}, ` : ''}--${name}`;
  let problem;
  if (option.type === 'boolean') problem = value !== undefined && `'${spelling}' does not take an argument`;
  else if (value === undefined) problem = `'${spelling} <value>' argument missing`;
  else if (!inlineValue && value.length > 1 && value[0] === '-') {
    problem = `'${rawName}' argument is ambiguous. For a value that starts with a dash, write '--${name}=${value}'`;
  }
  if (problem) throw nodeError(TypeError, 'ERR_PARSE_ARGS_INVALID_OPTION_VALUE', `Option ${problem}`);
}

/** The end of process.argv, which scripts may have changed. @returns {string[]} */
function ownArguments() {
  const argv = Reflect.get(require('node/process'), 'argv');
  // Evaluated code has no script path before its arguments.
  return argv.slice(argv[1] === require('core/agent').agent.argv[0] ? 1 : 2);
}

/** @param {Config} [config] */
function parseArgs(config = {}) {
  const { args = ownArguments(), options: declared = {}, strict = true } = config;
  const { allowPositionals = !strict, allowNegative = false, tokens: wantsTokens = false } = config;
  if (!Array.isArray(args)) throw invalidType('args', 'an instance of Array', args);
  checkType(declared, 'object', 'options');
  for (const [name, flag] of Object.entries({ strict, allowPositionals, allowNegative, tokens: wantsTokens })) {
    checkType(flag, 'boolean', name);
  }
  const options = new Map(Object.entries(declared));
  options.forEach((option, name) => checkOption(name, option));

  const tokens = tokenize(args, options);
  const values = Object.create(null);
  const positionals = [];
  for (const token of tokens) {
    if (token.kind === 'positional') {
      const message = `Unexpected argument '${token.value}'. This command does not take positional arguments`;
      if (!allowPositionals) throw nodeError(TypeError, 'ERR_PARSE_ARGS_UNEXPECTED_POSITIONAL', message);
      positionals.push(token.value);
    } else if (token.kind === 'option') {
      const isNegated =
        allowNegative &&
        token.name.startsWith('no-') &&
        token.value === undefined &&
        (!strict || options.get(token.name.slice(3))?.type === 'boolean');
      if (isNegated) token.name = token.name.slice(3);
      const option = options.get(token.name);
      if (strict) checkUse(token, option, allowPositionals);
      if (token.name === '__proto__') continue;
      const value = token.value ?? !isNegated;
      if (option?.multiple) (values[token.name] ??= []).push(value);
      else values[token.name] = value;
    }
  }
  for (const [name, option] of options) if (option.default !== undefined) values[name] ??= option.default;
  return wantsTokens ? { values, positionals, tokens } : { values, positionals };
}

module.exports = { parseArgs };
