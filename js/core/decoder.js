// Builds values from the words in the window. ipc/src/clone/wire.rs describes them.
// No script's code runs here, so one set of variables serves every message.

const { counts, windowView: view, windowWords: words, UNREAD_FRAMES } = require('core/cells');
const { defineProperty, uncurry } = require('core/intrinsics');
const { native } = require('core/require');

const HEADER_WORDS = 3;
const LABEL_BITS = 3;
const TAG_MASK = 63;
const PAYLOAD_SHIFT = 6;
const [CONSTANT, DOUBLE, LATIN1, UTF16, SHAPE, OBJECT, ARRAY, NUMBERS, MAP, SET, DATE, VIEW, PART, REFERENCE, BIGINT, MORE] =
  Array.from({ length: 16 }, (_, index) => index * 2);
const REMEMBERED = 32;

const { Array: NewArray, Date: NewDate, Function: NewFunction, Map: NewMap, Set: NewSet } = globalThis;
const { prototype: objectPrototype } = Object;
const { stringify } = JSON;
const slice = uncurry(String.prototype.slice);
const addEntry = uncurry(Map.prototype.set);
const addItem = uncurry(Set.prototype.add);
const readDouble = DataView.prototype.getFloat64.bind(view);
const readBigInt = DataView.prototype.getBigInt64.bind(view);
const CONSTANTS = [false, true, null, undefined];

/** Each kind of view and its element size, in the order of ipc/src/clone/heap/classes.rs. @type {[any, number][]} */
const VIEWS = [
  [Uint8Array, 1], [Int8Array, 1], [Uint8ClampedArray, 1], [Int16Array, 2], [Uint16Array, 2], [Int32Array, 4], [Uint32Array, 4],
  [Float32Array, 4], [Float64Array, 8], [BigInt64Array, 8], [BigUint64Array, 8], [DataView, 1],
];

/** Float16Array does not exist while the snapshot is made. */
const addLateViews = () => void (VIEWS[VIEWS.length] = [Float16Array, 2]);

/** @typedef {{ keys: string[], uses: number }} Shape */
/** Generating a shape's reader pays off only after this many objects. */
const USES_BEFORE_READER = 16;
/** @type {(Shape | undefined)[]} */
const shapes = [];
/** @type {((() => object) | undefined)[]} */
const readers = [];

/** `var` spares each use a check that the variable is initialised. */
var position = 0, latin1 = '', latin1Position = 0, utf16Position = 0, label = 0;
/** @type {string | undefined} */
var utf16;
/** @type {any[] | undefined} */
var parts;
/** The values that later ones refer to. @type {any[] | undefined} */
var remembered;

/** Call whenever new frames are shown. @param {string} text */
function rewind(text) {
  position = latin1Position = utf16Position = 0;
  latin1 = text;
  utf16 = undefined;
}

function nextFrame() {
  rewind(native.continueMessage());
  position = HEADER_WORDS;
}

/** Reads the next message in the window. */
function readMessage() {
  counts[UNREAD_FRAMES]--;
  const header = words[position + 2];
  position += HEADER_WORDS;
  label = header & ((1 << LABEL_BITS) - 1);
  remembered = undefined;
  parts = header >>> LABEL_BITS === 0 ? undefined : native.takeParts(header >>> LABEL_BITS);
  const message = read();
  parts = remembered = undefined;
  return message;
}

const lastLabel = () => label;

/** Small, so that the compiler inlines it into the generated readers. @returns {any} */
function read() {
  const word = words[position++];
  return word & 1 ? word >> 1 : readTagged(word);
}

/** @param {number} word @returns {any} */
function readTagged(word) {
  const payload = word >>> PAYLOAD_SHIFT;
  switch (word & TAG_MASK) {
    case LATIN1:
      return slice(latin1, latin1Position, (latin1Position += payload));
    case SHAPE: {
      const reader = payload < readers.length ? readers[payload] : undefined;
      return reader === undefined ? readNewShape(payload) : reader();
    }
    case DOUBLE:
      return readDouble((position += 2) * 4 - 8, true);
    case CONSTANT:
      return payload < CONSTANTS.length ? CONSTANTS[payload] : readOther(CONSTANT, payload, false);
    case ARRAY:
      if (payload === 1) return [read()];
      if (payload === 2) return [read(), read()];
      if (payload === 3) return [read(), read(), read()];
      return readItems(payload === 0 ? [] : new NewArray(payload), payload);
    default:
      return readOther(word & TAG_MASK & ~REMEMBERED, payload, (word & REMEMBERED) !== 0);
  }
}

