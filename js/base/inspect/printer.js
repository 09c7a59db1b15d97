// Walks a value and prints it. `shapes` knows each kind of object, and `layout` breaks the lines.

const { kindOfObject, standInKindOf } = require('base/kinds');
const { isIdentifier, quote, symbolText, numberText, remainder } = require('base/inspect/primitives');
const { shapeOf, Identity } = require('base/inspect/shapes');
const { arrange } = require('base/inspect/layout');

const native = binding('values');

/**
 * @typedef {object} Options
 * @property {boolean} showHidden
 * @property {number | null} depth
 * @property {boolean} colors
 * @property {boolean} customInspect
 * @property {boolean} showProxy
 * @property {number | null} maxArrayLength
 * @property {number | null} maxStringLength
 * @property {number} breakLength
 * @property {boolean | number} compact
 * @property {boolean | ((a: string, b: string) => number)} sorted
 * @property {boolean | 'get' | 'set'} getters
 * @property {boolean} numericSeparator
 * @property {(text: string, style: string) => string} [stylize]
 */

const CUSTOM = Symbol.for('nodejs.util.inspect.custom');
/** Past this many characters objects print by name only: shared parts can make the full text exponentially long. */
const MAX_OUTPUT = 2 ** 27;

/** The colour of each kind of token. Scripts may change it. @type {Record<string, string>} */
const styles = Object.assign(Object.create(null), {
  special: 'cyan',
  number: 'yellow',
  bigint: 'yellow',
  boolean: 'yellow',
  undefined: 'grey',
  null: 'bold',
  string: 'green',
  symbol: 'green',
  date: 'magenta',
  regexp: 'red',
  module: 'underline',
});

/** @param {string} text @param {string} style */
function withColor(text, style) {
  const { colors } = require('base/terminal');
  const codes = colors[styles[style]];
  return codes ? `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m` : text;
}

/** @type {(text: string, style: string) => string} */
const withoutColor = (text) => text;

class Printer {
  indent = 0;
  /** @type {object[]} */
  #ancestors = [];
  /** @type {Map<object, number> | undefined} The number of each object that contains itself. */
  #references;
  #lastOpenedLevel = 0;
  #printedLength = 0;
  #inspect;

  /** @param {Options} options @param {Function} inspect what custom inspection functions are given */
  constructor(options, inspect) {
    this.options = options;
    this.maxDepth = options.depth ?? Infinity;
    this.maxItems = Math.max(options.maxArrayLength ?? Infinity, 0);
    this.style = options.colors ? withColor : (options.stylize ?? withoutColor);
    this.#inspect = inspect;
  }

  /** @param {any} value @param {number} level @returns {string} */
  print(value, level) {
    switch (typeof value) {
      case 'string':
        return this.#string(value);
      case 'number':
      case 'bigint':
        return this.style(numberText(value, this.options.numericSeparator), typeof value);
      case 'symbol':
        return this.style(String(value), 'symbol');
      case 'boolean':
      case 'undefined':
        return this.style(`${value}`, typeof value);
      default:
        return value === null ? this.style('null', 'null') : this.#object(value, level);
    }
  }

  /** Prints a part of the object at `level`. @param {unknown} value @param {number} level */
  nested(value, level, indent = 2) {
    this.indent += indent;
    const text = this.print(value, level + 1);
    this.indent -= indent;
    return text;
  }

  /** Starts each later line at the current indentation. @param {string} text */
  indented(text) {
    return this.indent ? text.replaceAll('\n', `\n${' '.repeat(this.indent)}`) : text;
  }

