// Asking the system's resolver, which also knows /etc/hosts.

const { checkCallback, nextTick } = require('core/loop');
const { checkType, invalidType, invalidValue, checkOneOf } = require('base/errors');
const { dnsError, toAscii } = require('node/internal/dns/shared');
const { checkPort, isIP } = require('node/internal/net/errors');

const native = binding('sockets');

const HINTS = { ADDRCONFIG: 32, ALL: 16, V4MAPPED: 8 };
const ORDERS = ['verbatim', 'ipv4first', 'ipv6first'];

/** By libc's status: Node's code and errno. @type {Record<number, [string, number]>} */
const FAILURES = {
  [-1]: ['EAI_BADFLAGS', -3002],
  [-2]: ['ENOTFOUND', -3008],
  [-3]: ['EAI_AGAIN', -3001],
  [-4]: ['EAI_FAIL', -3004],
  [-5]: ['ENOTFOUND', -3007],
  [-6]: ['EAI_FAMILY', -3005],
  [-9]: ['EAI_ADDRFAMILY', -3000],
  [-10]: ['EAI_MEMORY', -3006],
};

/** @param {number} status @param {string} syscall @param {string} hostname */
function failure(status, syscall, hostname) {
  const [code, errno] = FAILURES[status] ?? FAILURES[-4];
  return dnsError(code, syscall, hostname, errno);
}

let defaultOrder = 'verbatim';

const getDefaultResultOrder = () => defaultOrder;

/** @param {string} order */
function setDefaultResultOrder(order) {
  checkOneOf(order, 'dnsOrder', ORDERS);
  defaultOrder = order;
}

/** @param {any} given */
function toOptions(given) {
  if (given != null && typeof given !== 'object' && typeof given !== 'number') {
    throw invalidType('options', 'of type integer or an object', given);
  }
  const { hints, family, all, verbatim, order } =
    typeof given === 'number' ? /** @type {any} */ ({ family: given }) : (given ?? {});
  if (hints != null) checkType(hints, 'number', 'options.hints');
  if (hints & ~(HINTS.ADDRCONFIG | HINTS.ALL | HINTS.V4MAPPED)) throw invalidValue('hints', hints);
  const version = family === 'IPv4' ? 4 : family === 'IPv6' ? 6 : (family ?? 0);
  checkOneOf(version, typeof given === 'number' ? 'family' : 'options.family', [0, 4, 6]);
  if (all != null) checkType(all, 'boolean', 'options.all');
  if (verbatim != null) checkType(verbatim, 'boolean', 'options.verbatim');
  if (order != null) checkOneOf(order, 'options.order', ORDERS);
  const byVerbatim = verbatim == null ? defaultOrder : verbatim ? 'verbatim' : 'ipv4first';
  return { hints: hints | 0, version, all, order: order ?? byVerbatim };
}

/** @param {string} hostname @param {any} given @param {any} [callback] */
function lookup(hostname, given, callback) {
  if (hostname) checkType(hostname, 'string', 'hostname');
  if (hostname && hostname.includes('\0'))
    throw invalidValue('hostname', hostname, 'must be a string without null bytes');
  if (typeof given === 'function') [given, callback] = [undefined, given];
  checkCallback(callback);
  const { hints, version, all, order } = toOptions(given);
  /** @param {{ address: string | null, family: number }[]} found */
  const answer = (found) => (all ? callback(null, found) : callback(null, found[0].address, found[0].family));

  if (!hostname) nextTick(answer, all ? [] : [{ address: null, family: version || 4 }]);
  else if (isIP(hostname)) nextTick(answer, [{ address: hostname, family: isIP(hostname) }]);
  else {
    native.lookup(toAscii(hostname), version, hints, (status, found) => {
      if (status !== 0) return callback(failure(status, 'getaddrinfo', hostname));
      const direction = order === 'verbatim' ? 0 : order === 'ipv4first' ? 1 : -1;
      answer(found.toSorted((a, b) => (a[2] - b[2]) * direction).map(([address, , family]) => ({ address, family })));
    });
  }
  return {};
}

/** @param {string} address @param {number} port @param {Function} callback */
function lookupService(address, port, callback) {
  checkType(address, 'string', 'address');
  if (!isIP(address)) throw invalidValue('address', address);
  const checkedPort = checkPort(port);
  checkCallback(callback);
  native.lookupService(address, checkedPort, (status, names) =>
    status === 0 ? callback(null, ...names) : callback(failure(status, 'getnameinfo', address)),
  );
  return {};
}

module.exports = { HINTS, system: { lookup, lookupService, getDefaultResultOrder, setDefaultResultOrder } };
