// What `fs.promises.open` gives.

const { defineInterface } = require('core/interface');
const { MessageChannel, endpointOf } = require('web/message-port');
const EventEmitter = require('node/events');
const { toOptions, toOwnOptions } = require('node/internal/fs/arguments');
const { promised } = require('node/internal/fs/forms');
const { BY_DESCRIPTOR: fs, BY_PATH } = require('node/internal/fs/operations');

/** @typedef {import('node/internal/fs/forms').Operation} Operation */
/** @typedef {InstanceType<typeof import('web/message-port').MessagePort>} Port */

const native = binding('fs');

/** The descriptor, for a stream that keeps the handle as long as it uses the number. */
const BORROW = Symbol('borrow');
const CLOSED = -1;
const WEB_CHUNK_SIZE = 65536;

/** @param {Operation} operation @param {string} countKey @param {string} bufferKey @returns {Operation} */
const withCount =
  (operation, countKey, bufferKey) =>
  (done, ...args) =>
    operation((error, count, buffer) => done?.(error, { [countKey]: count, [bufferKey]: buffer }), ...args);

const read = withCount(fs.read, 'bytesRead', 'buffer');
const readv = withCount(fs.readv, 'bytesRead', 'buffers');
const write = withCount(fs.write, 'bytesWritten', 'buffer');
const writev = withCount(fs.writev, 'bytesWritten', 'buffers');

/** Whether `data` is a stream or other iterable of chunks. @param {any} data */
const isChunked = (data) =>
  typeof data === 'object' &&
  data !== null &&
  !ArrayBuffer.isView(data) &&
  (Symbol.asyncIterator in data || Symbol.iterator in data);

/** @param {string} syscall */
const closedError = (syscall) => Object.assign(new Error('file closed'), { code: 'EBADF', syscall });

/** @typedef {{ destroyed: boolean, readableEnded?: boolean, writableFinished?: boolean }} Borrower */

/** @param {Borrower} stream */
const isDone = (stream) => stream.destroyed || stream.readableEnded || stream.writableFinished;

class FileHandle extends EventEmitter {
  #fd;
  #pendingCount = 0;
  /** The streams that may still use the descriptor. @type {Set<Borrower> | undefined} */
  #borrowers;
  /** @type {(() => void) | undefined} */
  #onIdle;
  /** @type {Promise<void> | undefined} */
  #closing;

  /** @param {number} fd */
  constructor(fd) {
    super();
    this.#fd = fd;
    native.closeWhenCollected(this, fd);
  }

