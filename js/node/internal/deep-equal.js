// Deep equality, for node:assert and util.isDeepStrictEqual.

const {
  kindOfObject,
  entriesOf,
  unbox,
  enumerableKeys,
  keysBesideIndices,
  attributesOf,
  typedArrayName,
} = require('base/kinds');

const { propertyIsEnumerable, toString } = Object.prototype;

/**
 * `loose` compares primitives with == and ignores prototypes and symbols; `classless` is strict but for prototypes;
 * `partial` is classless, and lets the first value hold more than the second.
 * @typedef {'strict' | 'loose' | 'classless' | 'partial'} Mode
 */

/** Until a value proves this deep or cyclic, pairs are not recorded, which spares most values the cost. */
const SHALLOW_DEPTH = 16;

/** @param {unknown} value */
const isComposite = (value) => typeof value === 'object' && value !== null;

/** @param {unknown} a @param {unknown} b */
// oxlint-disable-next-line eqeqeq
const looselyEqual = (a, b) => a == b || Object.is(a, b);

/** @param {any} source */
const bytesOf = (source) =>
  require('base/idl').toBytes(ArrayBuffer.isView(source) ? source : new Uint8Array(source), 'value');

/** The kind of a proxy is that of what it stands for, where scripts can tell. @param {object} object */
function comparableKind(object) {
  const kind = kindOfObject(object);
  if (kind !== 'Object' && kind !== 'Proxy') return kind;
  return object instanceof Error ? 'Error' : 'Object';
}

/** @param {object} a @param {object} b */
function haveSameClass(a, b) {
  const Class = a.constructor;
  return (
    (typeof Class === 'function' && Class === b.constructor) || Object.getPrototypeOf(a) === Object.getPrototypeOf(b)
  );
}

class Comparison {
  #mode;
  /** @type {object[]} */
  #ancestors = [];
  /** @type {Map<object, Set<object>> | undefined} Pairs found equal, or taken to be while they are compared. */
  #partners;
  /** @type {[Set<object>, object][]} The same pairs, oldest first. */
  #trail = [];

  /** @param {Mode} mode */
  constructor(mode) {
    this.#mode = mode;
  }

  /** @param {any} a @param {any} b @returns {boolean} */
  equal(a, b) {
    if (!isComposite(a) || !isComposite(b)) {
      return this.#mode === 'loose' ? !isComposite(a) && !isComposite(b) && looselyEqual(a, b) : Object.is(a, b);
    }
    if (a === b) return true;
    if (this.#partners) return this.#recorded(a, b, this.#partners);
    const ancestors = this.#ancestors;
    if (ancestors.length >= SHALLOW_DEPTH || ancestors.includes(a))
      return this.#recorded(a, b, (this.#partners = new Map()));
    ancestors.push(a);
    const result = this.#objects(a, b);
    ancestors.pop();
    return result;
  }

  /** @param {object} a @param {object} b @param {Map<object, Set<object>>} partners */
  #recorded(a, b, partners) {
    const known = partners.getOrInsertComputed(a, () => new Set());
    if (known.has(b)) return true;
    const position = this.#trail.push([known.add(b), b]) - 1;
    if (this.#objects(a, b)) return true;
    // The later pairs may have relied on this one.
    for (const [set, partner] of this.#trail.splice(position)) set.delete(partner);
    return false;
  }

  /** @param {any} a @param {any} b */
  #objects(a, b) {
    const mode = this.#mode;
    if (mode === 'strict' && !haveSameClass(a, b)) return false;
    const kind = comparableKind(a);
    if (kind !== comparableKind(b)) return false;
    const tag = a[Symbol.toStringTag];
    if (tag !== b[Symbol.toStringTag] && toString.call(a) !== toString.call(b)) return false;
    if (!this.#contents(a, b, kind, tag)) return false;
    const keysOf = kind === 'Array' || kind === 'TypedArray' ? namedKeys : enumerableKeys;
    const keys = this.#compared(keysOf(b));
    const offered = this.#compared(keysOf(a));
    if (mode !== 'partial' && offered.length !== keys.length) return false;
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i];
      if (!(offered[i] === key || propertyIsEnumerable.call(a, key)) || !this.equal(a[key], b[key])) return false;
    }
    return true;
  }

