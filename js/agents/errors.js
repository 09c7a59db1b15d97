// Carries a thrown value to another agent. Structured clone alone would lose an error's own properties and name.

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
    return { value: require('node/internal/inspect').inspect(value) };
  }
}

/** The result can always be cloned. @param {any} thrown @param {unknown[]} outer the errors that contain it @returns {Packed} */
function packError(thrown, outer = []) {
  if (!(thrown instanceof Error) || Reflect.get(thrown, Symbol.toStringTag) === 'DOMException') return packValue(thrown);
  if (outer.includes(thrown) || outer.length > DEEPEST_CAUSE) return packValue(`[${thrown.name}]`);
  const chain = [...outer, thrown];
  /** @type {PackedError['properties']} */
  const properties = [];
  const base = Object.keys(CLASSES).find((name) => thrown instanceof CLASSES[name]) ?? 'Error';
  for (const key of new Set(['stack', 'message', 'name', ...Object.getOwnPropertyNames(thrown)])) {
    try {
      const value = Reflect.get(thrown, key);
      if (typeof value === 'function' || (key === 'name' && value === base)) continue;
      const packed = key === 'errors' && Array.isArray(value) ? { items: value.map((item) => packError(item, chain)) } : packError(value, chain);
      properties.push([key, packed, Object.prototype.propertyIsEnumerable.call(thrown, key)]);
    } catch {
      // A getter that throws has no value to carry.
    }
  }
  return { base, className: `${thrown.constructor?.name}`, properties };
}

/** @param {Packed} packed @returns {any} */
function unpackError(packed) {
  if ('value' in packed) return packed.value;
  if ('symbol' in packed) return Symbol.for(packed.symbol);
  if ('items' in packed) return packed.items.map(unpackError);
  const { base, className, properties } = packed;
  const Base = /** @type {ErrorConstructor} */ (CLASSES[base]);
  // A script's own class cannot cross, but its name can.
  const error = Reflect.construct(Error, [], className === base ? Base : { [className]: class extends Base {} }[className]);
  error.stack = undefined;
  for (const [key, value, enumerable] of properties) {
    Object.defineProperty(error, key, { value: unpackError(value), enumerable, writable: true, configurable: true });
  }
  return error;
}

module.exports = { packError, unpackError };
