// Sockets and servers that go with a message to another process. The names of their types are Node's.

const { loaded } = require('core/require');
const { nodeError } = require('base/errors');
const { Handle } = require('node/internal/net/handle');
const { StreamHandle } = require('node/internal/net/stream-handle');

const native = binding('sockets');

/** @typedef {InstanceType<typeof import('node/internal/child-process/channel').Channel>} Channel */
/**
 * @typedef {object} Parcel
 * @property {object} envelope the message, inside the one that announces a handle
 * @property {() => number} take duplicates the descriptor, and gives its id or an errno
 */

const sentSockets = () => require('node/internal/child-process/sent-sockets');

/** @param {unknown} value @param {string} module @param {string} name */
function isInstance(value, module, name) {
  const Class = loaded(module)?.[name];
  return Class !== undefined && value instanceof Class;
}

/** @param {any} given */
function typeOf(given) {
  if (given instanceof Handle) return native.kind(given.id) === 'udp' ? 'dgram.Native' : 'net.Native';
  if (isInstance(given, 'node/internal/net/socket', 'Socket') && !given.encrypted) return 'net.Socket';
  if (isInstance(given, 'node/internal/net/server', 'Server')) return 'net.Server';
  if (isInstance(given, 'node/dgram', 'Socket')) return 'dgram.Socket';
  throw nodeError(TypeError, 'ERR_INVALID_HANDLE_TYPE', 'This handle type cannot be sent');
}

/** The connection is the other process's from now on. @param {any} socket */
function giveUp(socket) {
  const handle = socket._handle;
  socket.setTimeout(0);
  socket._handle = null;
  if (socket._server) socket._server._connections--;
  socket._server = null;
  handle.readStop();
  const close = () => handle.close();
  if (handle.writeQueueSize > 0) handle.write('', false, close);
  else close();
  socket.destroy();
}

/**
 * `undefined` if it is closed: the message then goes alone.
 * @param {Channel} channel @param {unknown} msg @param {any} given @param {{ keepOpen?: boolean }} [options]
 * @returns {Parcel | undefined}
 */
function pack(channel, msg, given, options) {
  const type = typeOf(given);
  const handle = given instanceof Handle ? given : given._handle;
  if (!handle) return undefined;
  // A cluster's primary accepts for it, so there is no socket to send.
  if (!(handle instanceof Handle)) typeOf(handle);
  if (handle.id < 0) return undefined;
  const server = type === 'net.Socket' ? given.server : undefined;
  const dgramType = type === 'dgram.Socket' ? given.type : undefined;
  return {
    envelope: { cmd: 'NODE_HANDLE', type, msg, key: server?._connectionKey, dgramType },
    take() {
      const id = native.adopt(handle.fd, true);
      if (id >= 0 && server) sentSockets().noteSent(channel, server);
      if (id >= 0 && type === 'net.Socket' && !options?.keepOpen) giveUp(given);
      return id;
    },
  };
}

/** @param {Channel} channel @param {{ type: string, key?: string, dgramType?: string }} envelope @param {number} id */
function unpack(channel, { type, key, dgramType }, id) {
  if (type.startsWith('dgram.')) {
    const handle = new (require('node/internal/net/datagram-handle').DatagramHandle)(id);
    return type === 'dgram.Native' ? handle : require('node/dgram').createSocket(dgramType).bind(handle);
  }
  if (type === 'net.Server' || String(native.kind(id)).endsWith('listener')) {
    const handle = new (require('node/internal/net/listen-handle').ListenHandle)(id);
    return type === 'net.Native' ? handle : new (require('node/internal/net/server').Server)().listen(handle);
  }
  const handle = new StreamHandle(id);
  if (type === 'net.Native') return handle;
  const socket = new (require('node/internal/net/socket').Socket)({ handle });
  if (key !== undefined) sentSockets().noteReceived(channel, key, socket);
  return socket;
}

module.exports = { pack, unpack };
