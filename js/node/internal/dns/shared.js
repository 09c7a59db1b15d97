// What lookups and queries have in common: their errors, their names and their two forms.

const CODES =
  'NODATA FORMERR SERVFAIL NOTFOUND NOTIMP REFUSED BADQUERY BADNAME BADFAMILY BADRESP CONNREFUSED TIMEOUT FILE NOMEM ' +
  'DESTRUCTION BADSTR BADFLAGS NONAME BADHINTS NOTINITIALIZED LOADIPHLPAPI ADDRGETNETWORKPARAMS CANCELLED';

const ERROR_CODES = { ...Object.fromEntries(CODES.split(' ').map((name) => [name, `E${name}`])), EOF: 'EOF' };

/** @param {string} code @param {string} syscall @param {string} hostname @param {number} [errno] */
function dnsError(code, syscall, hostname, errno) {
  const error = new Error(`${syscall} ${code}${hostname ? ` ${hostname}` : ''}`);
  return Object.assign(error, { errno, code, syscall }, hostname ? { hostname } : {});
}

/** @param {string} name */
const toAscii = (name) => (/[^\0-\x7f]/.test(name) && require('node/url').domainToASCII(name)) || name;

/**
 * Bad arguments are thrown by `start`, and so by this, as in Node.
 * @param {(callback: (error: unknown, ...results: any[]) => void) => unknown} start
 * @param {(...results: any[]) => unknown} [combine]
 */
function toPromise(start, combine = (result) => result) {
  const { promise, resolve, reject } = Promise.withResolvers();
  start((error, ...results) => (error ? reject(error) : resolve(combine(...results))));
  return promise;
}

module.exports = { ERROR_CODES, dnsError, toAscii, toPromise };
