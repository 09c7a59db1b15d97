// Checks the options of a k6 script that are about requests and connections.

const { pick } = require('heddle/k6/option-sources');
const { withUnit } = require('heddle/k6/scenario-options');
const { refuse, toBoolean, toChoice, toCount, toList, toText, toTime } = require('heddle/load/option-values');

/** @typedef {import('heddle/k6/option-sources').Options} Options */

const MOST = 2 ** 31 - 1;
const TLS_VERSIONS = ['tls1.0', 'tls1.1', 'tls1.2', 'tls1.3'];

/** @param {unknown} value */
function toRange(value) {
  const [, address = '', bits] = /^(.*)\/(\d+)$/.exec(toText(value, 'each of blacklistIPs')) ?? [];
  const family = /** @type {any} */ (require('node/net')).isIP(address);
  if (family === 0 || +bits > (family === 4 ? 32 : 128))
    throw refuse('each of blacklistIPs', 'a range such as 10.0.0.0/8', value);
  return `${value}`;
}

/** @param {unknown} value */
function toHostPattern(value) {
  const pattern = toText(value, 'each of blockHostnames').toLowerCase();
  if (!/^\*?[^*\s/]*$/.test(pattern))
    throw refuse('each of blockHostnames', 'a host name, which may start with *', value);
  return pattern;
}

/** What k6/http and the sockets follow, under k6's names. @param {Options} options */
const requestSettingsOf = (options) => ({
  throw: toBoolean(options.throw ?? false, 'throw'),
  maxRedirects: toCount(options.maxRedirects ?? 10, 'maxRedirects', 0, MOST),
  httpDebug: toText(options.httpDebug ?? '', 'httpDebug'),
  rps: toCount(options.rps ?? 0, 'rps', 0, MOST),
  batch: toCount(options.batch ?? 20, 'batch', 0, MOST),
  batchPerHost: toCount(options.batchPerHost ?? 6, 'batchPerHost', 0, MOST),
  userAgent: toText(options.userAgent ?? '', 'userAgent'),
  noConnectionReuse: toBoolean(options.noConnectionReuse ?? false, 'noConnectionReuse'),
});

/** As its number on the wire, or 0 for no bound. @param {unknown} version */
const toTlsVersion = (version) =>
  version ? 0x301 + TLS_VERSIONS.indexOf(toChoice(version, 'tlsVersion', TLS_VERSIONS)) : 0;

/** For natives/net/src/client/overrides.rs. @param {Options} options */
function connectionSettingsOf({
  tlsVersion = '',
  tlsCipherSuites = [],
  dns = {},
  blockHostnames = [],
  blacklistIPs = [],
}) {
  const { min, max } =
    typeof tlsVersion === 'string'
      ? { min: tlsVersion, max: tlsVersion }
      : pick(tlsVersion, 'tlsVersion', ['min', 'max']);
  const suites = toList(tlsCipherSuites, 'tlsCipherSuites').map((name) => toText(name, 'each of tlsCipherSuites'));
  const { ttl = '5m', select = 'random', policy = 'preferIPv4' } = dns;
  return {
    blockHostnames: toList(blockHostnames, 'blockHostnames').map(toHostPattern),
    blacklistIPs: toList(blacklistIPs, 'blacklistIPs').map(toRange),
    tlsVersions: /** @type {[number, number]} */ ([toTlsVersion(min), toTlsVersion(max)]),
    // As in k6, the suites of TLS 1.3 cannot be chosen. Two of Go's names lack the standard's ending.
    cipherSuites: suites
      .filter((it) => !/^TLS_(?:AES|CHACHA)/.test(it))
      .map((it) => it.replace(/POLY1305$/, '$&_SHA256')),
    dns: {
      ttl: ttl === 'inf' ? Infinity : toTime(withUnit(ttl), 'dns.ttl'),
      select: toChoice(select, 'dns.select', ['first', 'random', 'roundRobin']),
      policy: toChoice(policy, 'dns.policy', ['preferIPv4', 'preferIPv6', 'onlyIPv4', 'onlyIPv6', 'any']),
    },
  };
}

module.exports = { connectionSettingsOf, requestSettingsOf };
