// net.Socket: a Duplex on a stream handle.

const anyContext = require('base/any-context');
const { nextTick } = require('core/loop');
const { checkInteger, checkType, invalidType, invalidValue, outOfRange } = require('base/errors');
const { Buffer } = require('node/buffer');
const { callable } = require('node/internal/stream/base');
const { Duplex } = require('node/internal/stream/duplex');
const { ERRNO, checkBlockList, errnoError, netError } = require('node/internal/net/errors');
const { StreamHandle, PENDING } = require('node/internal/net/stream-handle');
const { makeTransferable } = require('node/internal/net/transfer');
const state = require('node/internal/net/socket-state');

const { SETTINGS, IDLE, TOTALS, DEFAULT_SETTINGS, attachHandle, changeSettings, errorOf, normalizeArgs } = state;

/** @typedef {import('node/internal/stream/base').Done} Done */
/** @typedef {import('node/internal/stream/base').Options} Options */

const LONGEST_TIMEOUT = 2 ** 31 - 1;
const OBJECT_MODES = ['objectMode', 'readableObjectMode', 'writableObjectMode'];

/** @param {string | undefined} encoding */
const isLatin1 = (encoding) => encoding === 'latin1' || encoding === 'binary' || encoding === 'ascii';

/** Text in an encoding that the handle does not know becomes bytes. @param {any} chunk @param {any} encoding */
const toData = (chunk, encoding) =>
  typeof chunk !== 'string' || encoding === 'utf8' || isLatin1(encoding) ? chunk : Buffer.from(chunk, encoding);

/** @param {any} chunk @param {any} encoding */
const sizeOf = (chunk, encoding) => (typeof chunk === 'string' ? Buffer.byteLength(chunk, encoding) : chunk.length);

/** Members are added in the constructor below, and by `node:http` and `node:tls`. @type {new () => any} */
const Base = /** @type {any} */ (Duplex);

class SocketMethods extends Base {
  /** @param {any[]} args */
  connect(...args) {
    return require('node/internal/net/connect').connect(this, normalizeArgs(args));
  }

  get _connecting() {
    return this.connecting;
  }

  get pending() {
    return !this._handle || this.connecting;
  }

  get readyState() {
    if (this.connecting) return 'opening';
    if (this.readable) return this.writable ? 'open' : 'readOnly';
    return this.writable ? 'writeOnly' : 'closed';
  }

  get bufferSize() {
    return this._handle ? this.writableLength : undefined;
  }

  get bytesRead() {
    return this._handle ? this._handle.bytesRead : this[TOTALS]?.read;
  }

  get _bytesDispatched() {
    return this._handle ? this._handle.bytesWritten : this[TOTALS]?.written;
  }

  get bytesWritten() {
    if (!this._writableState) return undefined;
    let count = this._bytesDispatched;
    for (const { chunk, encoding } of this._writableState.getBuffer()) count += sizeOf(chunk, encoding);
    for (const { chunk, encoding } of this._pendingData ?? []) count += sizeOf(chunk, encoding);
    return count;
  }

  /** @returns {any} */
  _getpeername() {
    if (this._peername || this.connecting || !this._handle?.getpeername) return this._peername ?? {};
    const address = {};
    return this._handle.getpeername(address) < 0 ? address : (this._peername = address);
  }

  /** @returns {any} */
  _getsockname() {
    if (!this._handle?.getsockname) return {};
    if (this._sockname) return this._sockname;
    const address = {};
    return this._handle.getsockname(address) < 0 ? address : (this._sockname = address);
  }

  address() {
    return this._getsockname();
  }

  get remoteAddress() {
    return this._getpeername().address;
  }

  get remoteFamily() {
    return this._getpeername().family;
  }

  get remotePort() {
    return this._getpeername().port;
  }

  get localAddress() {
    return this._getsockname().address ?? ((this[SETTINGS]?.isBound && this._handle?.path) || undefined);
  }

  get localFamily() {
    return this._getsockname().family;
  }

  get localPort() {
    return this._getsockname().port;
  }

