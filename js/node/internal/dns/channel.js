// A resolver's servers, and its queries: each server in turn, for some rounds, with more patience in each.

const { contextForTask, nextTick, queueTask, setAsyncContext } = require('core/loop');
const { checkInteger, checkType, invalidType, invalidValue, nodeError } = require('base/errors');
const { toAscii } = require('node/internal/dns/shared');
const { checkPort, isIP, netError } = require('node/internal/net/errors');

/** @typedef {import('node/internal/dns/exchange').NameServer} NameServer */
/** @typedef {import('node/internal/dns/exchange').Done} Done */

const DNS_PORT = 53;
const FIRST_TIMEOUT = 2000;
const LONGEST_TIMEOUT = 5000;
const SHORTEST_TIMEOUT = 250;
/** Each query in flight holds a descriptor. The others wait. */
const MOST_IN_FLIGHT = 256;
/** After any other outcome, another server may do better. */
const FINAL = ['ENOTFOUND', 'EBADNAME'];

/** The words of each line of a file in /etc. @param {string} path @returns {string[][]} */
function readTable(path) {
  try {
    const lines = String(require('node/fs').readFileSync(path, 'latin1')).split('\n');
    return lines.map((line) =>
      line
        .replace(/[#;].*/, '')
        .trim()
        .split(/\s+/),
    );
  } catch {
    return [];
  }
}

/** @param {string} text such as "10.0.0.1", "10.0.0.1:5353" or "[::1]:5353" @returns {NameServer} */
function parseServer(text) {
  const [, host = text, port] =
    (!isIP(text) && (/^\[([^\]]+)\](?::(\d+))?$/.exec(text) ?? /^([\d.]+):(\d+)$/.exec(text))) || [];
  if (!isIP(host)) throw netError('ERR_INVALID_IP_ADDRESS', text);
  return { address: host, port: checkPort(Number(port ?? 0)) || DNS_PORT, family: isIP(host) };
}

function systemServers() {
  const lines = readTable('/etc/resolv.conf').filter(([key, value]) => key === 'nameserver' && isIP(value));
  return (lines.length > 0 ? lines.map((line) => line[1]) : ['127.0.0.1']).map(parseServer);
}

class Channel {
  /** @type {NameServer[] | undefined} */
  #servers;
  /** By the version of IP. @type {Record<number, string | undefined>} */
  #local = {};
  /** The functions that cancel the queries in flight. @type {Set<() => void>} */
  #running = new Set();
  /** @type {InstanceType<typeof import('base/queue').Queue<{ start(): void, done: Done }>>} */
  #waiting = new (require('base/queue').Queue)();
  #timeout;
  #longestTimeout;
  #tries;

  constructor({ timeout = -1, tries = 4, maxTimeout = 0 } = {}) {
    checkInteger(timeout, 'options.timeout', -1, 2 ** 31 - 1);
    checkInteger(tries, 'options.tries', 1, 2 ** 31 - 1);
    checkInteger(maxTimeout, 'options.maxTimeout', 0, 2 ** 32 - 1);
    this.#timeout = timeout < 0 ? FIRST_TIMEOUT : Math.max(timeout, SHORTEST_TIMEOUT);
    this.#longestTimeout = maxTimeout || Math.max(this.#timeout, LONGEST_TIMEOUT);
    this.#tries = tries;
  }

  get isBusy() {
    return this.#running.size > 0;
  }

  getServers() {
    return (this.#servers ??= systemServers()).map(({ address, port, family }) =>
      port === DNS_PORT ? address : family === 6 ? `[${address}]:${port}` : `${address}:${port}`,
    );
  }

  /** @param {string[]} list @param {boolean} mustBeIdle */
  setServers(list, mustBeIdle) {
    if (!Array.isArray(list)) throw invalidType('servers', 'an instance of Array', list);
    /** @type {NameServer[]} */
    const servers = [];
    list.forEach((text, index) => {
      checkType(text, 'string', `servers[${index}]`);
      servers.push(parseServer(text));
    });
    if (mustBeIdle && this.isBusy) {
      const message = `c-ares failed to set servers: "There are pending queries." [${list}]`;
      throw nodeError(Error, 'ERR_DNS_SET_SERVERS_FAILED', message);
    }
    this.#servers = servers;
  }

  /** @param {string} first @param {string} [second] */
  setLocalAddress(first, second) {
    checkType(first, 'string', 'ipv4');
    if (second !== undefined) checkType(second, 'string', 'ipv6');
    if (!isIP(first)) throw invalidValue('ipv4', first, 'must be an IP address');
    if (second !== undefined && isIP(first) + isIP(second) !== 4 + 6) {
      throw invalidValue('ipv6', second, 'must be an address of the other version of IP');
    }
    this.#local = { [isIP(first)]: first, [isIP(second)]: second };
  }

  cancel() {
    for (const { done } of this.#waiting.drain()) queueTask(() => done('ECANCELLED'));
    for (const cancel of this.#running) cancel();
  }

  /** @param {string} name @param {number} type @param {boolean} isReverse @param {Done} callback */
  query(name, type, isReverse, callback) {
    // RFC 7686: these names must not reach the DNS.
    if (/\.onion\.?$/i.test(name)) return nextTick(callback, 'ENOTFOUND');
    const context = contextForTask();
    const servers = (this.#servers ??= systemServers());
    /** @type {Done} */
    const done = (outcome) => {
      setAsyncContext(context);
      callback(outcome);
    };
    const start = () => this.#run(toAscii(name), type, isReverse, servers, done);
    if (this.#running.size < MOST_IN_FLIGHT && this.#waiting.length === 0) start();
    else this.#waiting.push({ start, done });
  }

  #startWaiting() {
    while (this.#waiting.length > 0 && this.#running.size < MOST_IN_FLIGHT) this.#waiting.shift().start();
  }

  /** @param {string} name @param {number} type @param {boolean} isReverse @param {NameServer[]} servers @param {Done} done */
  #run(name, type, isReverse, servers, done) {
    let attempt = 0;
    /** @type {(() => void) | undefined} */
    let stopExchange;
    /** @type {Done} */
    const finish = (outcome) => {
      this.#running.delete(cancel);
      stopExchange?.();
      queueTask(() => done(outcome));
      // From a task, so that queries which fail at once do not nest.
      queueTask(() => this.#startWaiting());
    };
    const cancel = () => finish('ECANCELLED');
    /** @type {Done} */
    const judge = (outcome) => {
      if (typeof outcome !== 'string' || FINAL.includes(outcome) || ++attempt >= servers.length * this.#tries) {
        return finish(outcome);
      }
      ask();
    };
    const ask = () => {
      const id = new Uint16Array(1);
      binding('crypto').fillRandom(id);
      const query = binding('sockets').encodeQuery(id[0], name, type, isReverse);
      if (query === undefined) return finish('EBADNAME');
      const server = servers[attempt % servers.length];
      const limit = Math.min(
        this.#timeout * 2 ** Math.floor(attempt / servers.length),
        this.#longestTimeout,
        2 ** 31 - 1,
      );
      stopExchange = require('node/internal/dns/exchange').exchange(
        query,
        server,
        this.#local[server.family],
        limit,
        judge,
      );
    };
    this.#running.add(cancel);
    if (servers.length === 0) finish('ENOSERVER');
    else ask();
  }
}

module.exports = { Channel, readTable };
