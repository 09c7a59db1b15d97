// The methods of dgram.Socket that only set or read an option.

const { checkType, nodeError } = require('base/errors');
const { ERRNO, describeErrno, errnoError, netError } = require('node/internal/net/errors');

const native = binding('sockets');

/** The socket's handle. It throws if the socket is closed, and binds it first if asked to. */
const HANDLE = Symbol('handle');

/** @param {number} errno @param {string} syscall */
function check(errno, syscall) {
  if (errno < 0) throw errnoError(errno, syscall);
}

/** @param {any} socket @param {string} name @param {number | boolean} value */
const setForVersion = (socket, name, value) => socket[HANDLE]().setOption(`${name}${socket.type.at(-1)}`, value);

/** @param {any} socket @param {string} name @param {number} hops @param {number} least @param {string} syscall */
function setHops(socket, name, hops, least, syscall) {
  checkType(hops, 'number', 'ttl');
  check(hops >= least && hops <= 255 ? setForVersion(socket, name, hops) : ERRNO.EINVAL, syscall);
  return hops;
}

/** @param {any} socket @param {string} syscall @param {string} group @param {string} [on] @param {string} [source] */
function setMembership(socket, syscall, group, on, source) {
  socket[HANDLE]();
  if (syscall.includes('Source')) {
    checkType(source, 'string', 'sourceAddress');
    checkType(group, 'string', 'groupAddress');
  } else if (!group) {
    throw netError('ERR_MISSING_ARGS', '"multicastAddress" argument');
  }
  const { id } = socket[HANDLE](true);
  check(native.setMembership(id, syscall.startsWith('add'), `${group}`, on ? `${on}` : undefined, source), syscall);
}

/** Reads it if there is no size. @param {any} socket @param {'receiveBuffer' | 'sendBuffer'} name @param {number} [size] */
function bufferSize(socket, name, size) {
  const handle = socket[HANDLE]();
  const result =
    size === undefined ? handle.getOption(name) : size < 2 ** 31 ? handle.setOption(name, size) : ERRNO.EINVAL;
  if (result >= 0) return result;
  const [code, message] = describeErrno(result);
  const syscall = name === 'sendBuffer' ? 'uv_send_buffer_size' : 'uv_recv_buffer_size';
  const text = `Could not get or set buffer size: ${syscall} returned ${code} (${message})`;
  const info = { errno: result, code, message, syscall };
  throw Object.assign(nodeError(Error, 'ERR_SOCKET_BUFFER_SIZE', text), {
    name: 'SystemError',
    info,
    errno: result,
    syscall,
  });
}

/** @param {number} size */
function checkSize(size) {
  if (size >>> 0 !== size) throw netError('ERR_SOCKET_BAD_BUFFER_SIZE');
  return size;
}

const optionMethods = {
  /** @this {any} @param {boolean} isOn */
  setBroadcast(isOn) {
    check(this[HANDLE]().setOption('broadcast', Boolean(isOn)), 'setBroadcast');
  },
  /** @param {number} hops */
  setTTL(hops) {
    return setHops(this, 'hops', hops, 1, 'setTTL');
  },
  /** @param {number} hops */
  setMulticastTTL(hops) {
    return setHops(this, 'multicastHops', hops, -1, 'setMulticastTTL');
  },
  /** @param {boolean} isOn */
  setMulticastLoopback(isOn) {
    check(setForVersion(this, 'multicastLoop', Boolean(isOn)), 'setMulticastLoopback');
    return isOn;
  },
  /** @this {any} @param {string} address */
  setMulticastInterface(address) {
    const { id } = this[HANDLE]();
    checkType(address, 'string', 'interfaceAddress');
    check(native.setMulticastInterface(id, address), 'setMulticastInterface');
  },
  /** @param {string} group @param {string} [on] */
  addMembership(group, on) {
    setMembership(this, 'addMembership', group, on);
  },
  /** @param {string} group @param {string} [on] */
  dropMembership(group, on) {
    setMembership(this, 'dropMembership', group, on);
  },
  /** @param {string} source @param {string} group @param {string} [on] */
  addSourceSpecificMembership(source, group, on) {
    setMembership(this, 'addSourceSpecificMembership', group, on, source);
  },
  /** @param {string} source @param {string} group @param {string} [on] */
  dropSourceSpecificMembership(source, group, on) {
    setMembership(this, 'dropSourceSpecificMembership', group, on, source);
  },
  /** @param {number} size */
  setRecvBufferSize(size) {
    bufferSize(this, 'receiveBuffer', checkSize(size));
  },
  /** @param {number} size */
  setSendBufferSize(size) {
    bufferSize(this, 'sendBuffer', checkSize(size));
  },
  getRecvBufferSize() {
    return bufferSize(this, 'receiveBuffer');
  },
  getSendBufferSize() {
    return bufferSize(this, 'sendBuffer');
  },
  /** @this {any} */
  getSendQueueSize() {
    return this[HANDLE]().queuedBytes;
  },
  /** @this {any} */
  getSendQueueCount() {
    return this[HANDLE]().queuedCount;
  },
};

module.exports = { optionMethods, HANDLE };
