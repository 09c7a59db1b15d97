// `fs.ReadStream` and `fs.WriteStream`.

const { checkInteger, checkType, outOfRange } = require('base/errors');
const { bufferClass, toFd, toOwnOptions, toPath, toSwitch } = require('node/internal/fs/arguments');
const { streamError } = require('node/internal/stream/base');
const { fail } = require('node/internal/stream/lifecycle');
const { Readable, Writable, finished } = require('node/stream');

const FILE = Symbol('file');
const READ_SIZE = 65536;
/** A descriptor that would block is tried again after 1 ms, and then after twice as long each time, up to this. */
const LONGEST_RETRY_MILLISECONDS = 64;

/**
 * @typedef {(error?: any) => void} Callback
 * @typedef {import('node/internal/fs/arguments').Options} Options
 * @typedef {Record<string, any> & { [FILE]: StreamFile }} FileStream
 */

/** @param {any} handle a `FileHandle`, or a script's stand-in for one @param {object} stream */
const descriptorOf = (handle, stream) => handle[require('node/internal/fs/file-handle').BORROW]?.(stream) ?? handle.fd;

/** A script's own functions must include those that the stream will call. @param {Options} options @param {string} flags @param {boolean} flushes */
function checkFunctions({ fs, fd, autoClose = true }, flags, flushes) {
  const needed = {
    open: fd == null,
    read: flags === 'r',
    write: flags === 'w' && (fs.write || !fs.writev),
    writev: flags === 'w' && fs.writev,
    fsync: flushes,
    close: autoClose,
  };
  for (const [name, isNeeded] of Object.entries(needed))
    if (isNeeded) checkType(fs[name], 'function', `options.fs.${name}`);
}

/** The descriptor behind a stream of either kind: opening it, and closing it once no call is using it. */
class StreamFile {
  isBusy = false;
  /** @type {(() => void) | undefined} */
  onIdle;

  /** @param {Record<string, any>} stream @param {unknown} path @param {Options} options @param {string} flags */
  constructor(stream, path, options, flags) {
    const { fd, start } = options;
    this.stream = stream;
    /** Scripts may give their own functions, or patch ours. @type {Record<string, Function>} */
    this.fs = options.fs ?? /** @type {any} */ (require('node/fs'));
    this.handle = typeof fd?.close === 'function' ? fd : undefined;
    this.flush = flags === 'w' && options.flush !== null && toSwitch(options, 'flush');
    if (start !== undefined) checkInteger(start, 'start', 0);
    if (options.fs) checkFunctions(options, flags, this.flush);
    if (fd == null)
      Object.assign(stream, {
        fd: null,
        path: toPath(path),
        flags: options.flags ?? flags,
        mode: options.mode ?? 0o666,
      });
    else stream.fd = toFd(this.handle ? descriptorOf(this.handle, stream) : fd);
    stream.start = stream.pos = start;
    this.handle?.once('close', () => stream.destroy());
  }

  /** @param {Callback} callback */
  open(callback) {
    const { stream } = this;
    if (stream.fd !== null) return callback();
    if (stream.open) return this.#openByOverride(callback);
    this.fs.open(stream.path, stream.flags, stream.mode, (/** @type {any} */ error, /** @type {number} */ fd) => {
      if (error) return callback(error);
      stream.fd = fd;
      callback();
      stream.emit('open', fd);
      stream.emit('ready');
    });
  }

  /** graceful-fs and others define an `open` method, which reports by emitting. @param {Callback} callback */
  #openByOverride(callback) {
    const { stream } = this;
    const { emit } = stream;
    stream.emit = (/** @type {string} */ name, /** @type {unknown[]} */ ...args) => {
      if (name === 'open' || name === 'error') {
        stream.emit = emit;
        callback(name === 'error' ? args[0] : undefined);
      }
      return name === 'error' || emit.call(stream, name, ...args);
    };
    stream.open();
  }

  /** @param {string} name @param {unknown[]} args @param {(error: any, count: number) => void} callback */
  transfer(name, args, callback) {
    this.isBusy = true;
    this.fs[name](this.stream.fd, ...args, this.stream.pos, (/** @type {any} */ error, /** @type {number} */ count) => {
      this.isBusy = false;
      if (!error && this.stream.pos !== undefined) this.stream.pos += count;
      this.onIdle?.();
      callback(error, count);
    });
  }

  /** @param {unknown} reason @param {Callback} callback */
  close(reason, callback) {
    const { fd } = this.stream;
    if (this.isBusy) return void (this.onIdle = () => this.close(reason, callback));
    if (fd === null) return callback(reason);
    /** @param {unknown} [flushError] */
    const close = (flushError) => {
      const finish = (/** @type {unknown} */ error) => callback(reason ?? flushError ?? error);
      if (this.handle) this.handle.close().then(finish, finish);
      else this.fs.close(fd, finish);
      this.stream.fd = null;
    };
    if (this.flush) this.fs.fsync(fd, close);
    else close();
  }
}

