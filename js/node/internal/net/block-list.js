// net.BlockList. Each rule is a range of 128-bit numbers, with IPv4 mapped into IPv6.

const { brand } = require('core/interface');
const { checkInteger, checkType, invalidType, invalidValue } = require('base/errors');
const { netError } = require('node/internal/net/errors');
const { SocketAddress, parseAddress, toFamily } = require('node/internal/net/socket-address');

/** @typedef {{ text: string, first: bigint, last: bigint }} Rule */

/** @param {any} address @param {unknown} family */
function find(address, family = 'ipv4', name = 'address') {
  if (SocketAddress.isSocketAddress(address)) [address, family] = [address.address, address.family];
  checkType(address, 'string', name);
  checkType(family, 'string', 'family');
  const known = toFamily(family, 'family');
  const parsed = parseAddress(address, known);
  return parsed && { ...parsed, label: known === 'ipv4' ? 'IPv4' : 'IPv6' };
}

/** @param {unknown} address @param {unknown} family @param {string} [name] */
function need(address, family, name) {
  const found = find(address, family, name);
  if (!found) throw netError('ERR_INVALID_ADDRESS');
  return found;
}

/** @param {unknown} address @param {unknown} [family] @returns {Rule} */
function addressRule(address, family) {
  const { text, bits, label } = need(address, family);
  return { text: `Address: ${label} ${text}`, first: bits, last: bits };
}

/** @param {unknown} start @param {unknown} end @param {unknown} [family] @returns {Rule} */
function rangeRule(start, end, family) {
  const [first, last] = [need(start, family, 'start'), need(end, family, 'end')];
  if (first.bits > last.bits) throw invalidValue('start', start, 'must come before end');
  return { text: `Range: ${first.label} ${first.text}-${last.text}`, first: first.bits, last: last.bits };
}

/** @param {unknown} network @param {number} prefix @param {unknown} [family] @returns {Rule} */
function subnetRule(network, prefix, family) {
  const { text, bits, label } = need(network, family, 'network');
  const width = label === 'IPv4' ? 32 : 128;
  checkInteger(prefix, 'prefix', 0, width);
  const hosts = (1n << BigInt(width - prefix)) - 1n;
  return { text: `Subnet: ${label} ${text}/${prefix}`, first: bits & ~hosts, last: bits | hosts };
}

/** @param {string} cidr */
function cidrRule(cidr) {
  checkType(cidr, 'string', 'cidr');
  const [, network, prefix] = /^(.+)\/(\d+)$/.exec(cidr) ?? [];
  if (network === undefined) throw invalidValue('cidr', cidr, 'must be an address, a slash and a prefix length');
  return subnetRule(network, Number(prefix), network.includes(':') ? 'ipv6' : 'ipv4');
}

/** None for text that is no rule. @param {string} text */
function parseRule(text) {
  const [, kind, family, first, second] = /^(Address|Range|Subnet): (IPv[46]) ([^-/]+)[-/]?(.*)$/.exec(text) ?? [];
  if (kind === 'Range') return [rangeRule(first, second, family)];
  if (kind === 'Subnet') return [subnetRule(first, Number(second), family)];
  return kind ? [addressRule(first, family)] : [];
}

/** @param {unknown} list @param {string} name @returns {any[]} */
function toArray(list, name) {
  if (!Array.isArray(list)) throw invalidType(name, 'an instance of Array', list);
  return list;
}

class BlockList {
  /** By their text. @type {Map<string, Rule>} */
  #rules = new Map();
  /** In order, and with no overlap. It is made again after a change. @type {{ first: bigint, last: bigint }[] | undefined} */
  #ranges;

  static PRIVATE_RANGES = Object.freeze(
    '10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 127.0.0.0/8 ::1/128 169.254.0.0/16 fe80::/10 fc00::/7'.split(' '),
  );

  /** @param {any} value */
  static isBlockList(value) {
    return Object(value) === value && #rules in value;
  }