/** A value is remembered before its contents are read, since they may refer to it. @template T @param {T} value @param {boolean} isWanted */
function remember(value, isWanted) {
  if (isWanted) (remembered ??= [])[remembered.length] = value;
  return value;
}

/** @param {number} tag @param {number} payload @param {boolean} keep @returns {any} */
function readOther(tag, payload, keep) {
  switch (tag) {
    case UTF16:
      return slice((utf16 ??= native.wideText()), utf16Position, (utf16Position += payload));
    case SHAPE:
      return readFields(remember({}, keep), shapeOf(payload).keys);
    case OBJECT: {
      const object = remember({}, keep);
      while (payload-- > 0) define(object, read(), read());
      return object;
    }
    case ARRAY:
      return readItems(remember(new NewArray(payload), keep), payload);
    case NUMBERS:
      return remember(readNumbers(payload), keep);
    case MAP: {
      const map = remember(new NewMap(), keep);
      while (payload-- > 0) addEntry(map, read(), read());
      return map;
    }
    case SET: {
      const set = remember(new NewSet(), keep);
      while (payload-- > 0) addItem(set, read());
      return set;
    }
    case DATE:
      return remember(new NewDate(readDouble((position += 2) * 4 - 8, true)), keep);
    case BIGINT:
      return remember(readBigInt((position += 2) * 4 - 8, true), keep);
    case VIEW:
      return readView(VIEWS[payload], keep);
    case CONSTANT:
      return remember(parts?.[parts.length - 1][payload - CONSTANTS.length], keep);
    case PART:
      return remember(parts?.[payload], keep);
    case REFERENCE:
      return remembered?.[payload];
    case MORE:
      nextFrame();
      return read();
    default:
      throw new TypeError(`The message has the unknown tag ${tag}`);
  }
}

/** @param {unknown[]} array @param {number} length */
function readItems(array, length) {
  for (let i = 0; i < length; i++) array[i] = read();
  return array;
}

/** Integers and doubles are stored by separate code, so that each stays specialised. @param {number} length */
function readNumbers(length) {
  if (words[position] === MORE) nextFrame();
  const areDoubles = (words[position] & 2) !== 0;
  const array = areDoubles ? new NewArray(length) : new NewArray(length);
  for (let i = 0; i < length; ) {
    if (words[position] === MORE) nextFrame();
    const end = i + (words[position] >> 2);
    let at = position + 1;
    if (areDoubles) for (; i < end; i++, at += 2) array[i] = readDouble(at * 4, true);
    else for (; i < end; i++, at++) array[i] = words[at];
    position = at;
  }
  return array;
}

/** @param {[any, number]} kind @param {boolean} keep */
function readView(kind, keep) {
  const offset = words[position++];
  const length = words[position++] / kind[1];
  // Its tag came before its buffer's, so it takes its place in the list first.
  remember(undefined, keep);
  const place = (remembered?.length ?? 0) - 1;
  const value = new kind[0](read(), offset, length);
  if (keep && remembered) remembered[place] = value;
  return value;
}

/** Assigning would run an inherited setter, such as `__proto__`. @param {any} object @param {string | number} key @param {unknown} value */
function define(object, key, value) {
  if (key in objectPrototype) {
    defineProperty(object, key, /** @type {any} */ ({ __proto__: null, value, writable: true, enumerable: true, configurable: true }));
  } else {
    object[key] = value;
  }
}

/** @param {object} object @param {string[]} keys */
function readFields(object, keys) {
  for (let i = 0; i < keys.length; i++) define(object, keys[i], read());
  return object;
}

/** @param {number} number */
function shapeOf(number) {
  while (shapes.length <= number) shapes[shapes.length] = readers[readers.length] = undefined;
  return (shapes[number] ??= { keys: binding('ports').shapeKeys(number), uses: 0 });
}

/** @param {number} number */
function readNewShape(number) {
  const shape = shapeOf(number);
  if (++shape.uses === USES_BEFORE_READER) {
    let fields = '';
    for (let i = 0; i < shape.keys.length; i++) {
      // Keys enter the code only as escaped literals. Unless computed, `__proto__` would set the prototype.
      const key = stringify(shape.keys[i]);
      fields += `${shape.keys[i] === '__proto__' ? `[${key}]` : key}: read(),`;
    }
    readers[number] = new NewFunction('read', `return () => ({${fields}})`)(read);
  }
  return readFields({}, shape.keys);
}

module.exports = { addLateViews, rewind, readMessage, lastLabel };
