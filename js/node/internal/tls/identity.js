// Whether a certificate names the host that was asked for (RFC 6125).

const { nodeError } = require('base/errors');
const { isIP } = require('node/net');

/** One entry of `subjectaltname`. A value that could be mistaken for more than one is a JSON string. */
const ALT_NAME = /([^:,]+):("(?:[^"\\]|\\.)*"|(?:[^,]|,(?! ))*)(?:, |$)/gy;

/** @param {string} address */
function canonicalAddress(address) {
  const family = isIP(address);
  if (family !== 6) return family === 4 ? address : undefined;
  return new (require('web/url').URL)(`http://[${address.split('%')[0]}]`).hostname.slice(1, -1);
}

/** Only ASCII changes case: other letters could become ASCII ones. @param {string} name */
const labelsOf = (name) =>
  name
    .replace(/\.$/, '')
    .replace(/[A-Z]+/g, (letters) => letters.toLowerCase())
    .split('.');

/** @param {string[]} host @param {string} pattern */
function matches(host, pattern) {
  if (typeof pattern !== 'string' || /[^!-~]/.test(pattern)) return false;
  const labels = labelsOf(pattern);
  if (labels.length !== host.length || labels.includes('')) return false;
  if (labels.some((label, index) => index > 0 && label !== host[index])) return false;
  const [[first], parts] = [host, labels[0].split('*')];
  if (parts.length === 1 || labels[0].includes('xn--')) return first === labels[0];
  // One wildcard, and never for all of a top-level domain.
  if (parts.length > 2 || labels.length < 3) return false;
  return first.length >= labels[0].length - 1 && first.startsWith(parts[0]) && first.endsWith(parts[1]);
}

/** @param {string} host @param {any} certificate */
function findMismatch(host, { subject, subjectaltname }) {
  const entries = [...(subjectaltname ?? '').matchAll(ALT_NAME)];
  /** @param {string} wanted @returns {string[]} */
  const namesOf = (wanted) =>
    entries.filter(([, kind]) => kind === wanted).map(([, , name]) => (name[0] === '"' ? JSON.parse(name) : name));
  if (isIP(host)) {
    const addresses = namesOf('IP Address').map(canonicalAddress);
    if (addresses.includes(canonicalAddress(host))) return undefined;
    return `IP: ${host} is not in the cert's list: ${addresses.join(', ')}`;
  }
  // These full stops separate labels too, once the name is looked up.
  const [labels, names] = [labelsOf(host.replace(/[\u3002\uff0e\uff61]/g, '.')), namesOf('DNS')];
  if ((names.length > 0 ? names : [subject?.CN].flat()).some((name) => matches(labels, name))) return undefined;
  if (names.length > 0) return `Host: ${host}. is not in the cert's altnames: ${subjectaltname}`;
  return subject?.CN ? `Host: ${host}. is not cert's CN: ${subject.CN}` : 'Cert does not contain a DNS name';
}

/** @param {unknown} hostname @param {any} cert */
function checkServerIdentity(hostname, cert) {
  const host = `${hostname}`.replace(/\.$/, '');
  const reason = findMismatch(host, cert);
  if (reason === undefined) return undefined;
  const message = `Hostname/IP does not match certificate's altnames: ${reason}`;
  return Object.assign(nodeError(Error, 'ERR_TLS_CERT_ALTNAME_INVALID', message), { reason, host, cert });
}

module.exports = { checkServerIdentity };
