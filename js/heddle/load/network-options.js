// The options `hosts`, `tlsAuth` and `userAgent`, which natives/net/src/client/overrides.rs applies.

const { queueMicrotask } = require('core/loop');
const { PlanError, refuse, toList, toObject, toText } = require('heddle/load/option-values');

const native = binding('net');

/** @typedef {{ pattern: string, port: number, address: string, targetPort: number }} Host */

const PATTERN = /^(?:\*|\*?[\w.:-]+)$/;

/** The port is 0 if there is none. @param {string} text @returns {[string, number]} */
function splitPort(text) {
  const [, bracketed, plain, port = 0] = /^(?:\[(.*)\]|([^:]*))(?::(\d+))?$/.exec(text) ?? [];
  if (+port > 0xffff) throw refuse('a port in hosts', 'at most 65535', +port);
  return [(bracketed ?? plain ?? text).toLowerCase(), +port];
}

/** @param {string} text @param {string} name */
function toPattern(text, name) {
  if (!PATTERN.test(text)) throw refuse(name, 'a host name, which may start with *', text);
  return text.toLowerCase();
}

/** @param {string} name @param {() => void} apply */
function applying(name, apply) {
  try {
    apply();
  } catch (/** @type {any} */ error) {
    throw new PlanError(`${name}: ${error.message}`);
  }
}

/** The most exact come first. @param {unknown} hosts @returns {Host[]} */
function toHosts(hosts) {
  const list = Object.entries(toObject(hosts ?? {}, 'hosts')).map(([key, value]) => {
    const [[name, port], [address, targetPort]] = [splitPort(key), splitPort(toText(value, `hosts['${key}']`))];
    return { pattern: toPattern(name, 'a key of hosts'), port, address, targetPort };
  });
  const exactness = (/** @type {Host} */ { pattern }) => (pattern[0] === '*' ? pattern.length : Number.MAX_VALUE);
  return list.sort((a, b) => exactness(b) - exactness(a) || b.port - a.port);
}

/**
 * Once, for the whole process. Gives the hosts.
 * @param {Record<string, unknown>} options @param {import('heddle/k6/options').K6Settings['connections']} [connections]
 */
function applyNetworkOptions({ hosts, tlsAuth, userAgent }, connections) {
  if (connections !== undefined) {
    const { tlsVersions, cipherSuites, dns, blockHostnames, blacklistIPs } = connections;
    for (const pattern of blockHostnames) native.blockHost(pattern);
    for (const range of blacklistIPs) applying('blacklistIPs', () => native.blockRange(range));
    applying('tlsCipherSuites', () => native.limitTls(...tlsVersions, cipherSuites));
    native.setLookupRules(dns.ttl, dns.select, dns.policy);
  }
  const list = toHosts(hosts);
  for (const { pattern, port, address, targetPort } of list)
    applying('hosts', () => native.addHost(pattern, port, address, targetPort));
  for (const [index, entry] of toList(tlsAuth ?? [], 'tlsAuth').entries()) {
    const name = `tlsAuth[${index}]`;
    const { domains = [], cert, key, password } = toObject(entry, name, ['domains', 'cert', 'key', 'password']);
    const patterns = toList(domains, `${name}.domains`).map((it) => toPattern(toText(it, 'a domain'), 'a domain'));
    // A key must not be shown in a refusal.
    const textOf = (/** @type {unknown} */ it) =>
      it instanceof Uint8Array ? `${require('node/buffer').Buffer.from(it)}` : `${it}`;
    const secret = password === undefined ? undefined : textOf(password);
    applying(name, () => native.addClientCertificate(patterns, textOf(cert), textOf(key), secret));
  }
  if (userAgent !== undefined) {
    const text = toText(userAgent, 'userAgent');
    applying('userAgent', () => native.setUserAgent(text));
  }
  return list;
}

/** Node's sockets must not reach the host that the test has replaced. @param {Host[]} hosts */
function mapNodeLookups(hosts) {
  const dns = /** @type {any} */ (require('node/dns'));
  const { lookup } = dns;
  dns.lookup = Object.defineProperties((/** @type {unknown} */ name, /** @type {any[]} */ ...rest) => {
    const lower = `${name}`.toLowerCase();
    const host = hosts.find(({ pattern }) =>
      pattern[0] === '*' ? lower.endsWith(pattern.slice(1)) : lower === pattern,
    );
    if (host === undefined || host.port + host.targetPort === 0) return lookup(host?.address ?? name, ...rest);
    const error = new Error(`hosts has a port for ${name}, which only fetch and WebSocket can follow`);
    return queueMicrotask(() => rest.at(-1)(Object.assign(error, { code: 'ERR_HOSTS_PORT' })));
  }, Object.getOwnPropertyDescriptors(lookup));
}

module.exports = { applyNetworkOptions, mapNodeLookups };
