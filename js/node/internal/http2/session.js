// Http2Session, and the server's kind of it.

const { checkInteger, checkType, invalidType, nodeError, notBuilt, outOfRange } = require('base/errors');
const { Buffer } = require('node/buffer');
const EventEmitter = require('node/events');
const { ACCEPT, Connection } = require('node/internal/http2/connection');
const { CODE, FLAG, FRAME, INNER, MAX_INT31, MAX_UINT32 } = require('node/internal/http2/constants');
const { checkOptionalObject, http2Error } = require('node/internal/http2/errors');
const { ServerHttp2Stream } = require('node/internal/http2/server-stream');
const { MAX_CUSTOM_SETTINGS } = require('node/internal/http2/settings');
const { sessionSocket } = require('node/internal/http2/socket-views');
const { setIdleTimeout } = require('node/internal/http2/stream');

/** @typedef {Record<string, any>} Options */

const MAX_EXTENSION_PAYLOAD = 16382;

/** A checked copy of the options that clients and servers share. @param {Options | undefined} given @returns {Options} */
function sessionOptions(given) {
  checkOptionalObject(given, 'options');
  const options = { ...given };
  checkOptionalObject(options.settings, 'options.settings');
  for (const name of ['maxSessionInvalidFrames', 'maxSessionRejectedStreams', 'unknownProtocolTimeout']) {
    if (options[name] !== undefined) checkInteger(options[name], `options.${name}`, 0, MAX_UINT32);
  }
  const { remoteCustomSettings = [], strictSingleValueFields = true, maxOriginSetSize = 0 } = options;
  if (!Array.isArray(remoteCustomSettings)) {
    throw invalidType('options.remoteCustomSettings', 'an instance of Array', remoteCustomSettings);
  }
  if (remoteCustomSettings.length > MAX_CUSTOM_SETTINGS) throw http2Error('TOO_MANY_CUSTOM_SETTINGS');
  checkType(strictSingleValueFields, 'boolean', 'options.strictSingleValueFields');
  checkType(maxOriginSetSize, 'number', 'options.maxOriginSetSize');
  if (!(maxOriginSetSize >= 0)) throw outOfRange('options.maxOriginSetSize', '>= 0', maxOriginSetSize);
  if (options.paddingStrategy) throw notBuilt('padding HTTP/2 frames (options.paddingStrategy)');
  return options;
}

