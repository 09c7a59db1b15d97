// TLSSocket: a net.Socket whose handle encrypts.

const { checkInteger, checkType, invalidType, nodeError, notBuilt } = require('base/errors');
const { Buffer } = require('node/buffer');
const { Socket } = require('node/internal/net/socket');
const { checkView, encodeProtocols } = require('node/internal/tls/bytes');
const { createSecureContext, nativeContextOf, sharedContext } = require('node/internal/tls/context');
const { detailMethods, verificationError } = require('node/internal/tls/details');
const { Handshake, kHandshake } = require('node/internal/tls/handshake');
const { SecureHandle, canLayerOn, layerOn } = require('node/internal/tls/secure-handle');
const { nextTick } = require('core/loop');

const native = binding('tls');

/** Set by whoever made the socket: decides on the peer, and says whether data may pass. */
const kJudge = Symbol('judge');
/** @type {[number, string]} */
const UNVERIFIED = [2, 'unable to get issuer certificate'];

/** @param {any} options */
function checkCallbacks({ ALPNCallback, ALPNProtocols, SNICallback, pskCallback, pskIdentityHint }) {
  if (ALPNCallback) checkType(ALPNCallback, 'function', 'options.ALPNCallback');
  if (SNICallback) checkType(SNICallback, 'function', 'options.SNICallback');
  if (pskCallback) checkType(pskCallback, 'function', 'options.pskCallback');
  if (pskIdentityHint) checkType(pskIdentityHint, 'string', 'options.pskIdentityHint');
  if (ALPNCallback && ALPNProtocols) {
    const message = 'The ALPNCallback and ALPNProtocols TLS options are mutually exclusive';
    throw nodeError(TypeError, 'ERR_TLS_ALPN_CALLBACK_WITH_PROTOCOLS', message);
  }
}

/** @param {any} options */
function contextOf(options) {
  // Packages that add roots do so by replacing this function on the module.
  const create = /** @type {any} */ (require('node/tls')).createSecureContext;
  const given = options.secureContext ?? options.credentials ?? (create !== createSecureContext && create(options));
  const context = given ? nativeContextOf(given) : sharedContext(options);
  if (!context) throw nodeError(TypeError, 'ERR_TLS_INVALID_CONTEXT', 'context must be a SecureContext');
  return context;
}

/** @this {any} @param {any} [below] @param {any} [given] @returns {any} */
function TLSSocket(below, given) {
  if (!(this instanceof TLSSocket)) return new /** @type {any} */ (TLSSocket)(below, given);
  if (below && (typeof below.on !== 'function' || typeof below.write !== 'function')) {
    throw new TypeError('The socket must be a Duplex stream');
  }
  const options = { ...given };
  checkCallbacks(options);
  const handshake = new Handshake(this, options, contextOf(options));
  const handle = /** @type {any} */ (this)._wrapHandle(below ?? null, below && (below._handle ?? null));
  handle.handshake = handshake;
  handshake.handle = handle;
  handshake.below = below;
  const self = /** @type {any} */ (this);
  self[kHandshake] = handshake;
  self[kJudge] = undefined;
  self._tlsOptions = options;
  self._secureEstablished = false;
  self._requestCert = Boolean(options.requestCert) || !options.isServer;
  self._rejectUnauthorized = Boolean(options.rejectUnauthorized);
  self.ALPNProtocols = encodeProtocols(options.ALPNProtocols);
  self.secureConnecting = true;
  self.servername = self.alpnProtocol = self.authorizationError = null;
  self.authorized = false;
  self.encrypted = true;
  const { highWaterMark, signal, noDelay, keepAlive, keepAliveInitialDelay, pauseOnConnect, blockList } = options;
  Socket.call(self, {
    handle,
    allowHalfOpen: below ? below.allowHalfOpen : options.allowHalfOpen,
    pauseOnCreate: pauseOnConnect,
    manualStart: true,
    onread: options.onread,
    highWaterMark,
    signal,
    noDelay,
    keepAlive,
    keepAliveInitialDelay,
    blockList,
  });
  self.server = options.server;
  self.on('error', reportQuietly);
  if (options.session) self.setSession(options.session);
  if (options.isServer) handshake.begin();
  if (below) upgrade(self, below, handle instanceof SecureHandle);
  else self.on('connect', onConnect);
}
Object.setPrototypeOf(TLSSocket.prototype, Socket.prototype);
Object.setPrototypeOf(TLSSocket, Socket);

/** As in Node, a peer's bad handshake does not throw from a socket that a script has made. @this {any} @param {Error} error */
function reportQuietly(error) {
  this.emit('_tlsError', error);
}

/** Writes that follow in the same tick then wait, and share a record and a system call. @param {(error?: Error) => void} done */
const afterTick = (done) => (/** @type {Error | undefined} */ error) => (error ? done(error) : nextTick(done));

/** @this {any} */
function onConnect() {
  // A package that mocks the connection has no peer to shake hands with.
  if (!Object.hasOwn(this[kHandshake].handle, 'connect')) this[kHandshake].connected();
}

/** The two end together. @param {any} socket @param {any} below @param {boolean} isNative */
function upgrade(socket, below, isNative) {
  const handshake = socket[kHandshake];
  if (below instanceof Socket) socket._parent = below;
  below.on('error', (/** @type {Error} */ error) => socket.destroy(error));
  if (below.destroyed) nextTick(() => socket.destroy());
  // What a stream gave before it closed may still be waiting to be read.
  else below.on('close', () => (isNative || !below.readableEnded || !handshake.isEstablished) && socket.destroy());
  const takeOver = () => {
    if (socket.destroyed || below.destroyed) return;
    if (handshake.handle.isDetached) return;
    // What was written before the upgrade goes out as it is.
    if (isNative && below.writableLength > 0) return void below.write('', takeOver);
    if (isNative) layerOn(below, handshake);
    handshake.connected();
    if (socket._readableState.reading) socket._read();
    else socket.read(0);
  };
  if (!(below instanceof Socket) || (below._handle && !below.connecting)) return takeOver();
  socket.connecting = true;
  below.once('connect', () => {
    socket.connecting = false;
    takeOver();
    socket.emit('connect');
  });
}

