// Http2Stream, and the client's kind of it.

const { checkInteger, checkType } = require('base/errors');
const { Buffer } = require('node/buffer');
const { Duplex } = require('node/stream');
const { IdleTimer } = require('node/internal/net/idle-timer');
const { CODE, ERROR_NAMES, INNER, MAX_INT31, MAX_UINT32, STATE } = require('node/internal/http2/constants');
const { checkOptionalObject, http2Error, warnOnce } = require('node/internal/http2/errors');
const { NO_PSEUDO, copyHeaders, toBlock } = require('node/internal/http2/headers');
const { StreamState } = require('node/internal/http2/stream-state');

/** @typedef {import('node/internal/http2/connection').Connection} Connection */

/** @param {any} chunk @param {any} encoding @returns {Uint8Array} */
const toBytes = (chunk, encoding) => (typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk);

/**
 * `setTimeout` of a stream or session.
 * @param {any} emitter @param {IdleTimer} idle @param {number} milliseconds @param {unknown} callback
 */
function setIdleTimeout(emitter, idle, milliseconds, callback) {
  checkType(milliseconds, 'number', 'msecs');
  checkInteger(Math.ceil(milliseconds), 'msecs', 0);
  if (callback !== undefined) checkType(callback, 'function', 'callback');
  idle.set(Math.min(milliseconds, MAX_INT31));
  emitter.timeout = milliseconds;
  if (callback !== undefined) emitter[milliseconds === 0 ? 'removeListener' : 'once']('timeout', callback);
}

class Http2Stream extends /** @type {new (options: object) => any} */ (Duplex) {
  /** @param {Connection} connection @param {object} [options] */
  constructor(connection, options) {
    super({ ...options, signal: undefined, allowHalfOpen: true, decodeStrings: false, autoDestroy: false });
    /** @type {StreamState} */
    this[INNER] = new StreamState(this, connection);
    // Only a script's own read shows that it wants the body.
    this._readableState.readingMore = true;
  }

  get id() {
    return this[INNER].id;
  }
  get pending() {
    return this[INNER].id === undefined;
  }
  get session() {
    return this.destroyed ? undefined : this[INNER].connection.session;
  }
  get closed() {
    return this[INNER].closed;
  }
  get aborted() {
    return this[INNER].aborted;
  }
  get rstCode() {
    return this[INNER].rstCode;
  }
  get headersSent() {
    return this[INNER].headersSent;
  }
  get headRequest() {
    return this[INNER].isHead;
  }
  get endAfterHeaders() {
    return this[INNER].endAfterHeaders;
  }
  get sentHeaders() {
    return this[INNER].sentHeaders;
  }
  get sentTrailers() {
    return this[INNER].sentTrailers;
  }
  get sentInfoHeaders() {
    return this[INNER].sentInfoHeaders;
  }
  get bufferSize() {
    return this.writableLength;
  }

  get state() {
    if (this.destroyed || this.pending) return {};
    const { hasSentEnd, hasReceivedEnd, held, connection } = this[INNER];
    let state = hasSentEnd ? STATE.HALF_CLOSED_LOCAL : STATE.OPEN;
    if (hasReceivedEnd) state = hasSentEnd ? STATE.CLOSED : STATE.HALF_CLOSED_REMOTE;
    const localWindowSize = connection.control.local.initialWindowSize - held;
    return {
      state,
      weight: 16,
      sumDependencyWeight: 0,
      localClose: +hasSentEnd,
      remoteClose: +hasReceivedEnd,
      localWindowSize,
    };
  }

  /** @param {number} depth @param {object} options @param {Function} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    if (depth < 0) return this;
    const { id = '<pending>', closed, destroyed, state, _readableState, _writableState } = this;
    const shown = { id, closed, destroyed, state, readableState: _readableState, writableState: _writableState };
    return `Http2Stream ${inspect(shown, options)}`;
  }

  /** @param {number} milliseconds @param {Function} [callback] */
  setTimeout(milliseconds, callback) {
    if (!this.destroyed) setIdleTimeout(this, (this[INNER].idle ??= new IdleTimer(this)), milliseconds, callback);
    return this;
  }

  _onTimeout() {
    if (!this.destroyed) this.emit('timeout');
  }

  priority() {
    if (this.destroyed) throw http2Error('INVALID_STREAM');
    warnOnce(
      'http2Stream.priority is longer supported after priority signalling was deprecated in RFC 9113',
      'DeprecationWarning',
      'DEP0194',
    );
  }

  /** @param {object} [headers] */
  sendTrailers(headers) {
    const state = this[INNER];
    if (this.destroyed || state.closed) throw http2Error('INVALID_STREAM');
    if (state.sentTrailers !== undefined) throw http2Error('TRAILERS_ALREADY_SENT');
    if (!state.mayTrail) throw http2Error('TRAILERS_NOT_READY');
    checkOptionalObject(headers, 'headers');
    const trailers = copyHeaders(headers);
    const block = toBlock(trailers, NO_PSEUDO, state.connection.checksSingles);
    state.sentTrailers = trailers;
    state.sendEnd(block);
  }

  /** @param {number} [code] @param {Function} [callback] */
  close(code = CODE.NO_ERROR, callback) {
    checkInteger(code, 'code', 0, MAX_UINT32);
    if (callback !== undefined) checkType(callback, 'function', 'callback');
    if (this[INNER].closed) return;
    if (callback !== undefined) this.once('close', callback);
    this[INNER].close(code);
  }

  _read() {
    const state = this[INNER];
    if (!state.isRead) this._readableState.readingMore = false;
    state.isRead = true;
    state.release();
  }

  /** @param {unknown} chunk @param {string} encoding @param {() => void} done */
  _write(chunk, encoding, done) {
    const state = this[INNER];
    if (!state.headersSent && !state.closed) this.respond();
    state.write(toBytes(chunk, encoding), done);
  }

  /** @param {{ chunk: unknown, encoding: string }[]} writes @param {() => void} done */
  _writev(writes, done) {
    this._write(Buffer.concat(writes.map(({ chunk, encoding }) => toBytes(chunk, encoding))), 'buffer', done);
  }

  /** @param {() => void} done */
  _final(done) {
    if (!this[INNER].isSendingFile) this[INNER].end();
    done();
  }

  /** @param {Error | null} error @param {(error: unknown) => void} done */
  _destroy(error, done) {
    const state = this[INNER];
    const sessionCode = state.connection.goawayCode || state.connection.destroyCode;
    let code = state.closed ? state.rstCode : sessionCode;
    if (error) code = sessionCode || (error.name === 'AbortError' ? CODE.CANCEL : CODE.INTERNAL_ERROR);
    else if (code !== CODE.NO_ERROR && code !== CODE.CANCEL) {
      error = http2Error('STREAM_ERROR', code in ERROR_NAMES ? `NGHTTP2_${ERROR_NAMES[code]}` : code);
    }
    state.onDestroy(code, error);
    this.push(null);
    done(error);
  }
}

class ClientHttp2Stream extends Http2Stream {
  /** @param {Connection} connection @param {object} [options] */
  constructor(connection, options) {
    super(connection, options);
    this[INNER].headersSent = true;
  }
}

module.exports = { ClientHttp2Stream, Http2Stream, setIdleTimeout };
