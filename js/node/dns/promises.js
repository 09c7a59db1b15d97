const { HINTS, system } = require('node/internal/dns/lookup');
const { resolving, withPromise } = require('node/internal/dns/resolver');
const { ERROR_CODES, toPromise } = require('node/internal/dns/shared');
const { netError } = require('node/internal/net/errors');

/** @param {string} hostname @param {unknown} [options] */
const lookup = (hostname, options) =>
  toPromise(
    (done) => system.lookup(hostname, options, done),
    (address, family) => (Array.isArray(address) ? address : { address, family }),
  );

/** @param {string} address @param {number} port */
function lookupService(address, port) {
  if (arguments.length !== 2) throw netError('ERR_MISSING_ARGS', '"address" and "port" arguments');
  return toPromise(
    (done) => system.lookupService(address, port, done),
    (hostname, service) => ({ hostname, service }),
  );
}

module.exports = { ...system, lookup, lookupService, ...resolving(withPromise), ...HINTS, ...ERROR_CODES };
