// V8's serializer refuses a proxy, and has no hook for one. So a value that may hold parts of shared data is first copied
// here, read once and in V8's order. The copy is good only for that serializer.

const { interfaceOf } = require('core/interface');
const { entriesOf, keysBesideIndices, kindOf, standInKindOf } = require('base/kinds');

const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf, hasOwn, keys, setPrototypeOf } = Object;

/** An object of the runtime's or the language's, such as a `Blob` or a `WebAssembly.Module`. @param {object} object */
function isBuiltIn(object) {
  for (
    let holder = getPrototypeOf(object);
    holder !== null && holder !== Object.prototype;
    holder = getPrototypeOf(holder)
  )
    if (getOwnPropertyDescriptor(holder, Symbol.toStringTag)?.writable === false) return true;
  const prototype = getPrototypeOf(object);
  return prototype !== null && interfaceOf(prototype) !== undefined;
}

/**
 * @param {unknown} root
 * @param {(object: object) => object | undefined} [replace] gives what to put for an object, in place of its copy
 */
function snapshotValue(root, replace) {
  /** @type {Map<object, object>} */
  const copies = new Map();

  /** @template {object} T @param {object} source @param {T} copy */
  const begin = (source, copy) => (copies.set(source, copy), copy);

  /** A getter may delete a later property. @param {any} source @param {any} copy @param {(string | symbol)[]} names */
  function fill(source, copy, names) {
    for (const name of names) if (typeof name === 'string' && hasOwn(source, name)) copy[name] = visit(source[name]);
    return copy;
  }

  /** @param {any[]} source */
  function copyArray(source) {
    if (standInKindOf(source)) {
      const copy = begin(source, /** @type {unknown[]} */ ([]));
      for (const item of source) copy.push(visit(item));
      return copy;
    }
    const copy = begin(source, setPrototypeOf([], null));
    const { length } = source;
    let dense = 0;
    for (; dense < length && hasOwn(source, dense); dense++) copy[dense] = visit(source[dense]);
    copy.length = length;
    const names =
      dense === length ? keysBesideIndices(source, false) : keys(source).filter((key) => !hasOwn(copy, key));
    return fill(source, copy, names);
  }

  /** Of an error, only the cause can hold other objects. @param {Error} source */
  function copyError(source) {
    const cause = getOwnPropertyDescriptor(source, 'cause')?.value;
    if (typeof cause !== 'object' || cause === null) return source;
    const copy = begin(source, new Error());
    const message = getOwnPropertyDescriptor(source, 'message');
    if (message !== undefined) defineProperty(copy, 'message', message);
    defineProperty(copy, 'name', { value: source.name });
    defineProperty(copy, 'stack', { value: source.stack });
    return defineProperty(copy, 'cause', { value: visit(cause) });
  }

  /** @param {any} source @returns {unknown} */
  function visit(source) {
    if (typeof source !== 'object' || source === null) return source;
    const known = copies.get(source) ?? replace?.(source);
    if (known !== undefined) return known;
    switch (standInKindOf(source) ?? kindOf(source)) {
      case 'Array':
        return copyArray(source);
      case 'Map': {
        const copy = begin(source, new Map());
        for (const { 0: key, 1: value } of entriesOf(source).items) copy.set(visit(key), visit(value));
        return copy;
      }
      case 'Set': {
        const copy = begin(source, new Set());
        for (const key of entriesOf(source).items) copy.add(visit(key));
        return copy;
      }
      case 'Error':
        return interfaceOf(source) === undefined ? copyError(source) : source;
      case 'Object':
        return isBuiltIn(source) ? source : fill(source, begin(source, { __proto__: null }), keys(source));
      default:
        return source;
    }
  }

  return visit(root);
}

module.exports = { snapshotValue };
