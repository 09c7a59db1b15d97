// Copies data into ordinary objects, and names the path of what is not data. It does not recurse.
// That serves unshare(), and share() where Rust would have to run a script: for getters, proxies and the like.

const { describe, nodeError } = require('base/errors');
const { kindOf, standInKindOf, typedArrayName } = require('base/kinds');

/** V8's limit is twice this. */
const LARGEST_MAP = 1 << 23;
const LONGEST_PATH = 40;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

/** A container whose copy is still empty. @typedef {{ source: any, copy: any, kind: string, parent: Place | undefined, key: unknown }} Place */

/** The key of a map's or set's own key, which has no name. */
class KeyAt {
  /** @param {number} position */
  constructor(position) {
    this.position = position;
  }
}

/** @param {string} kind of the container @param {any} key */
function step(kind, key) {
  if (key instanceof KeyAt) return `.keys()[${key.position}]`;
  if (kind === 'Object' && IDENTIFIER.test(key)) return `.${key}`;
  const shown = require('base/inspect').inspect(key, { depth: -1, maxStringLength: 64 });
  return kind === 'Map' ? `.get(${shown})` : `[${shown}]`;
}

/** @param {Place | undefined} parent @param {unknown} key */
function pathOf(parent, key) {
  const steps = [];
  for (; parent !== undefined && steps.length < LONGEST_PATH; { parent, key } = parent)
    steps.push(step(parent.kind, key));
  return `value${parent === undefined ? '' : '...'}${steps.toReversed().join('')}`;
}

/** @param {ArrayBufferLike} buffer @param {number} [offset] @param {number} [length] */
const copyBytes = (buffer, offset, length) => new Uint8Array(new Uint8Array(buffer, offset, length)).buffer;

class Copier {
  #caller;
  /** @type {Map<object, object>[]} */
  #copies = [new Map()];
  /** @type {Place[]} */
  #unfilled = [];

  /** @param {string} caller */
  constructor(caller) {
    this.#caller = caller;
  }

  /** @param {unknown} value */
  run(value) {
    const result = this.#value(value, undefined, undefined);
    for (let place; (place = this.#unfilled.pop());) this.#fill(place);
    return result;
  }

  /** @param {any} source @param {Place | undefined} parent @param {unknown} key @returns {any} */
  #value(source, parent, key) {
    if (typeof source === 'function' || typeof source === 'symbol') this.#refuse(source, parent, key);
    if (typeof source !== 'object' || source === null) return source;
    for (const copies of this.#copies) {
      const known = copies.get(source);
      if (known !== undefined) return known;
    }
    const copy = this.#object(source, parent, key);
    if (this.#copies[0].set(source, copy).size === LARGEST_MAP) this.#copies.unshift(new Map());
    return copy;
  }

  /** @param {any} source @param {Place | undefined} parent @param {unknown} key */
  #object(source, parent, key) {
    const kind = Array.isArray(source) ? 'Array' : (standInKindOf(source) ?? kindOf(source));
    /** @param {object} copy */
    const unfilled = (copy, as = kind) => (this.#unfilled.push({ source, copy, kind: as, parent, key }), copy);
    switch (kind) {
      case 'Array':
        // V8 never keeps this one as doubles, among which Rust cannot tell NaN from `undefined`.
        return unfilled([null].slice(1));
      case 'Map':
        return unfilled(new Map());
      case 'Set':
        return unfilled(new Set());
      case 'Date':
        return new Date(source);
      case 'ArrayBuffer':
        return source.detached ? this.#refuse(source, parent, key) : copyBytes(source);
      case 'TypedArray':
      case 'DataView': {
        const { buffer } = source;
        if (buffer.detached) this.#refuse(buffer, parent, key);
        const isWhole = source.byteLength === buffer.byteLength && kindOf(buffer) === 'ArrayBuffer';
        const bytes = isWhole
          ? this.#value(buffer, parent, key)
          : copyBytes(buffer, source.byteOffset, source.byteLength);
        return new /** @type {any} */ (globalThis)[typedArrayName(source) ?? kind](bytes);
      }
    }
    const prototype = Object.getPrototypeOf(source);
    return prototype === Object.prototype || prototype === null
      ? unfilled({}, 'Object')
      : this.#refuse(source, parent, key);
  }

  /** @param {Place} place */
  #fill(place) {
    const { source, copy, kind } = place;
    if (kind === 'Array') {
      for (let i = 0, { length } = source; i < length; i++) copy.push(this.#value(source[i], place, i));
    } else if (kind === 'Map') {
      for (const { 0: key, 1: value } of source) {
        copy.set(this.#value(key, place, new KeyAt(copy.size)), this.#value(value, place, key));
      }
    } else if (kind === 'Set') {
      for (const key of source) copy.add(this.#value(key, place, new KeyAt(copy.size)));
    } else {
      for (const key of Object.keys(source)) {
        const value = this.#value(source[key], place, key);
        if (key in copy)
          Object.defineProperty(copy, key, { value, writable: true, enumerable: true, configurable: true });
        else copy[key] = value;
      }
    }
  }

  /** @param {any} value @param {Place | undefined} parent @param {unknown} key @returns {never} */
  #refuse(value, parent, key) {
    const what = kindOf(value) === 'ArrayBuffer' ? 'a detached ArrayBuffer' : describe(value);
    const message = `${this.#caller}() takes only plain data, but at ${pathOf(parent, key)} it found ${what}`;
    throw nodeError(TypeError, 'ERR_INVALID_ARG_TYPE', message);
  }
}

/** @template T @param {T} value @param {string} caller its name, for errors @returns {T} */
const copy = (value, caller) => new Copier(caller).run(value);

module.exports = { copy };
