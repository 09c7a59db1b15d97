// The handle of a TLSSocket over any Duplex, such as another TLSSocket: its records pass through JavaScript.

const { getAsyncContext, nextTick, queueClose } = require('core/loop');
const { Buffer } = require('node/buffer');
const { ERRNO, errnoError } = require('node/internal/net/errors');
const { PENDING, sharedBuffer } = require('node/internal/net/stream-handle');
const { asBuffer } = require('node/internal/tls/bytes');
const { toBytes } = require('node/internal/net/write-queue');

const native = binding('tls');

/** @typedef {(errno: number) => void} Done */

class RelayHandle {
  /** @type {Resource | undefined} */
  target;
  /** @type {any} */
  owner;
  /** @type {any} */
  handshake;
  /** @type {{ onBytes(bytes: Uint8Array, count: number): void, buffer?: Uint8Array } | null} */
  consumer = null;
  /** @type {(chunk: Uint8Array) => void} */
  onread = () => {};
  /** @type {Done} */
  onend = () => {};
  fd = -1;
  isSecure = true;
  reading = false;
  bytesRead = 0;
  bytesWritten = 0;
  writeQueueSize = 0;

  #stream;
  #isClosed = false;
  #isReleased = false;
  #hasEnded = false;
  #isPumping = false;
  #isWakeDue = false;
  /** Writes that the stream has yet to finish. */
  #unfinished = 0;
  /** @type {Error | undefined} */
  #error;
  /** Null bytes end the output. @type {{ bytes: Uint8Array | null, done: Done }[]} */
  #queue = [];

  /** @param {any} stream */
  constructor(stream) {
    this.#stream = stream;
  }