Object.assign(
  TLSSocket.prototype,
  detailMethods,
  /** @type {ThisType<any> & Record<string, (...values: any[]) => unknown>} */ ({
    _destroy(error, callback) {
      Socket.prototype._destroy.call(this, error, callback);
      this[kHandshake].below?.destroy?.();
    },

    connect(...values) {
      // A plain socket would be given a new handle, and this one would then speak in the clear.
      if (this.destroyed && !this._tlsOptions.signal?.aborted) throw notBuilt('connecting a closed TLSSocket again');
      if (!this.destroyed) Socket.prototype.connect.apply(this, values);
      return this;
    },

    /**
     * Makes the handle. msw and nock withhold that of a mocked socket, and this one then has nothing below it.
     * @param below the stream, or null @param belowHandle undefined when it is withheld
     */
    _wrapHandle(below, belowHandle) {
      if (below && belowHandle === undefined) return Object.assign(new SecureHandle(), { isDetached: true });
      if (!below || canLayerOn(below)) return new SecureHandle();
      return new (require('node/internal/tls/relay-handle').RelayHandle)(below);
    },

    _start() {
      this[kHandshake].begin();
    },

    _releaseControl() {
      this.off('error', reportQuietly);
    },

    _write(chunk, encoding, done) {
      Socket.prototype._write.call(this, chunk, encoding, afterTick(done));
    },

    /** As in Node, the socket outlives the turn in which it is ended, so its certificate can still be asked for. */
    _final(done) {
      if (this.connecting) this.once('connect', () => this._final(done));
      else Socket.prototype._final.call(this, () => require('web/immediates').setImmediate(done));
    },

    _writev(writes, done) {
      Socket.prototype._writev.call(this, writes, afterTick(done));
    },

    _disconnectedEarly() {
      this.destroy();
    },

    /** A handshake has finished. */
    _finishInit() {
      const handshake = this[kHandshake];
      const [protocol = false, name = false, verdict] = handshake.detail('outcome');
      this.alpnProtocol = protocol;
      this.servername ||= name;
      this._secureEstablished = true;
      const isFirst = !handshake.isEstablished;
      if (this[kJudge]) {
        const announce = this[kJudge](verificationError(verdict), isFirst);
        if (this.destroyed) return;
        handshake.release();
        this.secureConnecting = false;
        // As a listener, so that those that it adds hear only of later handshakes.
        if (isFirst) this.prependOnceListener('secure', announce);
        this.emit('secure');
      } else {
        // A listener may check the peer, and refuse it before anything is sent.
        this.secureConnecting = false;
        this.emit('secure');
        if (verdict && this._requestCert && this._rejectUnauthorized)
          return void this.destroy(verificationError(verdict));
        handshake.release();
      }
      handshake.announceEarlySessions();
    },

    on(event, listener) {
      if (event === 'keylog') this[kHandshake].logKeys();
      return Socket.prototype.on.call(this, event, listener);
    },

    setServername(name) {
      checkType(name, 'string', 'name');
      if (this._tlsOptions.isServer) {
        throw nodeError(Error, 'ERR_TLS_SNI_FROM_SERVER', 'Cannot issue SNI from a TLS server-side socket');
      }
      this[kHandshake].servername = name;
    },

    setSession(session) {
      this[kHandshake].session =
        typeof session === 'string' ? Buffer.from(session, 'latin1') : checkView(session, 'session');
    },

    setKeyCert(context) {
      this[kHandshake].useContext(nativeContextOf(context) ?? sharedContext(context));
    },

    setMaxSendFragment(size) {
      checkInteger(size, 'size', -(2 ** 31), 2 ** 31 - 1);
      const handshake = this[kHandshake];
      if (handshake.target !== undefined) return native.setMaxFragment(handshake.target, size);
      if (size < 512 || size > 16384) return false;
      handshake.maxFragment = size;
      return true;
    },

    disableRenegotiation() {
      this[kHandshake].forbidsRenegotiation = true;
    },

    renegotiate(options, callback) {
      if (options === null || typeof options !== 'object') throw invalidType('options', 'of type object', options);
      if (callback !== undefined) checkType(callback, 'function', 'callback');
      if (this.destroyed) return undefined;
      this._requestCert = Boolean(options.requestCert ?? this._requestCert);
      this._rejectUnauthorized = Boolean(options.rejectUnauthorized ?? this._rejectUnauthorized);
      try {
        this[kHandshake].renegotiate();
      } catch (error) {
        if (callback) nextTick(callback, error);
        return false;
      }
      if (callback) this.once('secure', () => callback(null));
      return true;
    },

    enableTrace() {
      throw notBuilt('TLSSocket.enableTrace');
    },
  }),
);
TLSSocket.prototype.addListener = TLSSocket.prototype.on;

Object.defineProperty(TLSSocket.prototype, 'ssl', {
  configurable: true,
  /** Drivers that make their own TLSSocket ask this for the verdict. @this {any} */
  get() {
    const verdict = () => (this._secureEstablished ? this[kHandshake].detail('outcome')?.[2] : UNVERIFIED);
    return this._handle && { verifyError: () => verificationError(verdict()) };
  },
});

module.exports = { TLSSocket, checkCallbacks, kJudge };