  /** @param {string} whole */
  #string(whole) {
    const { maxStringLength, compact, breakLength } = this.options;
    const text = whole.length > (maxStringLength ?? Infinity) ? whole.slice(0, maxStringLength ?? 0) : whole;
    const rest = text === whole ? '' : remainder(whole.length - text.length, 'character');
    if (compact === true || text.length <= 16 || text.length <= breakLength - this.indent - 4) {
      return this.style(quote(text), 'string') + rest;
    }
    const lines = text.split(/(?<=\n)/).map((line) => this.style(quote(line), 'string'));
    return lines.join(` +\n${' '.repeat(this.indent + 2)}`) + rest;
  }

  /** @param {object} outer @param {number} level @returns {string} */
  #object(outer, level) {
    let object = outer;
    let proxies = 0;
    // A proxy is shown by its target, so that no trap runs.
    for (; native.isProxy(object) && !standInKindOf(object); proxies++) {
      const [target, handler] = native.proxyParts(object);
      if (target === null) return this.style('<Revoked Proxy>', 'special');
      if (this.options.showProxy) return this.#proxy(target, handler, level);
      object = target;
    }
    const custom = this.options.customInspect ? this.#custom(object, outer, level) : undefined;
    if (custom !== undefined) return custom;
    const text = this.#ancestors.includes(object) ? this.#circular(object) : this.#contents(object, level);
    return proxies
      ? this.style('Proxy(', 'special').repeat(proxies) + text + this.style(')', 'special').repeat(proxies)
      : text;
  }

  /** @param {object} target @param {object} handler @param {number} level */
  #proxy(target, handler, level) {
    if (level > this.maxDepth) return this.style('Proxy [Array]', 'special');
    const entries = [this.nested(target, level), this.nested(handler, level)];
    return arrange(this, { open: 'Proxy [', close: ']', keys: [] }, entries, this.#lastOpenedLevel - level - 1);
  }

  /** @param {any} object @param {object} receiver @param {number} level */
  #custom(object, receiver, level) {
    const method = object[CUSTOM];
    if (typeof method !== 'function' || method === this.#inspect) return undefined;
    if (Object.hasOwn(object, 'constructor') && object.constructor?.prototype === object) return undefined;
    const depth = this.options.depth === null ? null : this.maxDepth - level;
    const result = method.call(receiver, depth, { ...this.options, depth, stylize: this.style }, this.#inspect);
    if (result === receiver) return undefined;
    return typeof result === 'string' ? this.indented(result) : this.print(result, level);
  }

  /** @param {object} object */
  #circular(object) {
    const references = (this.#references ??= new Map());
    if (!references.has(object)) references.set(object, references.size + 1);
    return this.style(`[Circular *${references.get(object)}]`, 'special');
  }

  /** @param {object} object @param {number} level */
  #contents(object, level) {
    const identity = new Identity(object, this.options.showHidden);
    const shape = shapeOf(this, object, identity, kindOfObject(object));
    if (this.options.showHidden && level <= this.maxDepth) {
      shape.inherited = require('base/inspect/inherited').inheritedProperties(object);
      shape.keys = [...shape.keys, ...shape.inherited.keys()];
    }
    if (!shape.items && !shape.keys.length) return shape.base ?? shape.open + shape.close;
    if (level > this.maxDepth || this.#printedLength > MAX_OUTPUT)
      return this.style(identity.summary(object), 'special');

    const lengthBefore = this.#printedLength;
    this.#ancestors.push(object);
    this.#lastOpenedLevel = level;
    const entries = this.#entries(object, shape, level);
    this.#ancestors.pop();

    const reference = this.#references?.get(object);
    if (reference) {
      const mark = this.style(`<ref *${reference}>`, 'special');
      if (this.options.compact === true) shape.open = `${mark} ${shape.open}`;
      else shape.base = shape.base ? `${mark} ${shape.base}` : mark;
    }
    const text = entries.length
      ? arrange(this, shape, entries, this.#lastOpenedLevel - level)
      : shape.open + shape.close;
    this.#printedLength = lengthBefore + text.length;
    return text;
  }

  /** @param {object} object @param {import('base/inspect/shapes').Shape} shape @param {number} level */
  #entries(object, shape, level) {
    const { indent } = this;
    const depth = this.#ancestors.length;
    try {
      const items = shape.items?.(level);
      const properties = shape.keys.map((key) => this.#property(object, key, level, shape));
      const { sorted } = this.options;
      const compare = typeof sorted === 'function' ? sorted : undefined;
      if (!items) return sorted ? properties.toSorted(compare) : properties;
      if (!sorted) return properties.length ? items.concat(properties) : items;
      return shape.list ? items.concat(properties.toSorted(compare)) : items.concat(properties).toSorted(compare);
    } catch (error) {
      if (!(error instanceof RangeError && error.message.includes('call stack'))) throw error;
      this.indent = indent;
      this.#ancestors.length = depth;
      return ['... nested too deeply to show'];
    }
  }

  /** @param {string | symbol} key */
  keyText(key, enumerable = true) {
    if (typeof key === 'symbol') {
      const text = this.style(symbolText(key), 'symbol');
      return enumerable ? text : `[${text}]`;
    }
    if (key === '__proto__') return "['__proto__']";
    const text = isIdentifier(key) ? this.style(key, 'name') : this.style(quote(key), 'string');
    return enumerable ? text : `[${text}]`;
  }

  /** @param {object} object @param {string | symbol} key @param {number} level @param {import('base/inspect/shapes').Shape} shape */
  #property(object, key, level, { list, inherited }) {
    const property = inherited?.get(key) ?? describeProperty(object, key);
    const name = this.keyText(key, property.enumerable);
    if (list || this.options.compact !== true || !('value' in property)) {
      return `${name}: ${this.propertyValue(object, property, level)}`;
    }
    const text = this.nested(property.value, level, 3);
    const isLong = require('base/terminal').displayWidth(text) > this.options.breakLength;
    return `${name}:${isLong ? `\n${' '.repeat(this.indent + 3)}` : ' '}${text}`;
  }

  /** @param {object} object @param {PropertyDescriptor} property @param {number} level */
  propertyValue(object, { value, get, set }, level) {
    if (!get) return set ? this.style('[Setter]', 'special') : this.nested(value, level);
    const label = set ? 'Getter/Setter' : 'Getter';
    const { getters } = this.options;
    if (getters !== true && getters !== (set ? 'set' : 'get')) return this.style(`[${label}]`, 'special');
    let text;
    try {
      const result = get.call(object);
      text = this.nested(result, level);
      if (Object(result) === result) return `${this.style(`[${label}]`, 'special')} ${text}`;
    } catch (error) {
      text = `<Inspection threw (${this.nested(error, level)})>`;
    }
    return `${this.style(`[${label}:`, 'special')} ${text}${this.style(']', 'special')}`;
  }
}

/** @param {object} object @param {string | symbol} key @returns {PropertyDescriptor} */
function describeProperty(object, key) {
  return Reflect.getOwnPropertyDescriptor(object, key) ?? { value: Reflect.get(object, key), enumerable: false };
}

module.exports = { Printer, styles, CUSTOM };