/** @param {unknown} view @param {string} name */
function copyOfView(view, name) {
  if (!ArrayBuffer.isView(view)) throw invalidType(name, 'an instance of Buffer, TypedArray, or DataView', view);
  return Buffer.from(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
}

class Http2Session extends /** @type {new () => any} */ (EventEmitter) {
  /** @type {object | undefined} */
  #socket;

  /** @param {boolean} isServer @param {Options} options @param {object} socket */
  constructor(isServer, options, socket) {
    super();
    /** @type {Connection} */
    this[INNER] = new Connection(this, isServer, options, socket);
    this[INNER].connect();
  }

  get type() {
    return this[INNER].isServer ? 0 : 1;
  }
  get connecting() {
    return this[INNER].encrypted === undefined;
  }
  get closed() {
    return this[INNER].closed;
  }
  get destroyed() {
    return this[INNER].destroyed;
  }
  get encrypted() {
    return this[INNER].encrypted;
  }
  get alpnProtocol() {
    return this[INNER].alpnProtocol;
  }
  get goawayCode() {
    return this[INNER].goawayCode;
  }
  get goawayLastStreamID() {
    return this[INNER].goawayLastId ?? 0;
  }
  get pendingSettingsAck() {
    return this[INNER].control.pendingSettings.length > 0;
  }
  get localSettings() {
    return this[INNER].link ? this[INNER].control.local : {};
  }
  get remoteSettings() {
    return this[INNER].link ? this[INNER].control.remote : {};
  }
  get originSet() {
    return this.encrypted && !this.destroyed ? [...this[INNER].control.origins] : undefined;
  }
  get socket() {
    return this[INNER].socket && (this.#socket ??= sessionSocket(this));
  }

  /** Without what h2 keeps to itself: the use of the windows and of the header tables. */
  get state() {
    const { link, window, lastOwnId, lastPeerId, isServer, writers } = this[INNER];
    if (link === undefined) return {};
    return {
      effectiveLocalWindowSize: window,
      localWindowSize: Math.max(window, 65535),
      nextStreamID: lastOwnId === 0 && !isServer ? 1 : lastOwnId + 2,
      lastProcStreamID: lastPeerId,
      outboundQueueSize: writers.size,
    };
  }

  /** @param {number} id */
  setNextStreamID(id) {
    checkAlive(this);
    checkType(id, 'number', 'id');
    if (id <= 0 || id > MAX_UINT32) throw outOfRange('id', `> 0 and <= ${MAX_UINT32}`, id);
    throw notBuilt('choosing the next stream of an HTTP/2 session');
  }

  /** @param {number} windowSize */
  setLocalWindowSize(windowSize) {
    checkAlive(this);
    checkInteger(windowSize, 'windowSize', 0, MAX_INT31);
    this[INNER].window = windowSize;
    this[INNER].link?.schedule();
  }

  /** @param {any} payload @param {any} [callback] */
  ping(payload, callback) {
    checkAlive(this);
    if (typeof payload === 'function') [payload, callback] = [undefined, payload];
    const bytes = payload ? copyOfView(payload, 'payload') : undefined;
    if (bytes !== undefined && bytes.length !== 8) throw http2Error('PING_LENGTH');
    checkType(callback, 'function', 'callback');
    return this[INNER].control.sendPing(bytes, callback);
  }

  /** @param {Options} [settings] @param {Function} [callback] */
  settings(settings = {}, callback) {
    checkAlive(this);
    checkOptionalObject(settings, 'settings');
    if (callback) checkType(callback, 'function', 'callback');
    this[INNER].control.sendSettings(settings, callback);
  }

  /** @param {number} [code] @param {number} [lastStreamID] @param {unknown} [opaqueData] */
  goaway(code = CODE.NO_ERROR, lastStreamID = 0, opaqueData) {
    checkAlive(this);
    const data = opaqueData === undefined ? undefined : copyOfView(opaqueData, 'opaqueData');
    checkType(code, 'number', 'code');
    checkType(lastStreamID, 'number', 'lastStreamID');
    if (data && data.length > 16376) throw outOfRange('opaqueData.byteLength', '<= 16376', data.length);
    this[INNER].control.sendGoaway(code, lastStreamID, data);
  }

  /** @param {Function} [callback] */
  close(callback) {
    const connection = this[INNER];
    if (connection.closed || connection.destroyed) return;
    if (typeof callback === 'function') this.once('close', callback);
    connection.closed = true;
    connection.control.sendGoaway(CODE.NO_ERROR, 0);
    if (connection.streams.size === 0) connection.destroy(undefined, CODE.NO_ERROR);
  }

  /** @param {any} [error] or a code @param {number} [code] */
  destroy(error, code) {
    if (typeof error === 'number') {
      code = error;
      error = code === CODE.NO_ERROR ? undefined : http2Error('SESSION_ERROR', code);
    }
    this[INNER].destroy(error ?? undefined, code ?? (error ? CODE.INTERNAL_ERROR : CODE.NO_ERROR));
  }

  /** @param {number} milliseconds @param {Function} [callback] */
  setTimeout(milliseconds, callback) {
    if (!this.destroyed) setIdleTimeout(this, this[INNER].idle, milliseconds, callback);
    return this;
  }

  _onTimeout() {
    this.emit('timeout');
  }

  ref() {
    this[INNER].socket?.ref?.();
  }

  unref() {
    this[INNER].socket?.unref?.();
  }

  /** @param {unknown} error @param {string} event @param {any} stream */
  [Symbol.for('nodejs.rejection')](error, event, stream) {
    (event === 'stream' ? stream : this).destroy(error);
  }
}

/** @param {Http2Session} session */
function checkAlive(session) {
  if (session.destroyed) throw http2Error('INVALID_SESSION');
}

/** @param {any} given a URL, as a string or an object @returns {unknown} */
const originOf = (given) => (typeof given === 'string' ? new (require('node/url').URL)(given).origin : given?.origin);

/** @param {string} text */
const withLength = (text) => String.fromCharCode(text.length >> 8, text.length & 0xff) + text;

class ServerHttp2Session extends Http2Session {
  /** @param {Options} options @param {object} socket @param {object} [server] */
  constructor(options, socket, server) {
    super(true, options, socket);
    this.server = server;
  }

  /** @param {number} id @param {Options} headers @param {string[]} raw @param {boolean} ends */
  [ACCEPT](id, headers, raw, ends) {
    // h2 drops the scheme of a request that has no authority.
    if (headers[':method'] !== 'CONNECT' && headers[':scheme'] === undefined) {
      raw.unshift(':scheme', (headers[':scheme'] = this.encrypted ? 'https' : 'http'));
    }
    const stream = new ServerHttp2Stream(this[INNER], id, headers);
    stream[INNER].endAfterHeaders = ends;
    if (stream.headRequest) stream.end();
    this.emit('stream', stream, headers, FLAG.END_HEADERS | (ends ? FLAG.END_STREAM : 0), raw);
  }

  /** @param {string} alt @param {any} originOrStream */
  altsvc(alt, originOrStream) {
    checkAlive(this);
    checkType(alt, 'string', 'alt');
    if (/[^\t\x20-\x7e\x80-\xff]/.test(alt)) throw nodeError(TypeError, 'ERR_INVALID_CHAR', 'Invalid character in alt');
    let origin = '';
    if (typeof originOrStream === 'number') {
      if (originOrStream >>> 0 !== originOrStream || originOrStream === 0) {
        throw outOfRange('originOrStream', `> 0 && < ${2 ** 32}`, originOrStream);
      }
    } else {
      origin = /** @type {string} */ (originOf(originOrStream));
      if (typeof origin !== 'string')
        throw invalidType('originOrStream', 'one of type string, number, or object', originOrStream);
      if (origin === 'null' || origin === '') throw http2Error('ALTSVC_INVALID_ORIGIN');
    }

    if (alt.length + origin.length > MAX_EXTENSION_PAYLOAD) throw http2Error('ALTSVC_LENGTH');
    this[INNER].sendFrame(FRAME.ALTSVC, origin ? 0 : originOrStream, Buffer.from(withLength(origin) + alt, 'latin1'));
  }

  /** @param {unknown[]} origins */
  origin(...origins) {
    checkAlive(this);
    let payload = '';
    for (const given of origins) {
      const origin =
        typeof given === 'string' || (typeof given === 'object' && given !== null) ? originOf(given) : given;
      checkType(origin, 'string', 'origin');
      if (origin === 'null') throw http2Error('INVALID_ORIGIN');
      payload += withLength(/** @type {string} */ (origin));
    }
    if (payload.length > MAX_EXTENSION_PAYLOAD) throw http2Error('ORIGIN_LENGTH');
    if (payload !== '') this[INNER].sendFrame(FRAME.ORIGIN, 0, Buffer.from(payload, 'latin1'));
  }
}

module.exports = { Http2Session, ServerHttp2Session, sessionOptions };
