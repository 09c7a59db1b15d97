// Built-ins as they were before any script ran, so that one that patches them cannot corrupt the core.

const { bind, call } = Function.prototype;

/** Makes a method into a function that takes its receiver first. @type {(method: Function) => (...args: any[]) => any} */
const uncurry = bind.bind(call);

/**
 * Has its own copies of the methods.
 * @template K, V
 * @extends {Map<K, V>}
 */
class SafeMap extends Map {
  // oxlint-disable-next-line no-useless-constructor -- the default one would spread through the patchable iterator
  constructor() {
    super();
  }
}
for (const key of Reflect.ownKeys(Map.prototype)) {
  const descriptor = /** @type {PropertyDescriptor} */ (Reflect.getOwnPropertyDescriptor(Map.prototype, key));
  if (key !== 'constructor') Reflect.defineProperty(SafeMap.prototype, key, descriptor);
}

module.exports = {
  uncurry,
  SafeMap,
  assign: Object.assign,
  apply: Reflect.apply,
  defineProperty: Reflect.defineProperty,
  setPrototypeOf: Reflect.setPrototypeOf,
  getOwnPropertyDescriptor: Reflect.getOwnPropertyDescriptor,
  isPrototypeOf: uncurry(Object.prototype.isPrototypeOf),
  startsWith: uncurry(String.prototype.startsWith),
  toWellFormed: uncurry(String.prototype.toWellFormed),
  execute: uncurry(RegExp.prototype.exec),
  isArray: Array.isArray,
  callFunction: uncurry(call),
  /** @type {(promise: Promise<any>, fulfilled?: (value: any) => unknown, rejected?: (error: any) => unknown) => void} */
  then: uncurry(Promise.prototype.then),
  /** @type {any} */
  globalObject: globalThis,
};
