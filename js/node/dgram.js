const { nextTick } = require('core/loop');
const { checkInteger, checkSignal, checkType, invalidType, invalidValue } = require('base/errors');
const { Buffer } = require('node/buffer');
const { channel } = require('node/diagnostics_channel');
const EventEmitter = require('node/events');
const { outOfBounds } = require('node/internal/buffer/view');
const { DatagramHandle, datagramBinding, openDatagram } = require('node/internal/net/datagram-handle');
const { optionMethods, HANDLE } = require('node/internal/net/datagram-options');
const { addressError, checkBlockList, checkPort, errnoError, isIP, netError } = require('node/internal/net/errors');
const { toBuffer } = require('node/internal/stream/base');

/** @typedef {InstanceType<typeof DatagramHandle>} AnyHandle */
/** @typedef {'no' | 'soon' | 'yes'} Progress */

const udpSockets = channel('udp.socket');

/** @param {unknown} data @param {string} name @param {unknown} [shown] @returns {Uint8Array} */
function toBytes(data, name, shown = data) {
  if (typeof data === 'string') return Buffer.from(data);
  if (ArrayBuffer.isView(data)) return data instanceof Uint8Array ? data : toBuffer(data);
  throw invalidType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', shown);
}

/** @param {unknown} data @param {number} offset @param {number} length */
function slice(data, offset, length) {
  const bytes = toBytes(data, 'buffer');
  const [start, end] = [offset >>> 0, (offset >>> 0) + (length >>> 0)];
  if (start > bytes.length) throw outOfBounds('offset');
  if (end > bytes.length) throw outOfBounds('length');
  return bytes.subarray(start, end);
}

/** @param {unknown} data */
const join = (data) =>
  Array.isArray(data)
    ? Buffer.concat(data.map((piece) => toBytes(piece, 'buffer list arguments', data)))
    : toBytes(data, 'buffer');

/** @param {string} address */
function checkLiteral(address) {
  checkType(address, 'string', 'address');
  if (!isIP(address)) throw invalidValue('address', address, 'must be an IP address');
  return address;
}

class Socket extends EventEmitter {
  /** It has no socket until it is bound. @type {AnyHandle | null} */
  #handle = new DatagramHandle();
  /** @type {Progress} */
  #bound = 'no';
  /** @type {Progress} */
  #connected = 'no';
  /** What waits for the socket to be bound. Each is told if that failed. @type {((error?: unknown) => void)[]} */
  #waiting = [];
  #options;
  #version;

