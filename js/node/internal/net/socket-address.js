// net.SocketAddress.

const { brand } = require('core/interface');
const { checkInteger, checkType, invalidValue } = require('base/errors');
const { checkPort, isIP, netError } = require('node/internal/net/errors');

/** @param {unknown} family @param {string} name @returns {'ipv4' | 'ipv6'} */
function toFamily(family, name) {
  const lower = typeof family === 'string' ? family.toLowerCase() : family;
  if (lower !== 'ipv4' && lower !== 'ipv6') throw invalidValue(name, family);
  return lower;
}

/** The usual spelling and the number, with IPv4 mapped into IPv6. @param {string} address @param {string} family */
function parseAddress(address, family) {
  const parsed = `ipv${isIP(address)}` === family ? binding('sockets').addressBits(address) : undefined;
  return parsed && { text: parsed[0], bits: BigInt(`0x${parsed[1]}`) };
}

class SocketAddress {
  #fields;

  /** @param {any} [options] */
  constructor(options = {}) {
    checkType(options, 'object', 'options');
    const family = toFamily(options.family ?? 'ipv4', 'options.family');
    const { address = family === 'ipv4' ? '127.0.0.1' : '::', port = 0, flowlabel = 0 } = options;
    checkType(address, 'string', 'options.address');
    const checkedPort = checkPort(port, 'options.port');
    checkInteger(flowlabel, 'options.flowlabel', 0, 2 ** 32 - 1);
    const parsed = parseAddress(address, family);
    if (!parsed) throw netError('ERR_INVALID_ADDRESS');
    this.#fields = {
      address: parsed.text,
      port: checkedPort,
      family,
      flowlabel: family === 'ipv6' ? flowlabel & 0xfffff : 0,
    };
  }

  /** @param {any} value @returns {value is SocketAddress} */
  static isSocketAddress(value) {
    return Object(value) === value && #fields in value;
  }

  /** @param {string} input such as "1.2.3.4:80" or "[::1]:80" */
  static parse(input) {
    checkType(input, 'string', 'input');
    const url = require('web/url').URL.parse(`http://${input}`);
    const address = url?.hostname.replace(/^\[|\]$/g, '');
    if (!url || !isIP(address)) return undefined;
    // A URL leaves out its scheme's default port.
    const port = url.port || (/:0*80$/.test(input) ? 80 : 0);
    return new SocketAddress({ address, port, family: `ipv${isIP(address)}` });
  }

  get address() {
    return this.#fields.address;
  }

  get port() {
    return this.#fields.port;
  }

  get family() {
    return this.#fields.family;
  }

  get flowlabel() {
    return this.#fields.flowlabel;
  }

  toJSON() {
    return { ...this.#fields };
  }

  /** @param {number} depth @param {object} options @param {Function} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    return depth < 0 ? '[SocketAddress]' : `SocketAddress ${inspect(this.#fields, options)}`;
  }
}

brand(SocketAddress, {
  module: 'node/internal/net/socket-address',
  serialize: (/** @type {SocketAddress} */ address) => address.toJSON(),
  deserialize: (/** @type {object} */ fields) => new SocketAddress(fields),
});

module.exports = { SocketAddress, parseAddress, toFamily };
