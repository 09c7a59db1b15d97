// What all sockets have: a place in the native table, events from the loop, and a say in whether the agent lives on.

const loop = require('core/loop');
const { ERRNO } = require('node/internal/net/errors');

const native = binding('sockets');

const READABLE = 1;
const WRITABLE = 2;

/** Reading or listening. It keeps the agent alive unless `unref` was called. */
const ACTIVE = 1;
const REFERENCED = 2;
/** Connecting or writing, which always keeps the agent alive. */
const BUSY = 4;
const KEPT = 8;

/** By id. @type {(Handle | undefined)[]} */
const handles = [];

{
  // The callback would keep the async context of whoever loaded this module.
  const context = loop.getAsyncContext();
  loop.setAsyncContext(undefined);
  native.onReady((id, events) => {
    const handle = handles[id];
    if (handle === undefined) return;
    loop.setAsyncContext(handle.context);
    handle.ready(events);
  });
  loop.setAsyncContext(context);
}

/** @param {number} flags */
const holds = (flags) => flags >= BUSY || flags === (ACTIVE | REFERENCED);

/** @param {NativeAddress | number} address @param {any} out */
function fillAddress(address, out) {
  if (typeof address === 'number') return address;
  if (address[2] === 0) return 0;
  out.address = address[0];
  out.family = address[2] === 4 ? 'IPv4' : 'IPv6';
  out.port = address[1];
  return 0;
}

/** @param {number} fd */
function closeQuietly(fd) {
  try {
    require('node/fs').closeSync(fd);
  } catch {
    // The script has closed it already, or it belongs to another socket.
  }
}

class Handle {
  #flags = REFERENCED;
  id = -1;
  /** @type {any} */
  owner = null;
  context = loop.contextForTask();
  /** A script's descriptor that this handle duplicates, and closes with itself. */
  original = -1;

  get fd() {
    return native.descriptor(this.id);
  }

  /** @param {number} id */
  adopt(id) {
    this.id = id;
    while (handles.length < id) handles.push(undefined);
    handles[id] = this;
  }

  /** Gives up the id, and leaves the descriptor open. */
  release() {
    const { id } = this;
    if (id >= 0) handles[id] = undefined;
    this.id = -1;
    this.setFlag(ACTIVE | BUSY | KEPT, false);
    return id;
  }

  /** @param {number} _events */
  ready(_events) {}

  /** @param {number} flag @param {boolean} isSet */
  setFlag(flag, isSet) {
    const before = this.#flags;
    const after = (this.#flags = isSet ? before | flag : before & ~flag);
    if (holds(before) === holds(after)) return;
    if (holds(after)) loop.hold();
    else loop.release();
  }

  ref() {
    this.setFlag(REFERENCED, true);
  }

  unref() {
    this.setFlag(REFERENCED, false);
  }

  get isHolding() {
    return holds(this.#flags);
  }

  hasRef() {
    return (this.#flags & REFERENCED) !== 0;
  }

  /** @param {boolean} isKept */
  keepAlive(isKept) {
    this.setFlag(KEPT, isKept && this.id >= 0);
  }

  /** @param {() => void} [callback] */
  close(callback) {
    native.close(this.release());
    if (this.original > 2) closeQuietly(this.original);
    this.original = -1;
    if (callback) loop.queueClose(callback, this.context);
  }

  /** @param {object} out */
  getsockname(out) {
    return fillAddress(native.localAddress(this.id), out);
  }

  /** @param {object} out */
  getpeername(out) {
    return fillAddress(native.peerAddress(this.id), out);
  }

  /** The name of a bound Unix socket, or ''. */
  get path() {
    const address = native.localAddress(this.id);
    return typeof address === 'number' || address[2] !== 0 ? '' : address[0];
  }

  /** @param {SocketOption} name @param {number | boolean} value */
  setOption(name, value) {
    return native.setOption(this.id, name, +value);
  }

  /** @param {SocketOption} name */
  getOption(name) {
    return native.getOption(this.id, name);
  }
}

/**
 * Calls a script's callback as one task. Only for code that the loop calls.
 * @param {Function} callback @param {unknown} receiver @param {unknown[]} args @param {unknown} context
 */
function deliver(callback, receiver, args, context) {
  if (loop.isClosing()) return;
  loop.invoke(callback, receiver, args, context);
  loop.checkpoint();
}

/**
 * A new socket that is bound: its id, or an errno.
 * @param {{ address: string, port: number, addressType: number, ipv6Only?: boolean, reusePort?: boolean }} request
 * @param {boolean} isDatagram @param {boolean} reusesAddress
 */
function openBound({ address, port, addressType, ipv6Only, reusePort }, isDatagram, reusesAddress) {
  const isPath = addressType === -1;
  const id = native.open(isPath ? 0 : addressType, isDatagram);
  if (id < 0) return id;
  if (reusesAddress && !isPath) native.setOption(id, 'reuseAddress', 1);
  if (addressType === 6) native.setOption(id, 'ipv6Only', ipv6Only ? 1 : 0);
  const errno = (reusePort && native.setOption(id, 'reusePort', 1)) || native.bind(id, address, isPath ? -1 : port);
  if (errno === 0) return id;
  native.close(id);
  // Node reports a missing folder as Windows does.
  return errno === ERRNO.ENOENT ? ERRNO.EACCES : errno;
}

module.exports = { Handle, deliver, handles, openBound, READABLE, WRITABLE, ACTIVE, BUSY };