  /** @param {number} limit @param {() => void} [callback] */
  setTimeout(limit, callback) {
    if (this.destroyed) return this;
    this.timeout = limit;
    checkType(limit, 'number', 'msecs');
    if (!(limit >= 0 && limit < Infinity)) throw outOfRange('msecs', 'a non-negative finite number', limit);
    if (callback !== undefined) checkType(callback, 'function', 'callback');
    if (limit > LONGEST_TIMEOUT) {
      const warning = `${limit} does not fit into a 32-bit signed integer.\nTimer duration was truncated to ${LONGEST_TIMEOUT}.`;
      require('node/internal/process/warnings').emitWarning(warning, 'TimeoutOverflowWarning');
    }
    if (limit > 0) this[IDLE] ??= new (require('node/internal/net/idle-timer').IdleTimer)(this);
    this[IDLE]?.set(Math.min(limit, LONGEST_TIMEOUT));
    if (this._handle) this._handle.idle = this[IDLE];
    if (callback === undefined) return this;
    return limit === 0 ? this.removeListener('timeout', callback) : this.once('timeout', callback);
  }

  _unrefTimer() {
    for (let /** @type {any} */ socket = this; socket; socket = socket._parent) socket[IDLE]?.touch();
  }

  _onTimeout() {
    this.emit('timeout');
  }

  /** @param {unknown} [enable] */
  setNoDelay(enable = true) {
    const noDelay = Boolean(enable);
    if (noDelay === this[SETTINGS].noDelay) return this;
    changeSettings(this, { noDelay });
    if (!this.connecting) this._handle?.setNoDelay?.(noDelay);
    return this;
  }

  /** @param {any} [enable] or options @param {number} [initialDelay] @param {number} [interval] @param {number} [count] */
  setKeepAlive(enable, initialDelay, interval, count) {
    if (typeof enable === 'object' && enable !== null) ({ enable, initialDelay, interval, count } = enable);
    const old = this[SETTINGS];
    const [keepAlive, delay] = [Boolean(enable), state.toSeconds(initialDelay)];
    if (interval !== undefined) interval = state.toSeconds(interval);
    if (keepAlive === old.keepAlive && delay === old.delay && interval === old.interval && count === old.count) {
      return this;
    }
    changeSettings(this, { keepAlive, delay, interval, count });
    if (!this.connecting) this._handle?.setKeepAlive?.(keepAlive, delay, interval, count);
    return this;
  }

  /** @param {number} typeOfService */
  setTypeOfService(typeOfService) {
    if (Number.isNaN(typeOfService)) throw invalidType('tos', 'of type number', typeOfService);
    checkInteger(typeOfService, 'tos', 0, 255);
    changeSettings(this, { typeOfService });
    state.applyTypeOfService(this);
    return this;
  }

  getTypeOfService() {
    const value = this._handle?.getOption?.('typeOfService4');
    return value >= 0 ? value : (this[SETTINGS].typeOfService ?? 0);
  }

  ref() {
    if (this._handle) this._handle.ref?.();
    else this.once('connect', this.ref);
    return this;
  }

  unref() {
    if (this._handle) this._handle.unref?.();
    else this.once('connect', this.unref);
    return this;
  }

  _read() {
    // A socket that is not connected yet starts once it is.
    const handle = this._handle;
    if (!handle || handle.reading || this.connecting) return;
    if (this[SETTINGS].onread === undefined || !this.isPaused()) state.startReading(this);
  }

  /** With `onread` the stream has no buffer that would fill, so pausing goes straight to the handle. */
  pause() {
    if (this[SETTINGS]?.onread !== undefined) this._handle?.readStop();
    return super.pause();
  }

  resume() {
    if (this[SETTINGS]?.onread !== undefined && this._handle && !this.connecting) state.startReading(this);
    return super.resume();
  }

  /** @param {unknown} chunk @param {any} [encoding] @param {Done} [callback] */
  write(chunk, encoding, callback) {
    const isOver = this._writableState.ending && this._readableState.endEmitted && !this.allowHalfOpen;
    if (!isOver) return super.write(chunk, encoding, callback);
    const error = Object.assign(new Error('This socket has been ended by the other party'), { code: 'EPIPE' });
    if (typeof encoding === 'function') callback = encoding;
    if (typeof callback === 'function') nextTick(callback, error);
    this.destroy(error);
    return false;
  }

