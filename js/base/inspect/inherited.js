// What `showHidden` lists of an object's prototypes.

/** As in Node, only the nearest prototypes are searched. */
const MAX_PROTOTYPES = 3;

/** Whether a prototype is that of a global class, such as `Map` or `URL`. @param {object} prototype */
function isBuiltIn(prototype) {
  const Class = Reflect.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
  if (typeof Class !== 'function') return false;
  if (Function.prototype.toString.call(Class).endsWith('{ [native code] }')) return true;
  const global = Reflect.getOwnPropertyDescriptor(globalThis, Class.name);
  return global !== undefined && !global.enumerable && Reflect.get(globalThis, Class.name) === Class;
}

/** The accessors and data that `object` has from the script's own prototypes. @param {object} object */
function inheritedProperties(object) {
  /** @type {Map<string | symbol, PropertyDescriptor>} */
  const found = new Map();
  const seen = new Set(['constructor', ...Reflect.ownKeys(object)]);
  let owner = Object.getPrototypeOf(object);
  for (let count = 0; owner && count < MAX_PROTOTYPES && !isBuiltIn(owner); count++) {
    for (const key of Reflect.ownKeys(owner)) {
      const property = Reflect.getOwnPropertyDescriptor(owner, key);
      if (property && !seen.has(key) && typeof property.value !== 'function') found.set(key, property);
      seen.add(key);
    }
    owner = Object.getPrototypeOf(owner);
  }
  return found;
}

module.exports = { inheritedProperties };
