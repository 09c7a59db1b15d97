// dns.Resolver and dns.promises.Resolver, and the functions of their modules, which share one channel.

const { checkCallback, nextTick } = require('core/loop');
const { checkType, invalidValue } = require('base/errors');
const { Channel, readTable } = require('node/internal/dns/channel');
const { TYPES, shapeRecords } = require('node/internal/dns/records');
const { dnsError, toPromise } = require('node/internal/dns/shared');
const { ERRNO, isIP } = require('node/internal/net/errors');

/** @typedef {InstanceType<typeof Channel>} AnyChannel */
/** @typedef {(channel: AnyChannel, name: string, option: any, callback: Function) => void} Operation */

/** @param {string} type @returns {Operation} */
const queryOf = (type) => (channel, name, options, callback) => {
  checkType(name, 'string', 'name');
  checkCallback(callback);
  channel.query(name, TYPES[type][0], false, (outcome) => {
    const records = typeof outcome === 'string' ? undefined : shapeRecords(outcome, type, Boolean(options?.ttl));
    if (records !== undefined) return callback(null, records);
    const syscall = `query${type[0]}${type.slice(1).toLowerCase()}`;
    callback(dnsError(typeof outcome === 'string' ? outcome : 'ENODATA', syscall, name));
  });
};

/** @type {Record<string, Operation>} */
const OPERATIONS = {
  ...Object.fromEntries(Object.entries(TYPES).map(([type, [, suffix]]) => [`resolve${suffix}`, queryOf(type)])),

  resolve(channel, name, type = 'A', callback) {
    checkType(type, 'string', 'rrtype');
    if (!Object.hasOwn(TYPES, type)) throw invalidValue('rrtype', type);
    queryOf(type)(channel, name, undefined, callback);
  },

  reverse(channel, address, _, callback) {
    checkType(address, 'string', 'name');
    checkCallback(callback);
    if (!isIP(address)) throw dnsError('EINVAL', 'getHostByAddr', address, ERRNO.EINVAL);
    const known = readTable('/etc/hosts').find((line) => line[0] === address && line.length > 1);
    if (known) return nextTick(callback, null, known.slice(1));
    channel.query(address, TYPES.PTR[0], true, (outcome) => {
      const names = typeof outcome === 'string' ? undefined : shapeRecords(outcome, 'PTR', false);
      if (names !== undefined) callback(null, names);
      else callback(dnsError(typeof outcome === 'string' ? outcome : 'ENOTFOUND', 'getHostByAddr', address));
    });
  },
};

const defaultChannel = new Channel();

/** @param {Operation} operation @param {AnyChannel} channel @param {any[]} args */
function withCallback(operation, channel, [name, option, callback]) {
  if (typeof option === 'function' && callback === undefined) operation(channel, name, undefined, option);
  else operation(channel, name, option, callback);
}

/** @param {Operation} operation @param {AnyChannel} channel @param {any[]} args */
const withPromise = (operation, channel, [name, option]) => toPromise((done) => operation(channel, name, option, done));

/** The part of a module's exports that asks name servers. @param {typeof withCallback | typeof withPromise} form */
function resolving(form) {
  class Resolver {
    #channel;

    /** @param {object} [options] */
    constructor(options) {
      this.#channel = new Channel(options ?? undefined);
    }

    static {
      for (const [key, operation] of Object.entries(OPERATIONS)) {
        const { [key]: value } = {
          /** @this {Resolver} @param {any[]} args */
          [key](...args) {
            return form(operation, this.#channel, args);
          },
        };
        Object.defineProperty(this.prototype, key, { value, writable: true, configurable: true });
      }
    }

    cancel() {
      this.#channel.cancel();
    }

    getServers() {
      return this.#channel.getServers();
    }

    /** @param {string[]} servers */
    setServers(servers) {
      this.#channel.setServers(servers, true);
    }

    /** @param {string} ipv4 @param {string} [ipv6] */
    setLocalAddress(ipv4, ipv6) {
      this.#channel.setLocalAddress(ipv4, ipv6);
    }
  }

  const functions = Object.entries(OPERATIONS).map(([key, operation]) => [
    key,
    (/** @type {any[]} */ ...args) => form(operation, defaultChannel, args),
  ]);
  return {
    Resolver,
    getServers: () => defaultChannel.getServers(),
    setServers: (/** @type {string[]} */ servers) => defaultChannel.setServers(servers, false),
    ...Object.fromEntries(functions),
  };
}

module.exports = { resolving, withCallback, withPromise };