  /** @param {Rule[]} rules */
  #add(rules) {
    for (const rule of rules) this.#rules.set(rule.text, rule);
    this.#ranges = undefined;
  }

  /** @param {Rule} rule */
  #remove(rule) {
    this.#rules.delete(rule.text);
    this.#ranges = undefined;
  }

  /** @param {unknown} address @param {string} [family] */
  addAddress(address, family) {
    this.#add([addressRule(address, family)]);
  }

  /** @param {unknown[]} addresses @param {string} [family] */
  addAddresses(addresses, family) {
    this.#add(toArray(addresses, 'addresses').map((address) => addressRule(address, family)));
  }

  /** @param {unknown} start @param {unknown} end @param {string} [family] */
  addRange(start, end, family) {
    this.#add([rangeRule(start, end, family)]);
  }

  /** @param {unknown} network @param {number} prefix @param {string} [family] */
  addSubnet(network, prefix, family) {
    this.#add([subnetRule(network, prefix, family)]);
  }

  /** @param {string} cidr */
  addCIDR(cidr) {
    this.#add([cidrRule(cidr)]);
  }

  /** @param {string[]} cidrs */
  addCIDRs(cidrs) {
    this.#add(toArray(cidrs, 'cidrs').map(cidrRule));
  }

  /** @param {unknown} address @param {string} [family] */
  removeAddress(address, family) {
    this.#remove(addressRule(address, family));
  }

  /** @param {unknown} start @param {unknown} end @param {string} [family] */
  removeRange(start, end, family) {
    this.#remove(rangeRule(start, end, family));
  }

  /** @param {unknown} network @param {number} prefix @param {string} [family] */
  removeSubnet(network, prefix, family) {
    this.#remove(subnetRule(network, prefix, family));
  }

  /** @param {string} cidr */
  removeCIDR(cidr) {
    this.#remove(cidrRule(cidr));
  }

  clear() {
    this.#rules.clear();
    this.#ranges = undefined;
  }

  #merge() {
    /** @type {{ first: bigint, last: bigint }[]} */
    const ranges = [];
    for (const { first, last } of [...this.#rules.values()].toSorted((a, b) => Number(a.first - b.first))) {
      const previous = ranges.at(-1);
      if (previous === undefined || first > previous.last) ranges.push({ first, last });
      else if (last > previous.last) previous.last = last;
    }
    return ranges;
  }

  /** @param {unknown} address @param {string} [family] */
  check(address, family) {
    const found = find(address, family);
    if (!found) return false;
    const ranges = (this.#ranges ??= this.#merge());
    for (let low = 0, high = ranges.length; low < high;) {
      const middle = (low + high) >> 1;
      if (found.bits < ranges[middle].first) high = middle;
      else if (found.bits > ranges[middle].last) low = middle + 1;
      else return true;
    }
    return false;
  }

  /** The newest first. */
  get rules() {
    return [...this.#rules.keys()].toReversed();
  }

  get size() {
    return this.#rules.size;
  }

  toJSON() {
    return this.rules;
  }

  /** @param {unknown} data rules, or their JSON */
  fromJSON(data) {
    const rules = typeof data === 'string' ? JSON.parse(data) : data;
    if (!Array.isArray(rules) || rules.some((rule) => typeof rule !== 'string')) {
      throw invalidType('data', 'a list of strings, or its JSON', data);
    }
    this.#add(rules.toReversed().flatMap(parseRule));
  }

  /** @param {number} depth @param {object} options @param {Function} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    return depth < 0 ? '[BlockList]' : `BlockList ${inspect({ rules: this.rules }, options)}`;
  }
}

brand(BlockList, {
  module: 'node/internal/net/block-list',
  serialize: (/** @type {BlockList} */ list) => list.rules,
  deserialize(/** @type {string[]} */ rules) {
    const list = new BlockList();
    list.fromJSON(rules);
    return list;
  },
});

module.exports = { BlockList };
