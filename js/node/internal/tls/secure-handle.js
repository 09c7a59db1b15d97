// The handle of a TLSSocket over a socket or a pipe. TLS is layered natively, so no record enters JavaScript.

const { nextTick } = require('core/loop');
const { Buffer } = require('node/buffer');
const { ERRNO, errnoError } = require('node/internal/net/errors');
const { deliver, BUSY, READABLE, WRITABLE } = require('node/internal/net/handle');
const { Socket } = require('node/internal/net/socket');
const { StreamHandle, PENDING } = require('node/internal/net/stream-handle');
const { toBytes } = require('node/internal/net/write-queue');

const native = binding('tls');

/** @typedef {(errno: number) => void} Done */

class SecureHandle extends StreamHandle {
  /** The id, from the moment that it has its layer. @type {number | undefined} */
  target;
  /** @type {any} */
  handshake;
  isSecure = true;
  #isReleased = false;
  /** What was asked for before there was a layer, and would have gone in the clear. @type {[() => number, Done | undefined][]} */
  #early = [];
  #wantsToRead = false;
  #isBusy = false;

  /** @param {(socket: number) => unknown} start */
  startTls(start) {
    start(this.id);
    this.target = this.id;
    if (this.#wantsToRead) this.readStart();
    else this.keepAlive(this.hasRef());
    for (const [operation, done] of this.#early.splice(0)) {
      const outcome = operation();
      if (outcome !== PENDING && done) nextTick(() => done.call(this, outcome));
    }
  }

  /** Is called only within `ready`, which then goes on to the data. */
  allowData() {
    this.#isReleased = true;
    this.setFlag(BUSY, this.#isBusy);
    this.keepAlive(false);
  }

  /** msw and nock call this and the next two, which Node's handles have, to act out a handshake. */
  onhandshakedone() {
    const socket = /** @type {any} */ (this.owner);
    socket.secureConnecting = false;
    socket.alpnProtocol = this.getALPNNegotiatedProtocol();
    socket.emit('secure');
    socket.emit('secureConnect');
  }

  /** @param {unknown} _id @param {Uint8Array} session */
  onnewsession(_id, session) {
    /** @type {any} */ (this.owner).emit('session', session);
  }

  getALPNNegotiatedProtocol() {
    return this.handshake.detail('outcome')?.[0] ?? false;
  }

  /** The layer sends its records itself. */
  send() {}

  /** @param {number} events */
  ready(events) {
    if (this.connecting) return super.ready(events);
    if (!this.#isReleased) {
      deliver(this.handshake.advance, this.handshake, [], this.context);
      if (!this.#isReleased || this.id < 0) return;
      events = READABLE | WRITABLE;
    }
    super.ready(events);
    if (events & WRITABLE && this.id >= 0) deliver(this.afterRead, this, [], this.context);
  }

  afterRead() {
    // Records that wait go out together with a write that does.
    if (this.#isReleased) this.handshake.poll(this.writeQueueSize === 0);
  }

  readStart() {
    this.#wantsToRead = true;
    if (this.target === undefined) return 0;
    this.keepAlive(false);
    return super.readStart();
  }

  readStop() {
    this.#wantsToRead = false;
    return super.readStop();
  }

  /** A write that waits for the handshake does not outweigh `unref`. @param {number} flag @param {boolean} isSet */
  setFlag(flag, isSet) {
    if (flag & BUSY) this.#isBusy = isSet;
    super.setFlag(flag, isSet && (flag !== BUSY || this.#isReleased || this.connecting || this.hasRef()));
  }

  ref() {
    super.ref();
    this.setFlag(BUSY, this.#isBusy);
  }

  unref() {
    this.keepAlive(false);
    super.unref();
    this.setFlag(BUSY, this.#isBusy);
  }

  /** @param {() => number} operation @param {Done | undefined} done */
  #postpone(operation, done) {
    this.#early.push([operation, done]);
    this.handshake.begin();
    return PENDING;
  }

  /** @param {string | ArrayBufferView} data @param {boolean} isLatin1 @param {Done} [done] */
  write(data, isLatin1, done) {
    return this.target === undefined ? this.writev([data, isLatin1], done) : super.write(data, isLatin1, done);
  }

  /** @param {any[]} pieces @param {Done} [done] */
  writev(pieces, done) {
    if (this.target !== undefined) return super.writev(pieces, done);
    const kept = [...pieces];
    return this.#postpone(() => super.writev(kept, done), done);
  }

  /** @param {Done} [done] */
  shutdown(done) {
    return this.target === undefined ? this.#postpone(() => super.shutdown(done), done) : super.shutdown(done);
  }

  /** @param {() => void} [callback] */
  close(callback) {
    this.target = undefined;
    this.handshake.below?._handle?.noteTraffic?.();
    for (const [, done] of this.#early.splice(0)) if (done) nextTick(() => done.call(this, ERRNO.ECANCELED));
    super.close(callback);
  }
}

/** Stands in for the handle that a plain socket has given up: it still has addresses, options, totals and an end. */
class UpgradedHandle {
  isSecure = true;
  /** Its input is now the TLSSocket's, so there is nothing to start. */
  reading = true;
  #secure;
  #traffic = [0, 0];

  /** @param {SecureHandle} secure */
  constructor(secure) {
    this.#secure = secure;
  }

  static {
    const names = 'getsockname getpeername setNoDelay setKeepAlive setOption getOption ref unref hasRef';
    for (const name of names.split(' ')) {
      /** @type {any} */ (this.prototype)[name] = function (/** @type {unknown[]} */ ...values) {
        return this.#secure[name](...values);
      };
    }
  }

  get fd() {
    return this.#secure.fd;
  }

  noteTraffic() {
    const { id } = this.#secure;
    return id < 0 ? this.#traffic : (this.#traffic = binding('sockets').traffic(id));
  }

  get bytesWritten() {
    return this.noteTraffic()[0];
  }

  get bytesRead() {
    return this.noteTraffic()[1];
  }

  readStart() {
    return 0;
  }

  readStop() {
    return 0;
  }

  /** @param {any} data @param {boolean} isLatin1 */
  write(data, isLatin1) {
    const { id } = this.#secure;
    return id < 0 ? ERRNO.EBADF : native.writeBelow(id, toBytes(data, isLatin1));
  }

  /** @param {any[]} pieces */
  writev(pieces) {
    let errno = 0;
    for (let index = 0; index < pieces.length && errno === 0; index += 2)
      errno = this.write(pieces[index], pieces[index + 1]);
    return errno;
  }

  shutdown() {
    const { id } = this.#secure;
    return id < 0 ? 0 : native.writeBelow(id);
  }

  /** @param {number} errno @param {string} syscall */
  errorFor(errno, syscall) {
    return errnoError(errno, syscall);
  }

  /** @param {() => void} [callback] */
  close(callback) {
    this.#secure.owner?.destroy();
    if (callback) require('core/loop').queueClose(callback, this.#secure.context);
  }

  /** @param {() => void} [callback] */
  reset(callback) {
    this.#secure.reset();
    this.close(callback);
  }
}

/** @param {any} stream */
const canLayerOn = (stream) =>
  stream instanceof Socket &&
  !stream.encrypted &&
  (!stream._handle || (stream._handle instanceof StreamHandle && !stream._handle.isSecure));

/** Moves a connected socket's descriptor to the handshake's handle. @param {any} plain @param {any} handshake */
function layerOn(plain, handshake) {
  const { handle } = handshake;
  handle.takeOver(plain._handle);
  plain._handle = new UpgradedHandle(handle);
  const unread = [];
  for (let chunk; plain.readableLength > 0 && (chunk = plain.read()) !== null;) unread.push(Buffer.from(chunk));
  if (unread.length > 0) handshake.unread = Buffer.concat(unread);
}

module.exports = { SecureHandle, canLayerOn, layerOn };
