// How shared data lies in memory: 32-bit words.
//
// A slot is one word: a tag in its low three bits, and above them a small integer, a constant or the index of a word.
//   double  two words
//   string  its length, then its characters
//   array   its length, then a slot for each element
//   object  the index of its shape, then a slot for each value
//   shape   the number of keys, a slot for each and, if they are many, a hash table of their positions plus one
// Word 0 is the seed of the hash.

const [INTEGER, CONSTANT, DOUBLE, LATIN1, UTF16, ARRAY, OBJECT] = [0, 1, 2, 3, 4, 5, 6];
const TAG_BITS = 3;
const TAG_MASK = 7;
const MOST_WORDS = 2 ** (32 - TAG_BITS);
const CONSTANTS = [undefined, null, false, true];

/** A shape with more keys than this is searched in place, and not decoded for each reader. */
const FEW_KEYS = 64;

/** @param {number} keys */
const tableSize = (keys) => (keys > FEW_KEYS ? 2 ** (33 - Math.clz32(keys)) : 0);

/** @param {string} key @param {number} seed */
function hash(key, seed) {
  let bits = seed;
  for (let i = 0; i < key.length; i++) {
    bits = Math.imul(bits ^ key.charCodeAt(i), 0x9e3779b1);
    bits ^= bits >>> 15;
  }
  return bits;
}

module.exports = {
  INTEGER,
  CONSTANT,
  DOUBLE,
  LATIN1,
  UTF16,
  ARRAY,
  OBJECT,
  TAG_BITS,
  TAG_MASK,
  MOST_WORDS,
  CONSTANTS,
  FEW_KEYS,
  tableSize,
  hash,
};
