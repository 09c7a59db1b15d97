// What there is to show of each kind of object.

const {
  entriesOf,
  standInKindOf,
  getterOf,
  typedArrayName,
  typedArrayLength,
  unbox,
  enumerableKeys,
  keysBesideIndices,
  attributesOf,
} = require('base/kinds');
const { remainder } = require('base/inspect/primitives');

const native = binding('values');

/** @typedef {import('base/inspect/printer').Printer} Printer */

/**
 * An object prints as `base open ...items, ...keys close`; with nothing inside, as its base alone if it has one.
 * @typedef {object} Shape
 * @property {string} [base]
 * @property {string} open
 * @property {string} close
 * @property {(string | symbol)[]} keys
 * @property {Map<string | symbol, PropertyDescriptor>} [inherited] those of the keys that a prototype has
 * @property {(level: number) => string[]} [items]
 * @property {ArrayLike<unknown>} [list] set if the items are indexed, and so may go in columns
 */

/** An object's class and tag. */
class Identity {
  /** @param {any} object @param {boolean} showHidden */
  constructor(object, showHidden) {
    /** Null if it has no prototype. */
    this.className = classNameOf(object);
    const tag = object[Symbol.toStringTag];
    const isListed =
      tag &&
      (showHidden ? Object.prototype.hasOwnProperty : Object.prototype.propertyIsEnumerable).call(
        object,
        Symbol.toStringTag,
      );
    this.tag = typeof tag === 'string' && !isListed ? tag : '';
  }

  /** Such as `Stack(3) [Tag]`. @param {string} fallback the name without a prototype */
  label(fallback, size = '') {
    const { className, tag } = this;
    const name = className === null ? `[${fallback}${size}: null prototype]` : className + size;
    if (tag.endsWith(`.${className}`)) return tag;
    return tag && !namesTag(className ?? fallback, tag) ? `${name} [${tag}]` : name;
  }

  /** What stands for the object past the depth limit. @param {object} object */
  summary(object) {
    return this.className === null ? this.label(native.constructorName(object)) : `[${this.label('')}]`;
  }
}

/** Whether a class name already says the tag, as a whole word. @param {string} className @param {string} tag */
function namesTag(className, tag) {
  const at = className.indexOf(tag);
  return at !== -1 && !/[a-z]/.test(className.charAt(at + tag.length));
}

/** @param {object} object @returns {string | null} */
function classNameOf(object) {
  const claimed = object.constructor;
  if ((claimed === Object || claimed === Array) && object instanceof claimed)
    return claimed === Array ? 'Array' : 'Object';
  const prototype = Object.getPrototypeOf(object);
  if (prototype === null) return null;
  for (let owner = prototype; owner; owner = Object.getPrototypeOf(owner)) {
    const Class = Reflect.getOwnPropertyDescriptor(owner, 'constructor')?.value;
    if (
      typeof Class === 'function' &&
      Class.name &&
      Object.prototype.isPrototypeOf.call(Class.prototype ?? {}, object)
    ) {
      return String(Class.name);
    }
  }
  return `${native.constructorName(object)} <[Object: null prototype] {}>`;
}

/** @param {Printer} printer @param {object} object */
const keysOf = (printer, object) => (printer.options.showHidden ? Reflect.ownKeys(object) : enumerableKeys(object));

/**
 * @template T
 * @param {Printer} printer @param {ArrayLike<T>} items @param {number} count @param {(item: T) => string} print
 */
function printFirst(printer, items, count, print) {
  const shown = Math.min(count, printer.maxItems);
  const texts = [];
  for (let i = 0; i < shown; i++) texts.push(print(items[i]));
  if (shown < count) texts.push(remainder(count - shown, 'item'));
  return texts;
}

