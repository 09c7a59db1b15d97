// A Buffer's methods that read and write numbers. Once one is inlined, what it closes over is constant.

const { errors, outOfBounds } = require('node/internal/buffer/view');

/** @param {Uint8Array} bytes @param {any} offset @param {number} width */
function checkRoom(bytes, offset, width) {
  if (typeof offset !== 'number' || bytes[offset] === undefined || bytes[offset + width - 1] === undefined) {
    refuseOffset(offset, bytes.length - width);
  }
}

/** @param {any} offset @param {number} last */
function refuseOffset(offset, last) {
  errors().checkType(offset, 'number', 'offset');
  if (Math.floor(offset) !== offset) throw errors().outOfRange('offset', 'an integer', offset);
  throw last < 0 ? outOfBounds() : errors().outOfRange('offset', `>= 0 and <= ${last}`, offset);
}

/** @param {number | bigint} value @param {number | bigint} min @param {number | bigint} max */
function checkRange(value, min, max) {
  if (value < min || value > max) throw errors().outOfRange('value', describeRange(min, max), value);
}

/** Limits of over 32 bits read better as powers of two. @param {number | bigint} min @param {number | bigint} max */
function describeRange(min, max) {
  if (max < 2 ** 32) return `>= ${min} and <= ${max}`;
  const suffix = typeof max === 'bigint' ? 'n' : '';
  const power = `2${suffix} ** ${Math.round(Math.log2(Number(max)))}${suffix}`;
  return `>= ${min < 0 ? `-(${power})` : `0${suffix}`} and < ${power}`;
}

/** @typedef {(this: Uint8Array, offset?: number, width?: number) => any} Reader */
/** @typedef {(this: Uint8Array, value: any, offset?: number, width?: number) => number} Writer */
/** @typedef {{ read: Reader, write: Writer }} Accessors */

/** @param {1 | 2 | 4} width @param {boolean} signed @param {boolean} little @returns {Accessors} */
function integer(width, signed, little) {
  const unusedBits = 32 - 8 * width;
  const min = signed ? -(2 ** (8 * width - 1)) : 0;
  const max = min + 2 ** (8 * width) - 1;
  // Where each byte lies, from the least significant up.
  const [first, second, third, fourth] = [0, 1, 2, 3].map((rank) => (little ? rank : width - 1 - rank));
  return {
    read(offset = 0) {
      checkRoom(this, offset, width);
      let bits = this[offset + first];
      if (width > 1) bits |= this[offset + second] << 8;
      if (width > 2) bits |= (this[offset + third] << 16) | (this[offset + fourth] << 24);
      return signed ? (bits << unusedBits) >> unusedBits : bits >>> 0;
    },
    write(value, offset = 0) {
      const number = +value;
      checkRange(number, min, max);
      checkRoom(this, offset, width);
      this[offset + first] = number;
      if (width > 1) this[offset + second] = number >>> 8;
      if (width > 2) {
        this[offset + third] = number >>> 16;
        this[offset + fourth] = number >>> 24;
      }
      return offset + width;
    },
  };
}

/** @param {any} width */
function checkWidth(width) {
  if (Number.isInteger(width) && width >= 1 && width <= 6) return /** @type {number} */ (width);
  errors().checkType(width, 'number', 'byteLength');
  throw errors().outOfRange('byteLength', Math.floor(width) === width ? '>= 1 and <= 6' : 'an integer', width);
}

/** Of one to six bytes. @param {boolean} signed @param {boolean} little @returns {Accessors} */
const variableInteger = (signed, little) => ({
  read(start, byteLength) {
    const [offset, width] = [/** @type {number} */ (start), checkWidth(byteLength)];
    checkRoom(this, offset, width);
    let value = 0;
    for (let i = 0; i < width; i++) {
      const byte = this[offset + (little ? width - 1 - i : i)];
      value = value * 256 + (signed && i === 0 ? (byte << 24) >> 24 : byte);
    }
    return value;
  },
  write(value, start, byteLength) {
    const [offset, width] = [/** @type {number} */ (start), checkWidth(byteLength)];
    const min = signed ? -(2 ** (8 * width - 1)) : 0;
    checkRange(+value, min, min + 2 ** (8 * width) - 1);
    checkRoom(this, offset, width);
    for (let i = 0, rest = Math.trunc(value); i < width; i++, rest = Math.floor(rest / 256)) {
      this[offset + (little ? i : width - 1 - i)] = rest;
    }
    return offset + width;
  },
});

// Wider numbers pass through here, a 32-bit word at a time.
const staging = new DataView(new ArrayBuffer(8));

/** @param {Uint8Array} bytes @param {number} at @param {number} place */
function loadWord(bytes, at, place) {
  staging.setInt32(place, bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24), true);
}

/** @param {Uint8Array} bytes @param {number} at @param {number} place */
function storeWord(bytes, at, place) {
  const word = staging.getInt32(place, true);
  bytes[at] = word;
  bytes[at + 1] = word >> 8;
  bytes[at + 2] = word >> 16;
  bytes[at + 3] = word >> 24;
}

/** @param {4 | 8} width @param {() => unknown} get @param {(value: any) => void} set @returns {Accessors} */
const staged = (width, get, set) => ({
  read(offset = 0) {
    checkRoom(this, offset, width);
    loadWord(this, offset, 0);
    if (width === 8) loadWord(this, offset + 4, 4);
    return get();
  },
  write(value, offset = 0) {
    set(value);
    checkRoom(this, offset, width);
    storeWord(this, offset, 0);
    if (width === 8) storeWord(this, offset + 4, 4);
    return offset + width;
  },
});

/** @param {boolean} signed @param {boolean} little */
function bigInteger(signed, little) {
  const min = signed ? -(2n ** 63n) : 0n;
  const max = min + 2n ** 64n - 1n;
  return staged(
    8,
    () => (signed ? staging.getBigInt64(0, little) : staging.getBigUint64(0, little)),
    (value) => {
      if (typeof value !== 'bigint') throw errors().invalidType('value', 'of type bigint', value);
      checkRange(value, min, max);
      staging.setBigInt64(0, value, little);
    },
  );
}

/** @type {Record<`read${string}`, Reader> & Record<`write${string}`, Writer>} */
const numberMethods = {};

/** @param {string} type @param {Accessors} accessors */
function define(type, { read, write }) {
  for (const spelling of [type, type.replace('UInt', 'Uint')]) {
    numberMethods[`read${spelling}`] = read;
    numberMethods[`write${spelling}`] = write;
  }
}

define('Int8', integer(1, true, true));
define('UInt8', integer(1, false, true));
for (const order of ['LE', 'BE']) {
  const little = order === 'LE';
  define(
    `Float${order}`,
    staged(
      4,
      () => staging.getFloat32(0, little),
      (value) => staging.setFloat32(0, value, little),
    ),
  );
  define(
    `Double${order}`,
    staged(
      8,
      () => staging.getFloat64(0, little),
      (value) => staging.setFloat64(0, value, little),
    ),
  );
  for (const type of ['Int', 'UInt']) {
    const signed = type === 'Int';
    define(`${type}${order}`, variableInteger(signed, little));
    define(`${type}16${order}`, integer(2, signed, little));
    define(`${type}32${order}`, integer(4, signed, little));
    define(`Big${type}64${order}`, bigInteger(signed, little));
  }
}

module.exports = { numberMethods };