const COMMON = {
  /** @this {FileStream} @param {Callback} callback */
  _construct(callback) {
    this[FILE].open(callback);
  },
  /** @this {FileStream} @param {unknown} error @param {Callback} callback */
  _destroy(error, callback) {
    this[FILE].close(error, callback);
  },
  get pending() {
    return /** @type {Record<string, unknown>} */ (this).fd === null;
  },
};

const READING = {
  /** @this {FileStream} @param {number} wanted */
  _read(wanted) {
    const size = Math.min(wanted, this.end + 1 - (this.pos ?? this.bytesRead));
    if (size <= 0) return void this.push(null);
    const buffer = bufferClass().allocUnsafeSlow(size);
    this[FILE].transfer('read', [buffer, 0, size], (error, count) => {
      if (error) return fail(/** @type {any} */ (this), error);
      this.bytesRead += count;
      // A short read is copied, so that it does not keep the whole buffer alive.
      this.push(count === 0 ? null : count === size ? buffer : bufferClass().from(buffer.subarray(0, count)));
    });
  },
  /** @this {FileStream} @param {Callback} [callback] */
  close(callback) {
    if (typeof callback === 'function') finished(this, callback);
    this.destroy();
  },
};

/** @param {FileStream} stream @param {Uint8Array[]} buffers @param {Callback} callback */
function writeWhole(stream, buffers, callback, delay = 1) {
  if (stream.destroyed) return callback(streamError('ERR_STREAM_DESTROYED', 'write'));
  const [name, args] =
    buffers.length > 1 || !stream[FILE].fs.write
      ? ['writev', [buffers]]
      : ['write', [buffers[0], 0, buffers[0].length]];
  stream[FILE].transfer(name, args, (error, count) => {
    if (error?.code === 'EAGAIN') {
      const next = Math.min(delay * 2, LONGEST_RETRY_MILLISECONDS);
      return void require('web/timers').setTimeout(writeWhole, delay, stream, buffers, callback, next);
    }
    if (error) return callback(error);
    stream.bytesWritten += count;
    let whole = 0;
    for (; whole < buffers.length && count >= buffers[whole].length; whole++) count -= buffers[whole].length;
    if (whole === buffers.length) return callback();
    writeWhole(stream, [buffers[whole].subarray(count), ...buffers.slice(whole + 1)], callback);
  });
}

const WRITING = {
  /** @this {FileStream} @param {Uint8Array} chunk @param {string} _encoding @param {Callback} callback */
  _write(chunk, _encoding, callback) {
    writeWhole(this, [chunk], callback);
  },
  /** @this {FileStream} @param {{ chunk: Uint8Array }[]} entries @param {Callback} callback */
  _writev(entries, callback) {
    const chunks = entries.map(({ chunk }) => chunk);
    // One copy of many small chunks is cheaper than pinning each.
    const isFragmented = this.writableLength < chunks.length * 1024 || !this[FILE].fs.writev;
    writeWhole(this, isFragmented ? [bufferClass().concat(chunks)] : chunks, callback);
  },
  /** @this {FileStream} @param {Callback} [callback] */
  close(callback) {
    if (callback && this.closed) return require('core/loop').nextTick(callback);
    if (callback) this.once('close', callback);
    this.once('finish', this.destroy).end();
  },
  /** @this {FileStream} */
  destroySoon() {
    this.end();
  },
};

// Plain functions, because packages extend them with `apply`.

/** @this {any} @param {unknown} path @param {unknown} [given] @returns {any} */
function ReadStream(path, given) {
  if (!(this instanceof ReadStream)) return Reflect.construct(ReadStream, [path, given]);
  const options = toOwnOptions(given);
  const { start = 0, end = Infinity, highWaterMark = READ_SIZE, autoClose = true } = options;
  Object.assign(this, { [FILE]: new StreamFile(this, path, options, 'r'), autoClose, end, bytesRead: 0 });
  if (end !== Infinity) checkInteger(end, 'end', 0);
  if (start > end) throw outOfRange('start', `<= "end" (here: ${end})`, start);
  return Reflect.apply(Readable, this, [{ ...options, highWaterMark, autoDestroy: autoClose }]);
}

/** @this {any} @param {unknown} path @param {unknown} [given] @returns {any} */
function WriteStream(path, given) {
  if (!(this instanceof WriteStream)) return Reflect.construct(WriteStream, [path, given]);
  const options = toOwnOptions(given);
  const { autoClose = true, encoding, defaultEncoding = encoding || undefined } = options;
  Object.assign(this, { [FILE]: new StreamFile(this, path, options, 'w'), autoClose, bytesWritten: 0 });
  return Reflect.apply(Writable, this, [{ ...options, defaultEncoding, decodeStrings: true, autoDestroy: autoClose }]);
}

/** @param {Function} Class @param {Function} Base @param {object} methods */
function derive(Class, Base, methods) {
  Object.setPrototypeOf(Class, Base);
  Object.setPrototypeOf(Class.prototype, Base.prototype);
  for (const members of [COMMON, methods])
    Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(members));
}
derive(ReadStream, Readable, READING);
derive(WriteStream, Writable, WRITING);

module.exports = { ReadStream, WriteStream };