/** @param {Printer} printer @param {ArrayLike<unknown>} array @param {number} level */
function printElements(printer, array, level) {
  const texts = [];
  /** @type {number[] | undefined} Made at the first hole: the indices that exist, last first. */
  let present;
  let index = 0;
  while (index < array.length && texts.length < printer.maxItems) {
    const property = Reflect.getOwnPropertyDescriptor(array, index);
    if (property) {
      texts.push(printer.propertyValue(array, property, level));
      index++;
      continue;
    }
    present ??= Object.keys(array).map(Number).filter(Number.isInteger).toReversed();
    while (present.length && present[present.length - 1] <= index) present.pop();
    const next = Math.min(present.at(-1) ?? Infinity, array.length);
    texts.push(printer.style(`<${next - index} empty item${next - index > 1 ? 's' : ''}>`, 'undefined'));
    index = next;
  }
  if (index < array.length) texts.push(remainder(array.length - index, 'item'));
  return texts;
}

/** @param {Printer} printer @param {[unknown, unknown][]} pairs @param {number} count @param {number} level */
const printPairs = (printer, pairs, count, level) =>
  printFirst(
    printer,
    pairs,
    count,
    ([key, value]) => `${printer.nested(key, level)} => ${printer.nested(value, level)}`,
  );

/** @typedef {(printer: Printer, object: any, identity: Identity, kind: ValueKind) => Shape} Describe */

/** @param {string} label @param {Shape['keys']} keys @param {Shape['items']} [items] @returns {Shape} */
const braced = (label, keys, items) => ({ open: label ? `${label} {` : '{', close: '}', keys, items });

/** @param {string} base @param {Shape['keys']} keys @returns {Shape} */
const based = (base, keys) => ({ base, open: '{', close: '}', keys });

/** @type {Describe} */
function describeArray(printer, array, identity) {
  const isPlain = identity.className === 'Array' && !identity.tag;
  const label = isPlain ? '' : `${identity.label('Array', `(${array.length})`)} `;
  const items = array.length ? (/** @type {number} */ level) => printElements(printer, array, level) : undefined;
  return {
    open: `${label}[`,
    close: ']',
    keys: keysBesideIndices(array, printer.options.showHidden),
    items,
    list: array,
  };
}

/** @param {Printer} printer @param {any} object @param {string[]} keys @param {number} level */
const printHidden = (printer, object, keys, level) =>
  keys.map((key) => `${printer.style(`[${key}]`, 'string')}: ${printer.nested(object[key], level)}`);

/** @type {Describe} */
function describeTypedArray(printer, array, identity) {
  const length = typedArrayLength(array);
  const hidden = printer.options.showHidden
    ? ['BYTES_PER_ELEMENT', 'length', 'byteLength', 'byteOffset', 'buffer']
    : [];
  /** @param {number} level */
  const items = (level) =>
    printFirst(printer, array, length, (number) => printer.print(number, level)).concat(
      printHidden(printer, array, hidden, level),
    );
  const open = `${identity.label(`${typedArrayName(array)}`, `(${length})`)} [`;
  const keys = keysBesideIndices(array, printer.options.showHidden);
  return { open, close: ']', keys, items: length || hidden.length ? items : undefined, list: array };
}

const COLLECTIONS = {
  Map: { sizeOf: getterOf(Map.prototype, 'size'), iterate: Map.prototype.entries },
  Set: { sizeOf: getterOf(Set.prototype, 'size'), iterate: Set.prototype.values },
};

/** @type {Describe} */
function describeCollection(printer, collection, identity, kind) {
  const { sizeOf, iterate } = kind === 'Map' ? COLLECTIONS.Map : COLLECTIONS.Set;
  const isStandIn = standInKindOf(collection) !== undefined;
  const size = isStandIn ? collection.size : sizeOf(collection);
  /** @param {number} level */
  function items(level) {
    const all = isStandIn ? collection[Symbol.iterator]() : iterate.call(collection);
    const first = all.take(Math.min(printer.maxItems, size)).toArray();
    if (kind === 'Map') return printPairs(printer, first, size, level);
    return printFirst(printer, first, size, (item) => printer.nested(item, level));
  }
  return braced(identity.label(kind, `(${size})`), keysOf(printer, collection), size ? items : undefined);
}

/** @type {Describe} */
function describeWeakCollection(printer, collection, identity, kind) {
  return braced(identity.label(kind), keysOf(printer, collection), (level) => {
    if (!printer.options.showHidden) return [printer.style('<items unknown>', 'special')];
    const { items, paired } = entriesOf(collection);
    if (paired) return printPairs(printer, items, items.length, level);
    return printFirst(printer, items, items.length, (item) => printer.nested(item, level));
  });
}