  /** @param {any} chunk @param {string | undefined} encoding @param {Done} done */
  _write(chunk, encoding, done) {
    this._writeGeneric(false, chunk, encoding, done);
  }

  /** @param {{ chunk: any, encoding?: string }[]} writes @param {Done} done */
  _writev(writes, done) {
    this._writeGeneric(true, writes, '', done);
  }

  /**
   * Every write comes through here, which is where msw and nock take them.
   * @param {boolean} isList @param {any} data @param {string | undefined} encoding @param {Done} done
   */
  _writeGeneric(isList, data, encoding, done) {
    const handle = this._handle;
    if (this.connecting) return writeWhenConnected(this, isList ? data : [{ chunk: data, encoding }], done);
    if (!handle) return done(netError('ERR_SOCKET_CLOSED'));
    const written = whenWritten(this, done);
    if (!isList) return settle(this, handle, handle.write(toData(data, encoding), isLatin1(encoding), written), done);
    const pieces = [];
    for (const write of data) pieces.push(toData(write.chunk, write.encoding), isLatin1(write.encoding));
    settle(this, handle, handle.writev(pieces, written), done);
  }

  /** @param {Done} done */
  _final(done) {
    const handle = this._handle;
    if (this.connecting) return void this.once('connect', () => this._final(done));
    // If the connection is broken, reading finds that out.
    if (handle?.shutdown?.(() => done()) !== PENDING) done();
  }

  destroySoon() {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once('finish', this.destroy);
  }

  resetAndDestroy() {
    if (!this._handle) return this.destroy(netError('ERR_SOCKET_CLOSED'));
    if (this._handle.isPipe || this._handle.isSecure) throw netError('ERR_INVALID_HANDLE_TYPE');
    return this.connecting ? this.once('connect', this._reset) : this._reset();
  }

  _reset() {
    changeSettings(this, { resets: true });
    return this.destroy();
  }

  /** @param {unknown} error @param {Done} done */
  _destroy(error, done) {
    const handle = this._handle;
    const announce = () => this.emit('close', Boolean(error));
    this.connecting = false;
    for (let /** @type {any} */ socket = this; socket; socket = socket._parent) socket[IDLE]?.stop();
    if (handle) {
      this[TOTALS] = { read: handle.bytesRead, written: handle.bytesWritten };
      this._handle = this._sockname = /** @type {any} */ (null);
      if (this[SETTINGS].resets) handle.reset(announce);
      else handle.close(announce);
    }
    done(error);
    if (!handle) nextTick(announce);
    if (this._server) {
      this._server._connections--;
      this._server._emitCloseIfDrained?.();
    }
  }
}

const WHEN_WRITTEN = Symbol('whenWritten');

/** The stream has one `done` for all its writes, so one function serves them too. @param {any} socket @param {Done} done */
function whenWritten(socket, done) {
  return done === socket._writableState.onwrite ? (socket[WHEN_WRITTEN] ??= reportTo(done)) : reportTo(done);
}

/** @param {Done} done */
const reportTo = (done) =>
  /** @this {any} @param {number} errno */
  function (errno) {
    done(errno < 0 ? errorOf(this, errno, 'write') : undefined);
  };

/** @param {any} socket @param {any} handle @param {number} outcome @param {Done} done */
function settle(socket, handle, outcome, done) {
  if (socket._parent) socket._unrefTimer();
  if (outcome === 0) done();
  else if (outcome < 0) done(errorOf(handle, outcome, 'write'));
}

/** @param {any} socket @param {{ chunk: any, encoding?: string }[]} writes @param {Done} done */
function writeWhenConnected(socket, writes, done) {
  const fail = () => {
    socket.off('connect', write);
    socket._pendingData = null;
    done(netError('ERR_SOCKET_CLOSED_BEFORE_CONNECTION'));
  };
  const write = () => {
    socket.off('close', fail);
    socket._pendingData = null;
    SocketMethods.prototype._writev.call(socket, writes, done);
  };
  socket._pendingData = writes;
  socket.once('connect', write).once('close', fail);
}

