// OpenSSL's ciphers, each looked up once.

const native = binding('openssl');

/**
 * @typedef {object} Cipher
 * @property {Resource} handle
 * @property {string} name
 * @property {number} nid
 * @property {string} mode
 * @property {boolean} isAuthenticated
 * @property {number} blockSize
 * @property {number} ivLength
 * @property {number} keyLength
 */

/** @type {Map<string | number, Cipher>} */
const found = new Map();

/** @param {string | number} nameOrNid */
function findCipher(nameOrNid) {
  const id = typeof nameOrNid === 'string' ? nameOrNid.toLowerCase() : nameOrNid;
  const facts = found.has(id) ? undefined : native.findCipher(id);
  if (facts) {
    const [handle, name, nid, mode, isAuthenticated, [blockSize, ivLength, keyLength]] = facts;
    found.set(id, { handle, name: name.toLowerCase(), nid, mode, isAuthenticated, blockSize, ivLength, keyLength });
  }
  return found.get(id);
}

module.exports = { findCipher };
