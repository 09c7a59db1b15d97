// A connection or a pipe, below net.Socket. Operations give 0 when finished, PENDING if their callback will come, or an errno.

const { checkpoint, isClosing, queueClose, queueTask, reportException, setAsyncContext } = require('core/loop');
const { Buffer } = require('node/buffer');
const { View, copyBytes } = require('node/internal/buffer/view');
const { ERRNO, errnoError } = require('node/internal/net/errors');
const { Handle, deliver, READABLE, WRITABLE, ACTIVE, BUSY } = require('node/internal/net/handle');
const { WriteQueue, BLOCKED, toBytes } = require('node/internal/net/write-queue');

/** @typedef {(errno: number) => void} Done */
/** @typedef {{ onBytes(bytes: Uint8Array, count: number): void, buffer?: Uint8Array }} Consumer */

const native = binding('sockets');

const PENDING = 1;
const READ_SIZE = 64 * 1024;
/** Is added to the count of a read after which there may be more. */
const MORE = 1 << 29;
/** After this many, other sockets and timers get their turn. */
const READS_PER_TURN = 16;
/** Longer text is encoded into memory of its own, since the kernel will not take it at once. */
const LONGEST_TEXT = 128 * 1024;

const allocate = () => new View(binding('text').allocate(READ_SIZE));

/** @type {Uint8Array | undefined} */
let shared;
/** What consumers are lent. */
const sharedBuffer = () => (shared ??= allocate().fill(0));

/** The next read goes here. @type {Uint8Array | undefined} */
let spare;

/** A full read gives the memory away. A shorter one is copied, so that a chunk holds little more than its bytes. @param {number} count */
function takeChunk(count) {
  const bytes = /** @type {Uint8Array} */ (spare);
  if (count === READ_SIZE) {
    spare = undefined;
    return bytes;
  }
  const chunk = Buffer.allocUnsafe(count);
  copyBytes(bytes, 0, count, chunk, 0);
  return chunk;
}

function ignore() {}

class StreamHandle extends Handle {
  /** Events come only when more arrives, so this remembers that some input is unread. */
  #mayRead = false;
  #hasEnded = false;
  #isReadDue = false;
  /** @type {InstanceType<typeof WriteQueue> | null} */
  #queue = null;
  /** @type {Done | null} */
  #onConnected = null;

  isPipe = false;
  isSecure = false;
  reading = false;
  bytesRead = 0;
  sent = 0;
  /** @type {(chunk: Uint8Array) => void} */
  onread = ignore;
  /** @type {Done} */
  onend = ignore;
  /** @type {Consumer | null} */
  consumer = null;
  /** Is told of each read and write. @type {{ touch(): void } | null} */
  idle = null;

  /** @param {number} [id] @param {boolean} [isPipe] is given for a socket that is known not to block */
  constructor(id, isPipe) {
    super();
    this.isPipe = isPipe ?? (id !== undefined && native.kind(id) === 'pipe');
    if (id === undefined) return;
    if (isPipe === undefined) native.unblock(id);
    const errno = native.stream(id, isPipe === undefined && this.isPipe, false);
    if (errno < 0) throw errnoError(errno, 'open');
    this.adopt(id);
  }