  static {
    /**
     * A port owns the descriptor on the way, so the sender may end, and a message that is lost closes it.
     * @param {FileHandle} handle
     */
    function transfer(handle) {
      const { port1, port2 } = new MessageChannel();
      native.keepOpen(handle.#fd);
      native.sendWithPort(endpointOf(port2).id, handle.#fd);
      port1.close();
      handle.#fd = CLOSED;
      return [port2];
    }
    /** @param {Port[]} ports */
    function receive([port]) {
      const fd = native.receiveFromPort(endpointOf(port).id);
      // A port cannot be closed while the message that brings it is being decoded.
      require('core/loop').nextTick(() => port.close());
      return new FileHandle(fd);
    }
    const canTransfer = (/** @type {FileHandle} */ handle) =>
      handle.#fd !== CLOSED && handle.#pendingCount === 0 && [...(handle.#borrowers ?? [])].every(isDone);
    defineInterface(this, { clone: { module: 'node/internal/fs/file-handle', canTransfer, transfer, receive } });
  }

  /** A script that has seen the number may use it without the handle, so collection no longer closes it. */
  get fd() {
    const fd = this.#fd;
    native.keepOpen(fd);
    return fd;
  }

  /** @param {Borrower} stream */
  [BORROW](stream) {
    (this.#borrowers ??= new Set()).add(stream);
    for (const earlier of this.#borrowers) if (earlier !== stream && isDone(earlier)) this.#borrowers.delete(earlier);
    return this.#fd;
  }

  /** @param {string} syscall @param {Operation} operation @param {unknown[]} args @returns {Promise<any>} */
  #run(syscall, operation, ...args) {
    return new Promise((resolve, reject) => {
      if (this.#fd === CLOSED) throw closedError(syscall);
      operation(
        (error, result) => {
          if (error) reject(error);
          else resolve(result);
          this.#endOperation();
        },
        this.#fd,
        ...args,
      );
      this.#pendingCount++;
    });
  }

  #endOperation() {
    if (--this.#pendingCount === 0) this.#onIdle?.();
  }

  /** @param {unknown[]} args */
  read(...args) {
    return this.#run('read', read, ...args);
  }
  /** @param {unknown[]} args */
  readv(...args) {
    return this.#run('readv', readv, ...args);
  }
  /** @param {unknown[]} args */
  write(...args) {
    return this.#run('write', write, ...args);
  }
  /** @param {unknown[]} args */
  writev(...args) {
    return this.#run('writev', writev, ...args);
  }
  /** @param {unknown} [options] */
  readFile(options) {
    return this.#run('readFile', BY_PATH.readFile, options);
  }
  /** @param {unknown} [options] */
  stat(options) {
    return this.#run('fstat', fs.fstat, options);
  }
  /** @param {number} [length] */
  truncate(length) {
    return this.#run('ftruncate', fs.ftruncate, length);
  }
  sync() {
    return this.#run('fsync', fs.fsync);
  }
  datasync() {
    return this.#run('fdatasync', fs.fdatasync);
  }
  /** @param {number | string} mode */
  chmod(mode) {
    return this.#run('fchmod', fs.fchmod, mode);
  }
  /** @param {number} uid @param {number} gid */
  chown(uid, gid) {
    return this.#run('fchown', fs.fchown, uid, gid);
  }
  /** @param {unknown} atime @param {unknown} mtime */
  utimes(atime, mtime) {
    return this.#run('futimes', fs.futimes, atime, mtime);
  }
  /** @param {unknown} data @param {unknown} [options] */
  appendFile(data, options) {
    return this.writeFile(data, options);
  }

  /** @param {any} data @param {unknown} [given] */
  async writeFile(data, given) {
    if (!isChunked(data)) return this.#run('writeFile', BY_PATH.writeFile, data, given);
    const { encoding, signal, flush } = toOptions(given);
    const fd = this.#fd;
    if (fd === CLOSED) throw closedError('writeFile');
    // The chunks are one operation, so `close` waits for the last of them.
    this.#pendingCount++;
    try {
      for await (const chunk of data) await promised(BY_PATH.writeFile, fd, chunk, { encoding, signal });
      if (signal?.aborted) throw require('base/errors').abortError(signal);
      if (flush) await promised(fs.fsync, fd);
    } finally {
      this.#endOperation();
    }
  }

  /** Waits for the operations under way. */
  close() {
    const { fd } = this;
    if (fd === CLOSED) return this.#closing ?? Promise.resolve();
    this.#fd = CLOSED;
    const close = () => promised(fs.close, fd).finally(() => (this.#closing = undefined));
    this.#closing =
      this.#pendingCount === 0 ? close() : new Promise((idle) => (this.#onIdle = () => idle(0))).then(close);
    this.emit('close');
    return this.#closing;
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }

  /** @param {unknown} [options] */
  createReadStream(options) {
    return require('node/fs').createReadStream(undefined, { ...toOwnOptions(options), fd: this });
  }

  /** @param {unknown} [options] */
  createWriteStream(options) {
    return require('node/fs').createWriteStream(undefined, { ...toOwnOptions(options), fd: this });
  }

  /** @param {unknown} [options] */
  readLines(options) {
    return require('node/readline').createInterface({ input: this.createReadStream(options), crlfDelay: Infinity });
  }

  readableWebStream({ autoClose = false } = {}) {
    const finish = () => (autoClose ? this.close() : undefined);
    /** @param {any} controller */
    const pull = async (controller) => {
      const request = controller.byobRequest;
      const { bytesRead } = await this.read(request.view);
      if (bytesRead === 0) {
        await finish();
        controller.close();
      }
      request.respond(bytesRead);
    };
    const { ReadableStream } = require('web/streams');
    return new ReadableStream({ type: 'bytes', autoAllocateChunkSize: WEB_CHUNK_SIZE, pull, cancel: finish });
  }
}

module.exports = { BORROW, FileHandle, isChunked };