/** @type {Describe} */
function describeIterator(printer, iterator, _, kind) {
  const { items, paired } = entriesOf(iterator);
  const label = `[${kind.slice(0, 3)} ${paired ? 'Entries' : 'Iterator'}]`;
  return braced(label, keysOf(printer, iterator), (level) =>
    printFirst(printer, items, items.length, (item) => printer.nested(item, paired ? level - 1 : level)),
  );
}

/** @type {Describe} */
function describeFunction(printer, callable, { className, tag }) {
  const { name } = callable;
  const isClass = /^class\b(?!\s*\()/.test(Function.prototype.toString.call(callable));
  const type = /^(?:Async)?(?:Generator)?Function$/.test(tag) ? tag : 'Function';
  const notes = [className, tag === className ? '' : tag && `[${tag}]`].filter((note) => note && note !== type);
  let base;
  if (isClass) {
    const parent = Object.getPrototypeOf(callable);
    const heritage = parent ? parent.name && ` extends ${parent.name}` : ' extends [null prototype]';
    const title = (Object.hasOwn(callable, 'name') && String(name)) || '(anonymous)';
    base = `[${['class', title, ...notes].join(' ')}${heritage}]`;
  } else {
    const title = name ? `: ${String(name)}` : ' (anonymous)';
    base = [`[${type}${className === null ? ' (null prototype)' : ''}${title}]`, ...notes].join(' ');
  }
  const keys = keysOf(printer, callable);
  return based(keys.length ? base : printer.style(base, 'special'), keys);
}

/** @type {Describe} */
function describeDateOrRegExp(printer, object, identity, kind) {
  let text;
  if (kind === 'RegExp') text = RegExp.prototype.toString.call(new RegExp(object));
  else
    text = Number.isNaN(Date.prototype.getTime.call(object)) ? 'Invalid Date' : Date.prototype.toISOString.call(object);
  const label = identity.label(kind);
  if (label !== kind) text = `${label} ${text}`;
  const keys = keysOf(printer, object);
  return based(keys.length ? text : printer.style(text, kind.toLowerCase()), keys);
}

/** @type {Describe} */
function describeBoxed(printer, object, { className, tag }, kind) {
  const { style } = printer;
  printer.style = (text) => text;
  const primitive = printer.print(unbox(object, kind), 0);
  printer.style = style;
  const subclass = className === kind ? '' : ` (${className ?? 'null prototype'})`;
  const base = `[${kind}${subclass}: ${primitive}]${tag && tag !== className ? ` [${tag}]` : ''}`;
  const keys = keysBesideIndices(object, printer.options.showHidden);
  return based(keys.length ? base : style(base, kind.toLowerCase()), keys);
}

/** @type {Describe} */
function describeArrayBuffer(printer, buffer, identity, kind) {
  return braced(identity.label(kind), keysOf(printer, buffer), (level) => {
    const size = printHidden(printer, buffer, ['byteLength'], level);
    if (buffer.detached) return [printer.style('(detached)', 'special'), ...size];
    const bytes = new Uint8Array(buffer);
    const shown = Array.from(bytes.subarray(0, printer.maxItems), (byte) => byte.toString(16).padStart(2, '0'));
    if (shown.length < bytes.length) shown.push(remainder(bytes.length - shown.length, 'byte'));
    return [`${printer.style('[Uint8Contents]', 'special')}: <${shown.join(' ')}>`, ...size];
  });
}

/** @type {Describe} */
function describePromise(printer, promise, identity) {
  return braced(identity.label('Promise'), keysOf(printer, promise), (level) => {
    const [state, result] = native.promiseState(promise);
    if (state === 'pending') return [printer.style('<pending>', 'special')];
    return [
      `${state === 'rejected' ? `${printer.style('<rejected>', 'special')} ` : ''}${printer.nested(result, level)}`,
    ];
  });
}

/** @type {Describe} */
function describeNamespace(printer, namespace, identity) {
  const names = Object.getOwnPropertyNames(namespace);
  /** @param {number} level */
  const items = (level) =>
    names.map((name) => {
      const [value] = attempt(() => [namespace[name]]) ?? [UNINITIALIZED];
      const text = value === UNINITIALIZED ? printer.style('<uninitialized>', 'special') : printer.nested(value, level);
      return `${printer.keyText(name)}: ${text}`;
    });
  return braced(identity.label('Module'), [], names.length ? items : undefined);
}

const UNINITIALIZED = Symbol('uninitialized');

/** Undefined if `read` throws, as a platform getter does on a prototype. @template T @param {() => T} read */
function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The attributes of a web platform object, or the pairs of one such as Headers. @param {Printer} printer */
function platformItems(printer, /** @type {any} */ object) {
  const pairs =
    typeof object.getAll === 'function' || typeof object.getSetCookie === 'function'
      ? attempt(() => [...object.entries()])
      : undefined;
  if (pairs)
    return pairs.length ? (/** @type {number} */ level) => printPairs(printer, pairs, pairs.length, level) : undefined;
  const attributes = attributesOf(object).filter((key) => !Object.hasOwn(object, key));
  if (!attributes.length) return undefined;
  return (/** @type {number} */ level) =>
    attributes.flatMap(
      (key) =>
        attempt(() => [object[key]])?.map((value) => `${printer.keyText(key)}: ${printer.nested(value, level)}`) ?? [],
    );
}

/** @type {Describe} */
function describeError(printer, error, identity) {
  const { text, keys } = require('base/inspect/stack').describeError(printer, error, identity, keysOf(printer, error));
  return based(text, keys);
}

/** @type {Describe} */
function describeObject(printer, object, identity, kind) {
  if (identity.className === 'Object' && !identity.tag) return braced('', keysOf(printer, object));
  if (object instanceof Error && !Object.hasOwn(object, 'constructor'))
    return describeError(printer, object, identity, kind);
  const moment = identity.tag.startsWith('Temporal.') ? attempt(() => object.toJSON()) : undefined;
  if (moment) return based(`${identity.tag} ${printer.style(moment, 'date')}`, keysOf(printer, object));
  const fallback = identity.className === null ? native.constructorName(object) : 'Object';
  return braced(
    identity.label(fallback),
    keysOf(printer, object),
    identity.tag ? platformItems(printer, object) : undefined,
  );
}

/** @type {Partial<Record<ValueKind, Describe>>} */
const BY_KIND = {
  Array: describeArray,
  Arguments: (printer, list) => braced('[Arguments]', keysOf(printer, list)),
  TypedArray: describeTypedArray,
  Map: describeCollection,
  Set: describeCollection,
  WeakMap: describeWeakCollection,
  WeakSet: describeWeakCollection,
  MapIterator: describeIterator,
  SetIterator: describeIterator,
  Function: describeFunction,
  Date: describeDateOrRegExp,
  RegExp: describeDateOrRegExp,
  Error: describeError,
  Number: describeBoxed,
  String: describeBoxed,
  Boolean: describeBoxed,
  BigInt: describeBoxed,
  Symbol: describeBoxed,
  ArrayBuffer: describeArrayBuffer,
  SharedArrayBuffer: describeArrayBuffer,
  Promise: describePromise,
  Module: describeNamespace,
  External: (printer) => based(printer.style('[External]', 'special'), []),
  DataView: (printer, view, identity) =>
    braced(identity.label('DataView'), keysOf(printer, view), (level) =>
      printHidden(
        printer,
        view,
        attempt(() => view.byteLength) === undefined ? ['buffer'] : ['byteLength', 'byteOffset', 'buffer'],
        level,
      ),
    ),
  WeakRef: (printer, reference, identity) =>
    braced(identity.label('WeakRef'), keysOf(printer, reference), (level) => [
      printer.nested(WeakRef.prototype.deref.call(reference), level),
    ]),
};

/** @type {Describe} */
const shapeOf = (printer, object, identity, kind) => (BY_KIND[kind] ?? describeObject)(printer, object, identity, kind);

module.exports = { shapeOf, Identity };
