// util.inspect and util.format.

const { Printer, styles, CUSTOM } = require('base/inspect/printer');
const { numberText } = require('base/inspect/primitives');

/** @typedef {import('base/inspect/printer').Options} Options */

/** @type {Options} */
const defaults = {
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
};

/**
 * @param {unknown} value
 * @param {Partial<Options> | boolean} [options] or `showHidden`, followed by `depth` and `colors`
 * @param {[depth?: number | null, colors?: boolean]} positional
 * @returns {string}
 */
function inspect(value, options, ...positional) {
  const chosen = { ...defaults };
  if (positional[0] !== undefined) chosen.depth = positional[0];
  if (positional[1] !== undefined) chosen.colors = positional[1];
  if (typeof options === 'boolean') chosen.showHidden = options;
  else if (options) Object.assign(chosen, options);
  return new Printer(chosen, inspect).print(value, 0);
}

inspect.custom = CUSTOM;
inspect.styles = styles;
Object.defineProperties(inspect, {
  colors: { get: () => require('base/terminal').colors, enumerable: true, configurable: true },
  defaultOptions: {
    get: () => defaults,
    set(options) {
      require('base/errors').checkType(options, 'object', 'options');
      Object.assign(defaults, options);
    },
  },
});

const BUILT_IN_CLASS = /^(?:Object|Array|Date|RegExp|Symbol|\w*Error|\w+\d+(?:Clamped)?Array)$/;

/** Whether an object's conversion to a string is a script's own work. @param {any} object */
function hasOwnText(object) {
  return [Symbol.toPrimitive, 'toString'].some((key) => {
    if (typeof object[key] !== 'function') return false;
    let owner = object;
    while (owner && !Object.hasOwn(owner, key)) owner = Object.getPrototypeOf(owner);
    const className = owner?.constructor?.name;
    return owner === object || (className !== 'TypedArray' && !BUILT_IN_CLASS.test(className));
  });
}

/** @param {unknown} value */
function toJson(value) {
  try {
    return `${JSON.stringify(value)}`;
  } catch (error) {
    if (error instanceof TypeError && error.message.startsWith('Converting circular')) return '[Circular]';
    throw error;
  }
}

/**
 * @param {(value: any) => number | bigint} convert
 * @returns {(value: unknown, options?: Partial<Options>) => string}
 */
const numeric = (convert) => (value, options) =>
  numberText(typeof value === 'symbol' ? NaN : convert(value), options?.numericSeparator ?? defaults.numericSeparator);

const asNumber = numeric((value) => (typeof value === 'bigint' ? value : Number(value)));

/** @type {Record<string, ((value: unknown, options?: Partial<Options>) => string) | undefined>} */
const SPECIFIERS = {
  s(value, options) {
    if (typeof value === 'number' || typeof value === 'bigint') return asNumber(value, options);
    if (typeof value !== 'object' || value === null || hasOwnText(value)) return String(value);
    return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
  },
  d: asNumber,
  i: numeric((value) => (typeof value === 'bigint' ? value : Number.parseInt(value))),
  f: numeric(Number.parseFloat),
  j: toJson,
  o: (value, options) => inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 }),
  O: (value, options) => inspect(value, options),
  c: () => '',
};

/** @param {Partial<Options> | undefined} options @param {unknown[]} values */
function formatValues(options, values) {
  const template = values[0];
  let text = '';
  let used = 0;
  if (typeof template === 'string') {
    if (values.length === 1) return template;
    used = 1;
    let copied = 0;
    for (let at = template.indexOf('%'); at !== -1; at = template.indexOf('%', at + 2)) {
      const letter = template[at + 1];
      const convert = used < values.length ? SPECIFIERS[letter] : undefined;
      if (!convert && letter !== '%') continue;
      text += template.slice(copied, at) + (convert ? convert(values[used++], options) : '%');
      copied = at + 2;
    }
    text += template.slice(copied);
  }
  for (; used < values.length; used++) {
    const value = values[used];
    text += (used ? ' ' : '') + (typeof value === 'string' ? value : inspect(value, options));
  }
  return text;
}

/** @param {unknown[]} values */
const format = (...values) => formatValues(undefined, values);

/** @param {Partial<Options>} options @param {unknown[]} values */
function formatWithOptions(options, ...values) {
  require('base/errors').checkType(options, 'object', 'inspectOptions');
  return formatValues(options, values);
}

module.exports = { inspect, format, formatWithOptions, formatValues };
