// Carries a thrown value to another agent. Structured clone alone would lose an error's own properties and name.

const anyContext = require('base/any-context');
const { structuredClone } = require('core/clone');

/** @type {Record<string, Function>} */
const CLASSES = { EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError, AggregateError, Error };
const DEEPEST_CAUSE = 32;

/**
 * @typedef {{ value: unknown } | { symbol: string } | { items: Packed[] } | PackedError} Packed
 * @typedef {{ base: string, className: string, properties: [key: string, value: Packed, enumerable: boolean][] }} PackedError
 */

/** What cannot be cloned arrives as the text that shows it. @param {unknown} value @returns {Packed} */
function packValue(value) {
  const symbol = typeof value === 'symbol' ? Symbol.keyFor(value) : undefined;
  if (symbol !== undefined) return { symbol };
  try {
    return { value: structuredClone(value) };
  } catch {
    return { value: require('base/inspect').inspect(value) };
  }
}

/**
 * @param {any} thrown @param {number} depth
 * @param {Map<unknown, Packed>} seen an error that is met again is packed once, and the clone keeps that identity
 * @returns {Packed}
 */
function pack(thrown, depth, seen) {
  if (!anyContext.isError(thrown) || Reflect.get(thrown, Symbol.toStringTag) === 'DOMException')
    return packValue(thrown);
  const known = seen.get(thrown);
  if (known !== undefined) return known;
  if (depth > DEEPEST_CAUSE) return packValue(`[${thrown.name}]`);
  const base = Object.keys(CLASSES).find((name) => thrown instanceof CLASSES[name]) ?? 'Error';
  /** @type {PackedError} */
  const error = { base, className: `${thrown.constructor?.name}`, properties: [] };
  seen.set(thrown, error);
  /** @param {unknown} value */
  const packInner = (value) => pack(value, depth + 1, seen);
  for (const key of new Set(['stack', 'message', 'name', ...Object.getOwnPropertyNames(thrown)])) {
    try {
      const value = Reflect.get(thrown, key);
      if (typeof value === 'function' || (key === 'name' && value === base)) continue;
      const packed = key === 'errors' && Array.isArray(value) ? { items: value.map(packInner) } : packInner(value);
      error.properties.push([key, packed, Object.prototype.propertyIsEnumerable.call(thrown, key)]);
    } catch {
      // A getter that throws has no value to carry.
    }
  }
  return error;
}

/** @param {any} thrown @param {string} key */
function textAt(thrown, key) {
  try {
    return `${thrown[key]}`;
  } catch {
    return 'The thrown value could not be read';
  }
}

/** Never throws, and the result can always be cloned. @param {unknown} thrown @returns {Packed} */
function packError(thrown) {
  try {
    return pack(thrown, 0, new Map());
  } catch {
    // The value throws when it is looked at, or the script has broken a built-in.
    /** @param {string} key @returns {PackedError['properties'][0]} */
    const property = (key) => [key, { value: textAt(thrown, key) }, false];
    return { base: 'Error', className: 'Error', properties: [property('stack'), property('message')] };
  }
}

/** @param {Packed} packed @param {Map<Packed, Error>} seen @returns {any} */
function unpackError(packed, seen = new Map()) {
  if ('value' in packed) return packed.value;
  if ('symbol' in packed) return Symbol.for(packed.symbol);
  if ('items' in packed) return packed.items.map((item) => unpackError(item, seen));
  if (seen.has(packed)) return seen.get(packed);
  const { base, className, properties } = packed;
  const Base = /** @type {ErrorConstructor} */ (CLASSES[base]);
  // A script's own class cannot cross, but its name can.
  const error = Reflect.construct(
    Error,
    [],
    className === base ? Base : { [className]: class extends Base {} }[className],
  );
  seen.set(packed, error);
  error.stack = undefined;
  for (const [key, value, enumerable] of properties) {
    Object.defineProperty(error, key, {
      value: unpackError(value, seen),
      enumerable,
      writable: true,
      configurable: true,
    });
  }
  return error;
}

module.exports = { packError, unpackError };