  /** @param {(socket: undefined) => Resource | undefined} start */
  startTls(start) {
    const target = /** @type {Resource} */ (this.target = start(undefined));
    /** @param {unknown} records */
    const feed = (records) => {
      if (this.#isClosed) return;
      if (records !== null && !ArrayBuffer.isView(records)) {
        const message = 'Stream has StringDecoder set or is in objectMode';
        return this.owner.destroy(require('base/errors').nodeError(Error, 'ERR_STREAM_WRAP', message));
      }
      native.feed(target, records);
      this.#pump();
    };
    this.#stream.on('data', feed).on('end', () => feed(null));
    if (this.#stream.readableEnded) native.feed(target, null);
    this.#stream.resume();
  }

  /** Sends the records so far. @param {Done} [done] */
  send(done) {
    const records = this.target && native.takeOutput(this.target);
    if (!records) return done && nextTick(done, 0);
    if (this.#stream.writableEnded || this.#stream.destroyed) return done && nextTick(done, ERRNO.EPIPE);
    this.#unfinished++;
    this.#stream.write(asBuffer(records), (/** @type {Error | undefined} */ error) => {
      this.#unfinished--;
      if (error) this.#error = error;
      if (done) nextTick(done, error ? ERRNO.EPROTO : 0);
      this.wake();
    });
  }

  allowData() {
    this.#isReleased = true;
    this.wake();
  }

  wake() {
    if (this.#isWakeDue) return;
    this.#isWakeDue = true;
    nextTick(() => {
      this.#isWakeDue = false;
      this.#pump();
    });
  }

  #pump() {
    if (this.#isClosed || !this.target) return;
    // A stream may answer a write before it returns.
    if (this.#isPumping) return this.wake();
    this.#isPumping = true;
    try {
      if (!this.#isReleased) this.handshake.advance();
      if (this.#isReleased) this.#decrypt();
      if (this.#isReleased) this.#encrypt();
      if (this.#isReleased) this.handshake.poll();
    } finally {
      this.#isPumping = false;
    }
    if (this.#isClosed) return;
    if (this.#isReleased ? !this.reading && !this.#hasEnded : this.handshake.isPaused) this.#stream.pause();
    else this.#stream.resume();
  }

  #decrypt() {
    while (this.reading && this.target && !this.#hasEnded) {
      const { consumer } = this;
      const room = consumer?.buffer ?? sharedBuffer();
      const count = native.decrypt(this.target, room);
      this.handshake.poll();
      if (count === undefined || !this.target) return;
      if (typeof count !== 'number' || count === 0) {
        this.#hasEnded = true;
        if (count !== 0) this.#error = count;
        return this.onend(count === 0 ? 0 : ERRNO.EPROTO);
      }
      this.bytesRead += count;
      this.owner._unrefTimer();
      if (consumer) consumer.onBytes(room, count);
      else this.onread(Buffer.from(room.subarray(0, count)));
    }
  }

  #encrypt() {
    while (this.target && this.#queue.length > 0 && this.#unfinished === 0) {
      const [next] = this.#queue;
      const { bytes, done } = next;
      const taken = native.encrypt(this.target, bytes);
      if (taken === undefined) return this.send();
      if (typeof taken !== 'number') {
        this.#error = taken;
        this.#queue.shift();
        this.writeQueueSize -= bytes?.length ?? 0;
        nextTick(done, ERRNO.EPROTO);
        continue;
      }
      this.writeQueueSize -= taken;
      if (bytes && taken < bytes.length) {
        next.bytes = bytes.subarray(taken);
        this.send();
        continue;
      }
      this.#queue.shift();
      // A peer that has gone needs no notice.
      this.send(bytes ? done : () => done(0));
      if (!bytes && !this.#stream.writableEnded) this.#stream.end();
    }
  }

  /** @param {Uint8Array | null} bytes @param {Done} done */
  #enqueue(bytes, done) {
    if (this.#isClosed) return ERRNO.EBADF;
    this.#queue.push({ bytes, done: (errno) => done?.call(this, errno) });
    this.owner._unrefTimer();
    this.writeQueueSize += bytes?.length ?? 0;
    this.bytesWritten += bytes?.length ?? 0;
    if (this.#isReleased) this.#encrypt();
    else this.handshake.begin();
    return PENDING;
  }

  /** @param {any} data @param {boolean} isLatin1 @param {Done} done */
  write(data, isLatin1, done) {
    return this.#enqueue(toBytes(data, isLatin1), done);
  }

  /** @param {any[]} pieces @param {Done} done */
  writev(pieces, done) {
    const buffers = [];
    for (let index = 0; index < pieces.length; index += 2) {
      buffers.push(toBytes(pieces[index], pieces[index + 1]));
    }
    return this.#enqueue(Buffer.concat(buffers), done);
  }

  /** @param {Done} done */
  shutdown(done) {
    return this.#enqueue(null, done);
  }

  readStart() {
    this.reading = true;
    this.wake();
    return 0;
  }

  readStop() {
    this.reading = false;
    return 0;
  }

  /** @param {() => void} [callback] */
  close(callback) {
    this.#isClosed = true;
    this.target = undefined;
    for (const { done } of this.#queue.splice(0)) nextTick(done, ERRNO.ECANCELED);
    if (callback) queueClose(callback, getAsyncContext());
  }

  takeError() {
    return this.#error;
  }

  /** @param {number} errno @param {string} syscall */
  errorFor(errno, syscall) {
    return (errno === ERRNO.EPROTO && this.#error) || errnoError(errno, syscall);
  }

  /** Whatever is below keeps the loop alive. */
  keepAlive() {}

  ref() {
    this.#stream.ref?.();
  }

  unref() {
    this.#stream.unref?.();
  }

  hasRef() {
    return this.#stream._handle?.hasRef?.() ?? true;
  }
}

// These concern the socket at the bottom, if there is one.
for (const name of ['getsockname', 'getpeername', 'setNoDelay', 'setKeepAlive', 'setOption']) {
  /** @type {any} */ (RelayHandle.prototype)[name] = function (/** @type {unknown[]} */ ...values) {
    return this.handshake.below._handle?.[name]?.(...values) ?? (name.startsWith('get') ? ERRNO.ENOTSOCK : 0);
  };
}

module.exports = { RelayHandle };