  /** Continues what `other` did, which is left closed. @param {StreamHandle} other */
  takeOver(other) {
    this.#mayRead = other.#mayRead;
    [this.#queue, other.#queue] = [other.#queue, null];
    [this.#onConnected, other.#onConnected] = [other.#onConnected, null];
    [this.original, other.original] = [other.original, -1];
    this.isPipe = other.isPipe;
    other.reading = false;
    if (!other.hasRef()) this.unref();
    if (other.id >= 0) this.adopt(other.release());
    this.#noteBusy();
  }

  get connecting() {
    return this.#onConnected !== null;
  }

  get writeQueueSize() {
    return this.#queue === null ? 0 : this.#queue.bytes;
  }

  get bytesWritten() {
    return this.sent + this.writeQueueSize;
  }

  #noteBusy() {
    this.setFlag(BUSY, this.#queue !== null || this.#onConnected !== null);
  }

  /** Makes a socket, unless there is one. @param {number} version of IP, or 0 */
  open(version) {
    const id = this.id < 0 ? native.open(version, false) : this.id;
    if (id < 0) return id;
    this.adopt(id);
    return 0;
  }

  /** @param {string} address @param {number} port -1 for a path @param {Done} done */
  connect(address, port, done) {
    if (this.#onConnected !== null) return ERRNO.EALREADY;
    let errno = native.connect(this.id, address, port);
    if (errno === 0 && (errno = native.stream(this.id, false, true)) < 0) this.release();
    if (errno < 0) return errno;
    this.#onConnected = done;
    this.#noteBusy();
    return PENDING;
  }

  /** Closes the socket of an attempt to connect, so that another can be opened. */
  abandon() {
    this.#onConnected = null;
    this.#mayRead = false;
    native.close(this.release());
  }

  /** @param {number} events */
  ready(events) {
    if (events & READABLE) this.#mayRead = true;
    const onConnected = this.#onConnected;
    if (onConnected !== null) {
      if ((events & WRITABLE) === 0) return;
      this.#onConnected = null;
      this.#noteBusy();
      deliver(onConnected, this, [native.connected(this.id)], this.context);
    }
    // Input comes first: it may say why the peer takes no more.
    this.#read();
    if (this.#queue !== null && (events & WRITABLE || this.isSecure)) this.#flush();
  }

  /** Has `ready` called soon, as if anything could have happened. */
  wake() {
    queueTask(() => {
      setAsyncContext(this.context);
      if (this.id >= 0 && !this.connecting) this.ready(READABLE | WRITABLE);
    });
  }

  readStart() {
    if (this.reading || this.#hasEnded) return 0;
    if (this.id < 0) return ERRNO.ENOTCONN;
    this.setFlag(ACTIVE, (this.reading = true));
    if (this.#mayRead) this.#readSoon();
    return 0;
  }

  readStop() {
    this.setFlag(ACTIVE, (this.reading = false));
    return 0;
  }

  #readSoon() {
    if (this.#isReadDue) return;
    this.#isReadDue = true;
    queueTask(() => {
      this.#isReadDue = false;
      setAsyncContext(this.context);
      if (this.id >= 0) this.ready(READABLE);
    });
  }

  #read() {
    for (let left = READS_PER_TURN; this.#mayRead && this.reading && !isClosing(); left--) {
      if (left === 0) return this.#readSoon();
      setAsyncContext(this.context);
      try {
        this.#readOnce();
      } catch (error) {
        reportException(error);
      }
      checkpoint();
    }
  }

  #readOnce() {
    const { consumer } = this;
    const bytes = consumer === null ? (spare ??= allocate()) : (consumer.buffer ?? sharedBuffer());
    this.#mayRead = false;
    const result = native.read(this.id, bytes, 0);
    if (this.isSecure) {
      this.afterRead();
      if (this.id < 0) return;
    }
    if (result > 0) {
      const count = result & (MORE - 1);
      this.#mayRead = result >= MORE;
      if (count === 0) return this.#end(ERRNO.ENOBUFS);
      this.bytesRead += count;
      this.idle?.touch();
      if (consumer === null) this.onread(takeChunk(count));
      else consumer.onBytes(bytes, count);
    } else if (result !== ERRNO.EAGAIN) {
      this.#end(result);
    }
  }

  /** Lets TLS report what came before the data. */
  afterRead() {}

  /** @param {number} errno */
  #end(errno) {
    this.#hasEnded = true;
    this.readStop();
    this.onend(errno);
  }

  /** @param {string | ArrayBufferView} data @param {boolean} isLatin1 @param {Done} [done] */
  write(data, isLatin1, done) {
    if (this.id < 0) return ERRNO.EBADF;
    if (typeof data === 'string' && data.length > LONGEST_TEXT) data = toBytes(data, isLatin1);
    const result = this.#queue === null ? native.write(this.id, data, isLatin1) : BLOCKED;
    return result > BLOCKED ? this.#finish(result) : this.#defer([data, isLatin1], BLOCKED - result, done);
  }

  /** @param {any[]} pieces data and `isLatin1` in turn @param {Done} [done] */
  writev(pieces, done) {
    if (this.id < 0) return ERRNO.EBADF;
    for (let i = 0; i < pieces.length; i += 2) {
      const data = pieces[i];
      if (typeof data === 'string' && data.length > LONGEST_TEXT) pieces[i] = toBytes(data, pieces[i + 1]);
    }
    const result = this.#queue === null ? native.writev(this.id, pieces, 0) : BLOCKED;
    return result > BLOCKED ? this.#finish(result) : this.#defer(pieces, BLOCKED - result, done);
  }

  /** @param {string | ArrayBufferView} data not empty @param {number} fd @param {Done} [done] */
  writeWithDescriptor(data, fd, done) {
    if (this.id < 0) return ERRNO.EBADF;
    if (this.#queue === null) return native.passDescriptor(this.id, fd) || this.write(data, false, done);
    const copy = native.adopt(fd, true);
    if (copy < 0) return copy;
    this.#queue.add([data, false], 0, done).passed = copy;
    return PENDING;
  }

  receiveDescriptors() {
    native.takeDescriptor(this.id);
  }

  takeDescriptor() {
    return this.id < 0 ? -1 : native.takeDescriptor(this.id);
  }

  /** @param {Done} [done] */
  shutdown(done) {
    if (this.id < 0) return ERRNO.ENOTCONN;
    const errno = this.#queue === null ? native.shutdown(this.id) : ERRNO.EAGAIN;
    return errno === ERRNO.EAGAIN ? this.#defer(undefined, 0, done) : errno;
  }

  /** @param {number} result a count or an errno */
  #finish(result) {
    if (result < 0) return result;
    this.sent += result;
    this.idle?.touch();
    return 0;
  }

  /** @param {unknown[] | undefined} pieces @param {number} taken @param {Done | undefined} done */
  #defer(pieces, taken, done) {
    this.#finish(taken);
    (this.#queue ??= new WriteQueue()).add(pieces, taken, done);
    this.#noteBusy();
    return PENDING;
  }

  #flush() {
    for (let queue; (queue = this.#queue) !== null;) {
      const before = this.sent;
      const errno = queue.advance(this);
      if (this.sent !== before) this.idle?.touch();
      if (errno === ERRNO.EAGAIN || this.#queue !== queue) return;
      const { done, context } = queue.shift();
      if (queue.requests.length === 0) this.#queue = null;
      this.#noteBusy();
      if (done) deliver(done, this, [errno], context);
    }
  }

  get unsent() {
    return this.#queue?.requests.toArray().flatMap((request) => request.unsent) ?? [];
  }

  /** Empties the queue. The callbacks get `errno` in the close phase. @param {number} errno */
  settleWrites(errno) {
    const queue = this.#queue;
    if (queue === null) return;
    this.#queue = null;
    while (queue.requests.length > 0) {
      const { done, context } = queue.shift();
      if (done) queueClose(() => done.call(this, errno), context);
    }
  }

  /** @param {() => void} [callback] */
  close(callback) {
    this.sent = this.bytesWritten;
    this.settleWrites(ERRNO.ECANCELED);
    this.#onConnected = null;
    this.reading = false;
    super.close(callback);
  }

  /** @param {() => void} [callback] */
  reset(callback) {
    const errno = this.id < 0 ? 0 : native.resetOnClose(this.id);
    this.close(callback);
    return errno;
  }

  takeError() {
    return this.id < 0 ? undefined : native.takeError(this.id);
  }

  /** @param {number} errno @param {string} syscall @returns {Error} */
  errorFor(errno, syscall) {
    return (errno === ERRNO.EPROTO && this.takeError()) || errnoError(errno, syscall);
  }

  /** @param {boolean} isOn */
  setNoDelay(isOn) {
    return this.isPipe ? 0 : this.setOption('noDelay', isOn);
  }

  /** Times are in seconds. A delay of 0 keeps the system's. @param {boolean} isOn */
  setKeepAlive(isOn, delay = 0, interval = 1, count = 10) {
    if (this.isPipe) return 0;
    const errno = this.setOption('keepAlive', isOn);
    if (errno < 0 || !isOn || delay < 1) return errno;
    return (
      this.setOption('keepAliveDelay', delay) ||
      this.setOption('keepAliveInterval', interval || 1) ||
      this.setOption('keepAliveCount', count || 10)
    );
  }
}

module.exports = { StreamHandle, PENDING, sharedBuffer };
