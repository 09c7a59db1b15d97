// What a value really is, whatever its prototype or tag claims.

const native = binding('values');

const { kinds } = native;
const NINE = 57;

/** @param {unknown} value */
const kindOf = (value) => kinds[native.kindIndex(value)];

const { toString } = Object.prototype;

/** @type {((object: object) => ValueKind | undefined) | undefined} */
let recognize;

/** For `share`, whose proxies and collections are to pass for what they stand for. @param {(object: object) => ValueKind | undefined} kindOfStandIn */
function recognizeStandIns(kindOfStandIn) {
  recognize = kindOfStandIn;
}

const mayHaveStandIns = () => recognize !== undefined;

/** @param {object} object */
const standInKindOf = (object) => recognize?.(object);

/**
 * As `kindOf`, but quick for the commonest objects. It reads `constructor` and the tag, and may see through a proxy.
 * @param {object} object
 * @returns {ValueKind}
 */
function kindOfObject(object) {
  if (Array.isArray(object)) return 'Array';
  const isPlain = object.constructor === Object && toString.call(object) === '[object Object]';
  return isPlain ? 'Object' : (standInKindOf(object) ?? kindOf(object));
}

/**
 * What a collection holds or an iterator has left, without running it. Paired items are [key, value].
 * @param {object} collection
 * @returns {{ items: any[], paired: boolean }}
 */
function entriesOf(collection) {
  const standsFor = standInKindOf(collection);
  if (standsFor) return { items: [.../** @type {Iterable<any>} */ (collection)], paired: standsFor === 'Map' };
  const [flat = [], paired] = native.previewEntries(collection);
  if (!paired) return { items: flat, paired };
  return { items: Array.from({ length: flat.length / 2 }, (_, i) => [flat[2 * i], flat[2 * i + 1]]), paired };
}

/** A built-in getter as a function of its receiver. @param {object} prototype @param {PropertyKey} key */
function getterOf(prototype, key) {
  const getter = /** @type {() => any} */ (Reflect.getOwnPropertyDescriptor(prototype, key)?.get);
  return (/** @type {unknown} */ receiver) => getter.call(receiver);
}

const typedArrayPrototype = Object.getPrototypeOf(Uint8Array.prototype);
/** @type {(value: unknown) => string | undefined} */
const typedArrayName = getterOf(typedArrayPrototype, Symbol.toStringTag);
/** @type {(value: unknown) => number} */
const typedArrayLength = getterOf(typedArrayPrototype, 'length');

/** @type {Partial<Record<ValueKind, (this: any) => unknown>>} */
const UNBOX = {
  Number: Number.prototype.valueOf,
  String: String.prototype.valueOf,
  Boolean: Boolean.prototype.valueOf,
  BigInt: BigInt.prototype.valueOf,
  Symbol: Symbol.prototype.valueOf,
};

/** The primitive in a wrapper object, or undefined. @param {unknown} value @param {ValueKind} kind */
const unbox = (value, kind) => UNBOX[kind]?.call(value);

/** Own enumerable keys, symbols included. @param {object} object @returns {(string | symbol)[]} */
function enumerableKeys(object) {
  /** @type {(string | symbol)[]} */
  const keys = Object.keys(object);
  // Asking for symbols is slow. There are none if these keys are all the names, and no index (those come first).
  const mayStartWithIndex = keys.length > 0 && /** @type {string} */ (keys[0]).charCodeAt(0) <= NINE;
  if (!mayStartWithIndex && native.namedPropertyCount(object) === keys.length) return keys;
  for (const symbol of Object.getOwnPropertySymbols(object)) {
    if (Object.prototype.propertyIsEnumerable.call(object, symbol)) keys.push(symbol);
  }
  return keys;
}

/** Own keys that are not indices. @param {object} list @param {boolean} includeHidden */
function keysBesideIndices(list, includeHidden) {
  if (standInKindOf(list)) return includeHidden ? ['length'] : [];
  if (includeHidden || !Array.isArray(list)) return native.namedKeys(list, includeHidden);
  const hasOnlyLength = native.namedPropertyCount(list) === 1;
  if (hasOnlyLength) return [];
  if (list.length <= 16) {
    // Listing a short array's keys is cheaper than the native call. Indices come first.
    const keys = enumerableKeys(list);
    if (keys.length === list.length && (!keys.length || keys[keys.length - 1] === `${keys.length - 1}`)) return [];
  }
  return native.namedKeys(list, includeHidden);
}

/**
 * The attributes of a web platform object: the enumerable getters of its tagged prototypes, but for event handlers.
 * @param {object} object
 */
function attributesOf(object) {
  /** @type {string[]} */
  const attributes = [];
  if (!(Symbol.toStringTag in object)) return attributes;
  for (let owner = Object.getPrototypeOf(object); owner; owner = Object.getPrototypeOf(owner)) {
    if (!Object.hasOwn(owner, Symbol.toStringTag)) continue;
    for (const key of Object.keys(owner)) {
      const { get, set } = Reflect.getOwnPropertyDescriptor(owner, key) ?? {};
      if (get && !(set && key.startsWith('on')) && !attributes.includes(key)) attributes.push(key);
    }
  }
  return attributes;
}

module.exports = {
  kindOf,
  kindOfObject,
  recognizeStandIns,
  mayHaveStandIns,
  standInKindOf,
  entriesOf,
  getterOf,
  typedArrayName,
  typedArrayLength,
  unbox,
  enumerableKeys,
  keysBesideIndices,
  attributesOf,
};
