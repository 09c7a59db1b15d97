// SharedMap: a map outside every heap, which all agents read and write. natives/parallel/src/shared_map/ is the other half.

const { INTERNAL, brand } = require('core/interface');

const errors = () => require('base/errors');

/** Installed for the first map, so that an agent with none pays nothing. @type {Bindings['sharedMap']} */
let native;

/** What a native returns in place of a value, since `undefined` is one. */
const NOTHING = Symbol('nothing');

/** @param {any} options */
function open(options) {
  const { checkInteger, checkType, invalidType, outOfRange } = errors();
  // Map's constructor takes entries, which would be silently lost here.
  if (options?.[Symbol.iterator] !== undefined) throw invalidType('options', 'an object of options', options);
  require('heddle/pool/options').checkKeys(options, ['maxBytes', 'ttl', 'name']);
  const { maxBytes, ttl, name } = options;
  if (maxBytes !== undefined) checkInteger(maxBytes, 'options.maxBytes', 1);
  if (name !== undefined) checkType(name, 'string', 'options.name');
  if (ttl !== undefined) {
    checkType(ttl, 'number', 'options.ttl');
    if (!(ttl > 0)) throw outOfRange('options.ttl', '> 0', ttl);
  }
  return native.open(name, maxBytes, ttl);
}

/** @param {unknown} value @param {string} name */
function checkFunction(value, name) {
  if (typeof value !== 'function') throw errors().invalidType(name, 'of type function', value);
}

/** The keys that the map has at the first step. @param {Resource} handle */
function* keysAtStart(handle) {
  const cursor = native.openCursor(handle);
  for (let keys; (keys = native.nextKeys(cursor)).length > 0;) yield* keys;
}

/** @param {Resource} handle */
function* keysOf(handle) {
  for (const key of keysAtStart(handle)) if (native.has(handle, key)) yield key;
}

/** @template Item @param {Resource} handle @param {(key: string | number, value: any) => Item} toItem */
function* itemsOf(handle, toItem) {
  for (const key of keysAtStart(handle)) {
    const value = native.peek(handle, key, NOTHING);
    if (value !== NOTHING) yield toItem(key, value);
  }
}

class SharedMap {
  /** @type {Resource} */
  #handle;
  /** What crosses a port in the map's place. @type {SharedArrayBuffer | undefined} */
  #token;

  /** @param {any} [options] */
  constructor(options = {}, /** @type {SharedArrayBuffer | undefined} */ token = undefined) {
    native ??= binding('sharedMap');
    if (options === INTERNAL && token !== undefined) this.#handle = native.redeem((this.#token = token));
    else this.#handle = open(options);
  }

  get size() {
    return native.size(this.#handle);
  }

  /** @param {string | number} key */
  get(key) {
    return native.get(this.#handle, key, undefined);
  }

  /** @param {string | number} key */
  has(key) {
    return native.has(this.#handle, key);
  }

  /** @param {string | number} key @param {unknown} value */
  set(key, value) {
    native.set(this.#handle, key, value);
    return this;
  }

  /** @param {string | number} key */
  delete(key) {
    return native.delete(this.#handle, key);
  }

  clear() {
    native.clear(this.#handle);
  }

  /** @param {string | number} key */
  add(key, amount = 1) {
    if (typeof amount !== 'number') throw errors().invalidType('amount', 'of type number', amount);
    return native.add(this.#handle, key, amount);
  }

  /** @param {string | number} key @param {(old: any) => unknown} change */
  update(key, change) {
    checkFunction(change, 'change');
    for (;;) {
      const value = native.update(this.#handle, key, change, NOTHING);
      if (value !== NOTHING) return value;
    }
  }

  /** @param {string | number} key @param {unknown} value */
  getOrInsert(key, value) {
    return this.getOrInsertComputed(key, () => value);
  }

  /** @param {string | number} key @param {(key: string | number) => unknown} compute */
  getOrInsertComputed(key, compute) {
    checkFunction(compute, 'compute');
    const handle = this.#handle;
    let found = native.get(handle, key, NOTHING);
    if (found !== NOTHING) return found;
    const value = compute(key === 0 ? 0 : key);
    while (!native.insert(handle, key, value)) {
      if ((found = native.get(handle, key, NOTHING)) !== NOTHING) return found;
    }
    return value;
  }

  keys() {
    return keysOf(this.#handle);
  }

  values() {
    return itemsOf(this.#handle, (_, value) => value);
  }

  entries() {
    return itemsOf(this.#handle, (key, value) => /** @type {const} */ ([key, value]));
  }

  /** @param {(value: any, key: string | number, map: SharedMap) => void} callback @param {unknown} [thisArg] */
  forEach(callback, thisArg = undefined) {
    checkFunction(callback, 'callback');
    for (const item of itemsOf(this.#handle, (key, value) => [value, key, this]))
      Reflect.apply(callback, thisArg, item);
  }

  /** As `{}`, it would seem to reach a file or another process. @returns {never} */
  toJSON() {
    throw new TypeError('A SharedMap cannot leave its process as JSON. Use a copy, such as Object.fromEntries(map)');
  }

  /** @param {number} depth @param {any} options @param {Function} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    if (!(#handle in this)) return this;
    if (depth < 0) return options.stylize('[SharedMap]', 'special');
    const { size } = this;
    const shown = new Map(this.entries().take(Math.max(options.maxArrayLength ?? Infinity, 0)));
    const text = inspect(shown, { ...options, depth }).replace(/^Map\(\d+\)/, `SharedMap(${size})`);
    const more = size - shown.size;
    if (more <= 0) return text;
    const rest = `... ${more} more item${more > 1 ? 's' : ''}`;
    if (shown.size === 0) return `SharedMap(${size}) { ${rest} }`;
    return text.endsWith('\n}') ? `${text.slice(0, -2)},\n  ${rest}\n}` : `${text.slice(0, -2)}, ${rest} }`;
  }

  static {
    Object.defineProperties(this.prototype, {
      [Symbol.iterator]: { value: this.prototype.entries, writable: true, configurable: true },
      [Symbol.toStringTag]: { value: 'SharedMap', configurable: true },
    });
    brand(this, {
      module: 'heddle/shared-map',
      serialize: (/** @type {SharedMap} */ map) => (map.#token ??= native.makeToken(map.#handle)),
      deserialize: (token) => new SharedMap(INTERNAL, token),
    });
  }
}

module.exports = { SharedMap };
