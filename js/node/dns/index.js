const { HINTS, system } = require('node/internal/dns/lookup');
const { resolving, withCallback } = require('node/internal/dns/resolver');
const { ERROR_CODES } = require('node/internal/dns/shared');
const { netError } = require('node/internal/net/errors');
const promises = require('node/dns/promises');

/** @param {string} address @param {number} port @param {Function} callback */
function lookupService(address, port, callback) {
  if (arguments.length !== 3) throw netError('ERR_MISSING_ARGS', '"address", "port", and "callback" arguments');
  return system.lookupService(address, port, callback);
}

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');
Object.defineProperty(system.lookup, PROMISIFIED, { value: promises.lookup });
Object.defineProperty(lookupService, PROMISIFIED, { value: promises.lookupService });

module.exports = { ...system, lookupService, ...resolving(withCallback), ...HINTS, ...ERROR_CODES, promises };
