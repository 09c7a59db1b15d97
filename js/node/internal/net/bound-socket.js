// net.BoundSocket: an address that is reserved at once, for a server or a client to take later.

const { checkType, invalidValue } = require('base/errors');
const { addressError, checkPort, isIP, netError } = require('node/internal/net/errors');
const { openBound } = require('node/internal/net/handle');
const { TAKE_BOUND } = require('node/internal/net/socket-state');
const { StreamHandle } = require('node/internal/net/stream-handle');

/** @param {any} options */
function requestOf({ path, host, port, ipv6Only, reusePort }) {
  if (path !== undefined) {
    checkType(path, 'string', 'options.path');
    if ((host ?? port ?? ipv6Only ?? reusePort) === undefined) return { address: path, port: -1, addressType: -1 };
    throw invalidValue('options.path', path, 'cannot be combined with host, port, ipv6Only or reusePort');
  }
  const address = host ?? (ipv6Only ? '::' : '0.0.0.0');
  checkType(address, 'string', 'options.host');
  if (!isIP(address)) throw invalidValue('options.host', host, 'must be an IP address');
  return { address, port: checkPort(port ?? 0, 'options.port'), addressType: isIP(address), ipv6Only, reusePort };
}

class BoundSocket {
  /** @type {InstanceType<typeof StreamHandle> | undefined} */
  #handle;
  #isPipe;

  constructor(options = {}) {
    checkType(options, 'object', 'options');
    const request = requestOf(options);
    const id = openBound(request, false, true);
    if (id < 0) throw addressError(id, 'bind', request.address, request.port);
    this.#isPipe = request.addressType === -1;
    this.#handle = new StreamHandle(undefined, this.#isPipe);
    this.#handle.adopt(id);
  }

  #own() {
    if (this.#handle === undefined) throw netError('ERR_SOCKET_HANDLE_ADOPTED');
    return this.#handle;
  }

  get isPipe() {
    return this.#isPipe;
  }

  address() {
    const address = {};
    this.#own().getsockname(address);
    return this.#isPipe ? this.#own().path : address;
  }

  fd() {
    return this.#own().fd;
  }

  close() {
    this[TAKE_BOUND]().close();
  }

  [Symbol.dispose]() {
    if (this.#handle !== undefined) this.close();
  }

  [TAKE_BOUND]() {
    const handle = this.#own();
    this.#handle = undefined;
    return handle;
  }
}

module.exports = { BoundSocket };