  /** @param {any} given a type, or options @param {(message: Uint8Array, sender: object) => void} [listener] */
  constructor(given, listener) {
    super();
    const options = (this.#options = typeof given === 'object' && given !== null ? { ...given } : { type: given });
    const { type, lookup, signal } = options;
    if (lookup !== undefined) checkType(lookup, 'function', 'lookup');
    if (type !== 'udp4' && type !== 'udp6') throw netError('ERR_SOCKET_BAD_TYPE');
    for (const key of ['recvBufferSize', 'sendBufferSize']) {
      if (options[key]) checkInteger(options[key], `options.${key}`, 0, 2 ** 32 - 1);
    }
    for (const key of ['receiveBlockList', 'sendBlockList'])
      checkBlockList(options[key] || undefined, `options.${key}`);
    checkSignal(signal, 'options.signal');
    this.type = type;
    this.#version = type === 'udp4' ? 4 : 6;
    if (typeof listener === 'function') this.on('message', listener);
    const close = () => this.#handle && this.close();
    if (signal?.aborted) close();
    else if (signal) this.once('close', require('node/internal/when-aborted').whenAborted(signal, close));
    if (udpSockets.hasSubscribers) udpSockets.publish({ socket: this });
  }

  /** @param {boolean} [mustBeBound] */
  [HANDLE](mustBeBound) {
    if (this.#handle === null) throw netError('ERR_SOCKET_DGRAM_NOT_RUNNING');
    if (mustBeBound && this.#bound === 'no') this.bindSync();
    return this.#handle;
  }

  get #anyAddress() {
    return this.#version === 4 ? '0.0.0.0' : '::';
  }

  get #loopback() {
    return this.#version === 4 ? '127.0.0.1' : '::1';
  }

  /** @param {string} host @param {(error: any, address: string) => void} done */
  #lookup(host, done) {
    const { lookup } = this.#options;
    if (lookup === undefined && isIP(host) === this.#version) nextTick(done, null, host);
    else (lookup ?? require('node/dns').lookup)(host, this.#version, done);
  }

  /** @param {string} address @param {number} port */
  #request(address, port) {
    const { ipv6Only, reuseAddr, reusePort } = this.#options;
    return { address, port, addressType: this.#version, ipv6Only, reuseAddr, reusePort };
  }

  #checkUnbound() {
    this[HANDLE]();
    if (this.#bound !== 'no') throw netError('ERR_SOCKET_ALREADY_BOUND');
  }

  /** @param {any[]} args a port and an address, or options, and a callback */
  bind(...args) {
    this.#checkUnbound();
    const [first, second] = args;
    const callback = typeof args.at(-1) === 'function' ? args.at(-1) : undefined;
    const options =
      typeof first === 'object' && first !== null
        ? first
        : { port: first === callback ? 0 : first, address: second === callback ? '' : second };
    const port = checkPort(options.port || 0);
    const exclusive = Boolean(options.exclusive || this.#options.reusePort);
    this.#bound = 'soon';
    if (callback) this.once('listening', callback);
    /** @param {unknown} error @param {AnyHandle} [handle] */
    const finish = (error, handle) => {
      if (this.#handle === null) return handle?.close();
      if (handle) {
        this.#use(handle);
        this.emit('listening');
      } else {
        this.#bound = 'no';
        if (callback) this.off('listening', callback);
      }
      for (const action of this.#waiting.splice(0)) action(error ?? undefined);
      if (error) this.emit('error', error);
    };
    if (options instanceof DatagramHandle) {
      finish(null, options);
    } else if (Number.isInteger(options.fd) && options.fd > 0) {
      datagramBinding.acquire(this, { ...this.#request('', -1), fd: options.fd, exclusive }, finish);
    } else {
      this.#lookup(options.address || this.#anyAddress, (error, address) => {
        if (error || this.#handle === null) finish(error);
        else datagramBinding.acquire(this, { ...this.#request(address, port), exclusive }, finish);
      });
    }
    return this;
  }

  /** @param {{ address?: string, port?: number }} [options] */
  bindSync(options = {}) {
    checkType(options, 'object', 'options');
    this.#checkUnbound();
    const port = checkPort(options.port ?? 0);
    this.#use(openDatagram(this.#request(checkLiteral(options.address ?? this.#anyAddress), port)));
    nextTick(() => this.#handle && this.emit('listening'));
    return this.address();
  }

  /** @param {AnyHandle} handle */
  #use(handle) {
    const { recvBufferSize, sendBufferSize, receiveBlockList } = this.#options;
    if (!this[HANDLE]().hasRef()) handle.unref();
    this.#handle = handle;
    this.#bound = 'yes';
    handle.owner = this;
    handle.onmessage = (errno, message, sender) => {
      if (sender === undefined) this.emit('error', errnoError(errno, 'recvmsg'));
      else if (!receiveBlockList?.check(sender.address, sender.family)) this.emit('message', message, sender);
    };
    if (recvBufferSize) optionMethods.setRecvBufferSize.call(this, recvBufferSize);
    if (sendBufferSize) optionMethods.setSendBufferSize.call(this, sendBufferSize);
    handle.start();
  }

  /** @param {(error?: unknown) => void} action */
  #whenBound(action) {
    if (this.#bound === 'no') this.bind({ port: 0, exclusive: true });
    if (this.#bound === 'yes' && this.#waiting.length === 0) action();
    else this.#waiting.push(action);
  }

  /** @param {string} address */
  #refusalOf(address) {
    const isBlocked = this.#options.sendBlockList?.check(address, `ipv${isIP(address) || this.#version}`);
    return isBlocked ? netError('ERR_IP_BLOCKED', address) : undefined;
  }

  /** Gives the error, if any. @param {string} address @param {number} port @param {string} shown */
  #connectTo(address, port, shown) {
    const refusal = this.#refusalOf(address);
    const errno = refusal ? 0 : this[HANDLE]().connect(address, port);
    return errno < 0 ? addressError(errno, 'connect', shown, port) : refusal;
  }

  /** @param {number} port @param {any} [address] @param {any} [callback] */
  connect(port, address = '', callback) {
    port = checkPort(port, 'Port', false);
    if (typeof address === 'function') [address, callback] = ['', address];
    checkType(address, 'string', 'address');
    this[HANDLE]();
    if (this.#connected !== 'no') throw netError('ERR_SOCKET_DGRAM_IS_CONNECTED');
    this.#connected = 'soon';
    if (callback) this.once('connect', callback);
    /** @param {unknown} error @param {string} found */
    const finish = (error, found) => {
      if (this.#handle === null) return;
      error ||= this.#connectTo(found, port, address);
      this.#connected = error ? 'no' : 'yes';
      if (error && callback) this.off('connect', callback);
      nextTick(() => (!error ? this.emit('connect') : callback ? callback(error) : this.emit('error', error)));
    };
    this.#whenBound((error) => (error ? finish(error, '') : this.#lookup(address || this.#loopback, finish)));
  }

  /** @param {number} port @param {string} [address] */
  connectSync(port, address = this.#loopback) {
    port = checkPort(port, 'Port', false);
    checkLiteral(address);
    if (this.#connected !== 'no') throw netError('ERR_SOCKET_DGRAM_IS_CONNECTED');
    if (this.#bound !== 'yes') this.bindSync();
    const error = this.#connectTo(address, port, address);
    if (error) throw error;
    this.#connected = 'yes';
    nextTick(() => this.#handle && this.emit('connect'));
  }

  disconnect() {
    if (this.#connected !== 'yes') throw netError('ERR_SOCKET_DGRAM_NOT_CONNECTED');
    const errno = binding('sockets').disconnect(this[HANDLE]().id);
    if (errno < 0) throw errnoError(errno, 'connect');
    this.#connected = 'no';
  }

  /** @param {unknown} data @param {number} offset @param {number} length @param {number} port @param {string} address @param {Function} [callback] */
  sendto(data, offset, length, port, address, callback) {
    for (const [name, value] of Object.entries({ offset, length, port })) checkType(value, 'number', name);
    checkType(address, 'string', 'address');
    this.send(data, offset, length, port, address, callback);
  }

  /** @param {unknown} data @param {any[]} rest an offset and a length, a port and an address, and a callback */
  send(data, ...rest) {
    const isConnected = this.#connected === 'yes';
    const hasRange = isConnected
      ? typeof rest[1] === 'number'
      : Boolean(rest[3] || (rest[2] && typeof rest[2] !== 'function'));
    const bytes = hasRange ? slice(data, rest[0], rest[1]) : join(data);
    if (hasRange) rest = rest.slice(2);
    const callback = rest.find((value) => typeof value === 'function');
    const [given, address] = rest.map((value) => (value === callback ? undefined : value));
    if (isConnected && (address || (hasRange && given !== undefined))) throw netError('ERR_SOCKET_DGRAM_IS_CONNECTED');
    const port = isConnected ? undefined : checkPort(given, 'Port', false);
    if (address != null) checkType(address, 'string', 'address');
    this[HANDLE]();

    /** @param {unknown} error @param {string} [host] */
    const finish = (error, host) => {
      if (error) return nextTick(() => (callback ? callback(error) : this.emit('error', error)));
      const refusal = host === undefined ? undefined : this.#refusalOf(host);
      if (refusal) return callback && nextTick(callback, refusal);
      /** @param {number} result */
      const report = (result) =>
        result < 0 ? callback(addressError(result, 'send', address ?? host, port)) : callback(null, result);
      this.#handle?.send(bytes, host, port, callback && report);
    };
    this.#whenBound((error) => {
      const host = address || this.#loopback;
      if (error) callback?.(error);
      else if (isConnected) finish(null);
      // With no wait, a datagram that is sent just before `close` still goes out.
      else if (this.#options.lookup === undefined && isIP(host) === this.#version) finish(null, host);
      else this.#lookup(host, finish);
    });
  }

  /** @param {() => void} [callback] */
  close(callback) {
    const handle = this[HANDLE]();
    if (typeof callback === 'function') this.on('close', callback);
    if (this.#waiting.length > 0) {
      this.#waiting.push(() => this.#handle && this.close());
    } else {
      this.#handle = null;
      handle.close();
      nextTick(() => this.emit('close'));
    }
    return this;
  }

  async [Symbol.asyncDispose]() {
    if (this.#handle !== null) await new Promise((resolve) => this.close(() => resolve(undefined)));
  }

  address() {
    const address = {};
    const errno = this[HANDLE]().getsockname(address);
    if (errno < 0) throw errnoError(errno, 'getsockname');
    return address;
  }

  remoteAddress() {
    const [handle, address] = [this[HANDLE](), {}];
    if (this.#connected !== 'yes') throw netError('ERR_SOCKET_DGRAM_NOT_CONNECTED');
    const errno = handle.getpeername(address);
    if (errno < 0) throw errnoError(errno, 'getpeername');
    return address;
  }

  /** For passing the socket to a child process. */
  get _handle() {
    return this.#handle;
  }

  ref() {
    this.#handle?.ref();
    return this;
  }

  unref() {
    this.#handle?.unref();
    return this;
  }
}

Object.assign(Socket.prototype, optionMethods);

/** @param {unknown} type @param {any} [listener] */
const createSocket = (type, listener) => new Socket(type, listener);

module.exports = { Socket, createSocket };
