// Gives a class the outward form of a Web IDL interface, and tells structured clone what to do with it.

const { defineProperty, getPrototypeOf, ownKeys } = Reflect;

/**
 * How structured clone treats an interface's instances. Without a rule it throws DataCloneError.
 * @typedef {object} CloneRule
 * @property {string} module the built-in whose export of the interface's name the receiver loads
 * @property {(object: any) => unknown} [serialize] returns state that can itself be cloned
 * @property {(state: any) => object} [deserialize]
 * @property {(object: any) => boolean} [canTransfer] asked before anything is detached
 * @property {(object: any) => import('web/message-port').MessagePort[]} [transfer] detaches it, behind new ports
 * @property {(ports: import('web/message-port').MessagePort[]) => object} [receive]
 */

/** @param {object} target @param {(key: string) => void} action */
function forEachName(target, action) {
  const keys = ownKeys(target);
  for (let i = 0; i < keys.length; i++) if (typeof keys[i] === 'string') action(/** @type {string} */ (keys[i]));
}

const ENUMERABLE = /** @type {PropertyDescriptor} */ ({ __proto__: null, enumerable: true });

/**
 * Members become enumerable, so keep internals in #private fields, reached from a static block.
 * @param {Function} Class
 * @param {{ constants?: Record<string, number>, clone?: CloneRule }} [options]
 */
function defineInterface(Class, { constants = {}, clone } = {}) {
  const { name, prototype } = Class;
  forEachName(prototype, (key) => key === 'constructor' || defineProperty(prototype, key, ENUMERABLE));
  forEachName(
    Class,
    (key) => key === 'length' || key === 'name' || key === 'prototype' || defineProperty(Class, key, ENUMERABLE),
  );
  forEachName(constants, (key) => {
    defineProperty(Class, key, { value: constants[key], enumerable: true });
    defineProperty(prototype, key, { value: constants[key], enumerable: true });
  });
  defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
  brand(Class, clone);
}

/** For a class that is no Web IDL interface, but is cloned or transferred. @param {Function} Class @param {CloneRule} [clone] */
function brand({ name, prototype }, clone) {
  prototype[engine.platformBrand] = { __proto__: null, name, ...clone };
}

/** @param {number} given @param {number} needed @param {string} where such as "Blob.slice" */
function requireArguments(given, needed, where) {
  if (given < needed)
    throw new TypeError(`${where} needs ${needed} argument${needed > 1 ? 's' : ''}, but got ${given}`);
}

/** The first argument with which the runtime calls a constructor that scripts may not. */
const INTERNAL = Symbol('internal');

/** @param {unknown} key */
function checkInternal(key) {
  if (key !== INTERNAL) throw Object.assign(new TypeError('Illegal constructor'), { code: 'ERR_ILLEGAL_CONSTRUCTOR' });
}

/** The name and clone rule of the closest interface that `object` has. @param {object} object @returns {(CloneRule & { name: string }) | undefined} */
function interfaceOf(object) {
  for (let /** @type {any} */ holder = object; holder !== null; holder = getPrototypeOf(holder)) {
    const brand = holder[engine.platformBrand];
    if (brand !== undefined) return brand;
  }
  return undefined;
}

/** The mark does not pass to the object's heirs. @param {any} object */
function markUncloneable(object) {
  object[engine.uncloneableMark] = true;
}

/** @param {any} object */
const isMarkedUncloneable = (object) => object[engine.uncloneableMark] === true;

module.exports = {
  defineInterface,
  brand,
  markUncloneable,
  isMarkedUncloneable,
  interfaceOf,
  requireArguments,
  checkInternal,
  INTERNAL,
};
