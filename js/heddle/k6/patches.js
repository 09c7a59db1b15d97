// The users of a worker share JavaScript's built-in objects, but in k6 each has its own. So what a script changes in
// those, as in `String.prototype.format = ...`, is kept for each user, and put in place when that user runs.
//
// The users of a scenario run the same code, so only the first is watched for such changes: in its init code and first
// iteration. A plain assignment may run later, or in only some users, so those are also looked for in the script's text.

const { defineProperty, getOwnPropertyDescriptor, globalObject } = require('core/intrinsics');

/** @typedef {PropertyDescriptor | undefined} Descriptor */
/** @typedef {{ patches: Descriptor[] | undefined }} Owner */

/** The globals that the language itself defines. Users share them, unless their script replaces one. */
const STANDARD_GLOBALS = new Set(
  `AggregateError Array ArrayBuffer BigInt BigInt64Array BigUint64Array Boolean DataView Date Error EvalError
  Float32Array Float64Array Function Infinity Int16Array Int32Array Int8Array JSON Map Math NaN Number Object Promise
  Proxy RangeError ReferenceError Reflect RegExp Set String Symbol SyntaxError TypeError URIError Uint16Array Uint32Array
  Uint8Array Uint8ClampedArray WeakMap WeakSet decodeURI decodeURIComponent encodeURI encodeURIComponent escape eval
  isFinite isNaN parseFloat parseInt undefined unescape`.split(/\s+/),
);
/** A look at all the built-in objects takes about 0.2 ms, so a long iteration is watched only at its start. */
const MOST_LOOKS = 200;

const { deleteProperty, ownKeys } = Reflect;
const { is } = Object;

/** Each built-in object, with the properties that it had at first. @type {Map<any, Map<string | symbol, Descriptor>>} */
const originals = new Map();
/** @type {Map<string | symbol, Descriptor>} */
const originalGlobals = new Map();
/** The properties that users have changed. @type {{ object: any, key: string | symbol, original: Descriptor, present?: Descriptor }[]} */
const places = [];
/** By scenario, or for init code or the hooks. @type {Map<unknown, { first: Owner, looks: number }>} */
const watches = new Map();

/** @param {Descriptor} a @param {Descriptor} b */
const areSame = (a, b) => a === b || (a && b && is(a.value, b.value) && a.get === b.get && a.set === b.set);

/** Call this before any user runs. @param {(object: unknown) => boolean} isUserGlobal */
function rememberOriginals(isUserGlobal) {
  // Each user defines its own, so the first must not make its definition final.
  for (const holder of [Object, Reflect]) {
    const define = holder.defineProperty;
    /** @type {any} */ (holder).defineProperty = (/** @type {any} */ object, /** @type {any} */ key, given = {}) => {
      if (!originalGlobals.has(key) || !isUserGlobal(object))
        return define(object, key, isNewOnBuiltIn(object, key) ? { ...given, configurable: true } : given);
      separate(globalObject, key);
      const result = define(globalObject, key, { ...given, configurable: originalGlobals.get(key)?.configurable });
      return result === globalObject ? object : result;
    };
  }
  const defineAll = Object.defineProperties;
  Object.defineProperties = (object, all) => {
    if (!originals.has(object) && !isUserGlobal(object)) return defineAll(object, all);
    for (const key of ownKeys(all)) Object.defineProperty(object, key, all[key]);
    return object;
  };
  for (const name of STANDARD_GLOBALS) {
    const value = /** @type {any} */ (globalThis)[name];
    originalGlobals.set(name, getOwnPropertyDescriptor(globalObject, name));
    for (const object of [value, value?.prototype]) {
      if (Object(object) !== object) continue;
      originals.set(object, new Map(ownKeys(object).map((key) => [key, getOwnPropertyDescriptor(object, key)])));
    }
  }
}

/** @param {unknown} object @param {string | symbol} key */
const isNewOnBuiltIn = (object, key) => originals.get(object)?.has(key) === false;

/** From now on, each user has its own value of this property. @param {object} object @param {string | symbol} key */
function separate(object, key) {
  if (!places.some((place) => place.object === object && place.key === key))
    places.push({
      object,
      key,
      original: (object === globalObject ? originalGlobals : originals.get(object))?.get(key),
    });
}

/** A match in a comment or a string does no harm. @param {string} text of a module that is about to run */
function separateAssignedIn(text) {
  for (const [, name, prototype, key] of text.matchAll(/\b([A-Z]\w*)(\.prototype)?\.([\w$]+)\s*=(?!=)/g)) {
    const value = STANDARD_GLOBALS.has(name) ? /** @type {any} */ (globalThis)[name] : undefined;
    const object = prototype ? value?.prototype : value;
    if (originals.has(object)) separate(object, key);
  }
}

/** @param {(typeof places)[number]} place @param {Descriptor} wanted */
function put(place, wanted) {
  if (areSame(place.present, wanted)) return;
  if (wanted === undefined) deleteProperty(place.object, place.key);
  else defineProperty(place.object, place.key, wanted);
  place.present = wanted;
}

/** @param {Owner} owner which is about to run */
function enter({ patches }) {
  for (let index = 0; index < places.length; index++)
    put(places[index], patches !== undefined && index < patches.length ? patches[index] : places[index].original);
}

/** The host gets the originals back, but is not bothered by additions. @param {import('heddle/k6/user').K6User} user */
function leave({ realm, isInInit, view, scenarioRun }) {
  if (view.iteration === 0) watch(isInInit || scenarioRun, realm);
  for (let index = 0; index < places.length; index++) {
    const place = places[index];
    (realm.patches ??= [])[index] = place.present = getOwnPropertyDescriptor(place.object, place.key);
    if (place.original !== undefined) put(place, place.original);
  }
}

/** @param {unknown} phase @param {Owner} owner */
function watch(phase, owner) {
  let kept = watches.get(phase);
  if (kept === undefined) watches.set(phase, (kept = { first: owner, looks: 0 }));
  if (kept.first === owner && kept.looks++ < MOST_LOOKS) findChanges();
}

function findChanges() {
  for (const [object, properties] of originals) {
    for (const key of ownKeys(object))
      if (!areSame(getOwnPropertyDescriptor(object, key), properties.get(key))) separate(object, key);
  }
}

module.exports = { STANDARD_GLOBALS, rememberOriginals, separate, separateAssignedIn, enter, leave };