/** @param {number} fd */
function handleOfDescriptor(fd) {
  checkInteger(fd, 'fd', 0, 2 ** 31 - 1);
  const native = binding('sockets');
  const id = native.adopt(fd, true);
  if (id < 0 && id !== ERRNO.EBADF) throw errnoError(id, 'open');
  const kind = native.kind(id);
  if (kind !== 'tcp' && kind !== 'pipe') {
    native.close(id);
    throw netError('ERR_INVALID_FD_TYPE', kind === 'other' ? 'FILE' : id < 0 ? 'UNKNOWN' : String(kind).toUpperCase());
  }
  return Object.assign(new StreamHandle(id), { original: fd });
}

/** @param {Options} options */
function settingsOf({ noDelay, keepAlive, keepAliveInitialDelay, typeOfService, blockList, onread }) {
  if (keepAliveInitialDelay !== undefined) checkType(keepAliveInitialDelay, 'number', 'options.keepAliveInitialDelay');
  if (typeOfService !== undefined) checkInteger(typeOfService, 'options.typeOfService', 0, 255);
  const hasBuffer = anyContext.isUint8Array(onread?.buffer) || typeof onread?.buffer === 'function';
  if (!(noDelay || keepAlive || typeOfService || blockList || hasBuffer)) return DEFAULT_SETTINGS;
  return {
    ...DEFAULT_SETTINGS,
    noDelay: Boolean(noDelay),
    keepAlive: Boolean(keepAlive),
    delay: state.toSeconds(keepAliveInitialDelay),
    typeOfService,
    blockList: checkBlockList(blockList || undefined, 'options.blockList'),
    onread: hasBuffer && typeof onread.callback === 'function' ? onread : undefined,
  };
}

const NOTHING_YET = { read: 0, written: 0 };

/** @type {any} */
const Socket = callable(SocketMethods, function Socket(given) {
  if (!(this instanceof Socket)) return Reflect.construct(Socket, [given]);
  const socket = /** @type {any} */ (this);
  /** @type {Options} */
  const options = typeof given === 'number' ? { fd: given } : (given ?? {});
  if (options.objectMode || options.readableObjectMode || options.writableObjectMode) {
    const key = /** @type {string} */ (OBJECT_MODES.find((name) => options[name]));
    throw invalidValue(`options.${key}`, options[key], 'is not supported');
  }
  socket.connecting = socket._hadError = false;
  socket._handle = socket._parent = socket._host = socket._sockname = socket._peername = null;
  socket._pendingData = socket.server = socket._server = socket[IDLE] = socket[WHEN_WRITTEN] = null;
  socket[TOTALS] = NOTHING_YET;
  socket[SETTINGS] = settingsOf(options);
  Duplex.call(socket, {
    allowHalfOpen: Boolean(options.allowHalfOpen),
    emitClose: false,
    decodeStrings: false,
    readable: options.readable,
    writable: options.writable,
    highWaterMark: options.highWaterMark,
    readableHighWaterMark: options.readableHighWaterMark,
    writableHighWaterMark: options.writableHighWaterMark,
    encoding: options.encoding,
    defaultEncoding: options.defaultEncoding,
    captureRejections: options.captureRejections,
    signal: options.signal,
  });

  let handle = options.handle ?? (options.fd === undefined ? undefined : handleOfDescriptor(options.fd));
  if (!handle) return undefined;
  const bound = handle[state.TAKE_BOUND]?.();
  if (bound) changeSettings(socket, { isBound: true });
  attachHandle(socket, (handle = bound ?? handle));
  if (socket.destroyed) {
    socket._handle = null;
    handle.close();
  } else if (options.pauseOnCreate) {
    handle.readStop?.();
    socket._readableState.flowing = false;
  } else if (options.readable !== false && !options.manualStart && !bound) {
    socket.read(0);
  }
  return undefined;
});

makeTransferable(Socket, 'node/net');

const plainConnect = Socket.prototype.connect;

/** In Node, whoever replaces `connect` to mock, forbid or watch connections gets those of `fetch` too. */
const fetchDispatcher = () =>
  Socket.prototype.connect === plainConnect ? undefined : require('node/internal/http/fetch-transport');

module.exports = { Socket, attachHandle, normalizeArgs, fetchDispatcher, SETTINGS };