  /** @param {(string | symbol)[]} keys */
  #compared(keys) {
    return this.#mode === 'loose' ? keys.filter((key) => typeof key === 'string') : keys;
  }

  /** Compares what two objects hold beside their properties. @param {any} a @param {any} b @param {ValueKind} kind */
  #contents(a, b, kind, /** @type {unknown} */ tag) {
    switch (kind) {
      case 'Object':
        return tag === undefined || this.#platformObjects(a, b, tag);
      case 'Array':
        return this.#lists(a, b);
      case 'TypedArray':
        if (typedArrayName(a) !== typedArrayName(b)) return false;
        return this.#mode === 'loose' || this.#mode === 'partial' ? this.#lists(a, b) : sameBytes(a, b);
      case 'ArrayBuffer':
      case 'SharedArrayBuffer':
      case 'DataView':
        return this.#mode === 'partial' ? this.#lists(bytesOf(a), bytesOf(b)) : sameBytes(a, b);
      case 'Map':
      case 'Set':
        return this.#collections(asMap(a), asMap(b));
      case 'Date':
        return Object.is(Date.prototype.getTime.call(a), Date.prototype.getTime.call(b));
      case 'RegExp':
        return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
      case 'Error':
        return this.#errors(a, b);
      case 'WeakMap':
      case 'WeakSet':
      case 'Promise':
        return false;
      default:
        return Object.is(unbox(a, kind), unbox(b, kind));
    }
  }

  /** Their state is private, so that any two would otherwise be equal. @param {any} a @param {any} b */
  #platformObjects(a, b, /** @type {unknown} */ tag) {
    if (tag === 'URLSearchParams' || tag === 'Headers') return this.#lists([...a], [...b]);
    if (tag === 'SharedMap') return this.equal(new Map(a), new Map(b));
    if (tag === 'KeyObject') return require('node/internal/crypto/key-object').areEqual(a, b);
    return tag !== 'CryptoKey' && attributesOf(a).every((key) => this.equal(a[key], b[key]));
  }

  /** @param {any} a @param {any} b */
  #errors(a, b) {
    return ['message', 'name', 'cause', 'errors'].every((key) => {
      if (this.#mode === 'partial' && (b[key] === undefined || b[key] === '')) return true;
      return this.equal(a[key], b[key]) && (key !== 'cause' || key in a === key in b);
    });
  }

  /** @param {ArrayLike<unknown>} a @param {ArrayLike<unknown>} b */
  #lists(a, b) {
    if (this.#mode === 'partial') return this.#holdsInOrder(withoutHoles(a), withoutHoles(b));
    if (a.length !== b.length) return false;
    for (let i = 0; i < b.length; i++) {
      if (b[i] === undefined && !(i in b)) return this.#sparseLists(a, b);
      if (!this.equal(a[i], b[i]) || (a[i] === undefined && !(i in a))) return false;
    }
    return true;
  }

  /** @param {ArrayLike<unknown>} a @param {ArrayLike<unknown>} b */
  #holdsInOrder(a, b) {
    let found = 0;
    for (let i = 0; i < a.length && found < b.length; i++) if (this.equal(a[i], b[found])) found++;
    return found === b.length;
  }

  /** @param {any} a @param {any} b */
  #sparseLists(a, b) {
    const keys = Object.keys(b);
    return keys.length === Object.keys(a).length && keys.every((key) => key in a && this.equal(a[key], b[key]));
  }

  /** @param {Map<unknown, unknown>} a @param {Map<unknown, unknown>} b */
  #collections(a, b) {
    if (this.#mode === 'partial' ? a.size < b.size : a.size !== b.size) return false;
    // Entries under the same key pair off at once; only the rest need a search.
    const paired = new Set();
    const wanted = [];
    for (const entry of b.entries()) {
      if (a.has(entry[0]) && this.equal(a.get(entry[0]), entry[1])) paired.add(entry[0]);
      else if (this.#mode === 'loose' || isComposite(entry[0])) wanted.push(entry);
      else return false;
    }
    if (!wanted.length) return true;
    const offered = [...a.entries()].filter(([key]) => !paired.has(key)).toReversed();
    return wanted.every(([key, value]) => {
      const match = offered.findLastIndex((entry) => this.equal(entry[0], key) && this.equal(entry[1], value));
      return match !== -1 && offered.splice(match, 1);
    });
  }
}

/** The real entries of a Map or Set, whatever its class overrides. @param {object} collection */
function asMap(collection) {
  const { items, paired } = entriesOf(collection);
  return new Map(paired ? items : items.map((item) => [item, true]));
}

/** @param {ArrayLike<unknown>} list */
function withoutHoles(list) {
  if (!Array.isArray(list)) return list;
  const values = Object.values(list);
  return values.slice(0, values.length - namedKeys(list).filter((key) => typeof key === 'string').length);
}

/** @param {object} list */
const namedKeys = (list) => keysBesideIndices(list, false);

/** @param {unknown} a @param {unknown} b */
const sameBytes = (a, b) => binding('text').compare(bytesOf(a), bytesOf(b)) === 0;

/** @param {unknown} actual @param {unknown} expected @param {Mode} mode */
const isDeepEqual = (actual, expected, mode) => new Comparison(mode).equal(actual, expected);

module.exports = { isDeepEqual, looselyEqual };
