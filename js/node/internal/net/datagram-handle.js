// A UDP socket, below dgram.Socket, and the one way by which that gets one.

const { contextForTask, isClosing, nextTick, queueClose } = require('core/loop');
const { Queue } = require('base/queue');
const { Buffer } = require('node/buffer');
const { copyBytes } = require('node/internal/buffer/view');
const { ERRNO, addressError, errnoError, netError } = require('node/internal/net/errors');
const { Handle, deliver, openBound, READABLE, WRITABLE, ACTIVE, BUSY } = require('node/internal/net/handle');
const { sharedBuffer } = require('node/internal/net/stream-handle');

/**
 * @typedef {{ address: string, port: number, addressType: number, fd?: number, exclusive?: boolean, ipv6Only?: boolean,
 *   reuseAddr?: boolean, reusePort?: boolean }} BindRequest
 * @typedef {{ address: string, family: string, port: number, size: number }} Sender
 * @typedef {((countOrErrno: number) => void) | undefined} Sent
 * @typedef {{ bytes: Uint8Array, host?: string, port?: number, done: Sent, context: unknown }} Outgoing
 */

const native = binding('sockets');

const RECEIVES_PER_TURN = 32;

class DatagramHandle extends Handle {
  #isReceiving = false;
  /** What the kernel had no room for. @type {InstanceType<typeof Queue<Outgoing>>} */
  #queue = new Queue();
  queuedBytes = 0;
  /** @type {(errno: number, message?: Uint8Array, sender?: Sender) => void} */
  onmessage = () => {};

  /** @param {number} [id] */
  constructor(id) {
    super();
    if (id === undefined) return;
    native.unblock(id);
    this.adopt(id);
  }

  get queuedCount() {
    return this.#queue.length;
  }

  start() {
    this.#isReceiving = true;
    this.#watch();
  }

  #watch() {
    const isSending = this.#queue.length > 0;
    this.setFlag(ACTIVE, this.#isReceiving);
    this.setFlag(BUSY, isSending);
    native.watch(this.id, (this.#isReceiving ? READABLE : 0) | (isSending ? WRITABLE : 0));
  }

  /** @param {string} host @param {number} port */
  connect(host, port) {
    return native.connect(this.id, host, port);
  }

  /** `done` is never called at once. @param {Uint8Array} bytes @param {string | undefined} host @param {number | undefined} port @param {Sent} done */
  send(bytes, host, port, done) {
    const result = this.#queue.length === 0 ? native.sendTo(this.id, bytes, host, port) : ERRNO.EAGAIN;
    if (result !== ERRNO.EAGAIN) return done && nextTick(done, result);
    this.#queue.push({ bytes, host, port, done, context: contextForTask() });
    this.queuedBytes += bytes.length;
    if (this.#queue.length === 1) this.#watch();
  }

  #flush() {
    for (let left = this.#queue.length; left > 0 && this.#queue.length > 0; left--) {
      const { bytes, host, port, done, context } = this.#queue.peek();
      const result = native.sendTo(this.id, bytes, host, port);
      if (result === ERRNO.EAGAIN) return;
      this.#queue.shift();
      this.queuedBytes -= bytes.length;
      if (this.#queue.length === 0) this.#watch();
      if (done) deliver(done, this, [result], context);
    }
  }

  ready() {
    this.#flush();
    for (let left = RECEIVES_PER_TURN; left > 0 && this.#isReceiving && !isClosing(); left--) {
      const result = native.receiveFrom(this.id, sharedBuffer());
      if (result === ERRNO.EAGAIN) return;
      if (typeof result === 'number') return deliver(this.onmessage, this, [result], this.context);
      const { 0: address, 1: port, 2: version, 3: size } = result;
      const message = Buffer.allocUnsafe(size);
      copyBytes(sharedBuffer(), 0, size, message, 0);
      const sender = { address, family: version === 4 ? 'IPv4' : 'IPv6', port, size };
      deliver(this.onmessage, this, [0, message, sender], this.context);
    }
  }

  /** @param {() => void} [callback] */
  close(callback) {
    this.#isReceiving = false;
    this.queuedBytes = 0;
    for (const { done, context } of this.#queue.drain()) if (done) queueClose(() => done(ERRNO.ECANCELED), context);
    super.close(callback);
  }
}

/** Binds, or throws. @param {BindRequest} request */
function openDatagram(request) {
  const { fd, address, port } = request;
  const id = fd === undefined ? openBound(request, true, Boolean(request.reuseAddr)) : native.adopt(fd, true);
  if (id < 0) throw fd === undefined ? addressError(id, 'bind', address, port) : errnoError(id, 'open');
  const kind = fd === undefined ? 'udp' : String(native.kind(id));
  if (kind === 'udp') return Object.assign(new DatagramHandle(id), { original: fd ?? -1 });
  native.close(id);
  throw netError('ERR_INVALID_FD_TYPE', kind.split('-')[0].toUpperCase());
}

/** A cluster's worker replaces `acquire`. */
const datagramBinding = {
  /** @param {any} _socket @param {BindRequest} request @param {(error: unknown, handle?: any) => void} done */
  acquire(_socket, request, done) {
    let handle;
    try {
      handle = openDatagram(request);
    } catch (error) {
      return done(error);
    }
    done(null, handle);
  },
};

module.exports = { DatagramHandle, datagramBinding, openDatagram };
