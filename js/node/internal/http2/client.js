// http2.connect and ClientHttp2Session.

const { nextTick } = require('core/loop');
const { abortError, checkSignal, checkType, invalidType } = require('base/errors');
const { currentSession, maySendRequests } = require('web/http/session');
const { whenAborted } = require('node/internal/when-aborted');
const { ACCEPT } = require('node/internal/http2/connection');
const { CODE, FLAG, INNER } = require('node/internal/http2/constants');
const { checkOptionalObject, http2Error, warnOnce } = require('node/internal/http2/errors');
const { REQUEST_PSEUDO, copyHeaders, toBlock } = require('node/internal/http2/headers');
const { Meter } = require('node/internal/http2/meter');
const { Http2Session, sessionOptions } = require('node/internal/http2/session');
const { ClientHttp2Stream } = require('node/internal/http2/stream');

/** @typedef {Record<string, any>} Options */

const native = binding('http2');

const WITHOUT_BODY = new Set(['GET', 'HEAD', 'DELETE']);

/** @param {Options} options */
function checkRequestOptions(options) {
  for (const name of ['endStream', 'exclusive', 'silent']) {
    if (options[name] !== undefined) checkType(options[name], 'boolean', `options.${name}`);
  }
  if (options.parent !== undefined) checkType(options.parent, 'number', 'options.parent');
  if (options.weight !== undefined)
    warnOnce('Priority signaling has been deprecated as of RFC 9113.', 'DeprecationWarning', 'DEP0194');
  checkSignal(options.signal, 'options.signal');
}

/** @param {ClientHttp2Stream} stream @param {string} block @param {boolean} ends */
function open(stream, block, ends) {
  const state = stream[INNER];
  const { connection } = state;
  const { link } = connection;
  if (stream.destroyed || link === undefined) return;
  if (connection.closed) return void stream.destroy(http2Error('GOAWAY_SESSION'));
  const id = state.fits(block, CODE.REFUSED_STREAM) ? native.request(link.handle, block, ends) : 0;
  if (id === 0) {
    return nextTick(() => {
      state.close(CODE.PROTOCOL_ERROR);
      state.onClosed(state.rstCode || CODE.PROTOCOL_ERROR);
    });
  }
  state.open(id);
  state.meter?.onOpen();
  state.beginBody(ends);
  state.touch();
  link.schedule();
  stream.emit('ready');
}

class ClientHttp2Session extends Http2Session {
  #scheme;
  #authority;

  /** @param {Options} options @param {object} socket @param {string} scheme @param {string} authority */
  constructor(options, socket, scheme, authority) {
    super(false, options, socket);
    this.#scheme = scheme;
    this.#authority = authority;
  }

  /** @param {unknown} given */
  #completeHeaders(given) {
    const headers = copyHeaders(given);
    headers[':method'] ??= 'GET';
    if (headers[':method'] === 'CONNECT' && headers[':protocol'] === undefined) {
      if (headers[':authority'] === undefined) throw http2Error('CONNECT_AUTHORITY');
      if (headers[':scheme'] !== undefined) throw http2Error('CONNECT_SCHEME');
      if (headers[':path'] !== undefined) throw http2Error('CONNECT_PATH');
      return headers;
    }
    headers[':scheme'] ??= this.#scheme;
    // h2 can leave the authority out only if the scheme is http.
    if (headers.host === undefined || headers[':scheme'] !== 'http')
      headers[':authority'] ??= headers.host ?? this.#authority;
    headers[':path'] ??= '/';
    return headers;
  }

  /** @param {unknown} [given] @param {Options} [options] */
  request(given, options = {}) {
    const connection = this[INNER];

    const headers = this.#completeHeaders(given);
    checkOptionalObject(options, 'options');
    checkRequestOptions(options);
    const method = headers[':method'];
    const block = toBlock(headers, REQUEST_PSEUDO, connection.checksSingles);
    const ends = options.endStream ?? WITHOUT_BODY.has(method);

    const stream = new ClientHttp2Stream(connection);
    const state = stream[INNER];
    state.sentHeaders = headers;
    state.isHead = method === 'HEAD';
    state.waitsForTrailers = Boolean(options.waitForTrailers);
    stream.origin = `${headers[':scheme'] ?? this.#scheme}://${headers[':authority'] ?? headers.host}`;
    if (ends) stream.end();
    if (connection.destroyed || connection.closed) {
      const error = http2Error(connection.destroyed ? 'INVALID_SESSION' : 'GOAWAY_SESSION');
      nextTick(() => stream.destroy(error));
      return stream;
    }
    const { signal } = options;
    if (signal?.aborted) return stream.destroy(abortError(signal));
    if (signal)
      stream.once(
        'close',
        whenAborted(signal, () => stream.destroy(abortError(signal))),
      );

    const hooks = currentSession()?.hooks;
    if (hooks !== undefined) {
      if (!maySendRequests()) return stream;
      state.meter = new Meter(hooks, method, stream.origin + (headers[':path'] ?? ''), stream);
    }
    connection.whenReady(() => open(stream, block, ends));
    return stream;
  }

  /** @param {number} id @param {Options} headers @param {string[]} raw */
  [ACCEPT](id, headers, raw) {
    const stream = new ClientHttp2Stream(this[INNER]);
    const state = stream[INNER];
    state.open(id);
    state.hasQueuedEnd = state.hasSentEnd = true;
    stream.end();
    // Nobody would ever read it, and the session could not close.
    if (!this.emit('stream', stream, headers, FLAG.END_HEADERS, raw)) stream.resume().on('error', () => {});
  }
}

/** @param {any} authority @param {any} [given] @param {Function} [listener] */
function connect(authority, given, listener) {
  if (typeof given === 'function') [given, listener] = [undefined, given];
  const options = sessionOptions(given);
  if (typeof authority === 'string') authority = new (require('node/url').URL)(authority);
  if (typeof authority !== 'object' || authority === null) {
    throw invalidType('authority', 'of type string or an instance of Object or URL', authority);
  }
  const protocol = authority.protocol || options.protocol || 'https:';
  const port = String(authority.port || (protocol === 'http:' ? 80 : 443));
  const host = (authority.hostname || authority.host || 'localhost').replace(/^\[(.*)\]$/, '$1');
  /** @type {any} */
  const net = require('node/net');

  let socket;
  if (typeof options.createConnection === 'function') socket = options.createConnection(authority, options);
  else if (protocol === 'http:') socket = net.connect({ port, host, ...options });
  else if (protocol === 'https:') {
    if (net.isIP(host) === 0) options.servername ??= host;
    const ALPNProtocols = options.allowHTTP1 ? ['h2', 'http/1.1'] : ['h2'];
    socket = require('node/tls').connect({ port, host, ...options, ALPNProtocols });
  } else throw http2Error('UNSUPPORTED_PROTOCOL', protocol);

  const name = options.servername || host;
  const session = new ClientHttp2Session(
    options,
    socket,
    protocol.slice(0, -1),
    `${name.includes(':') ? `[${name}]` : name}:${port}`,
  );
  if (typeof listener === 'function') session.once('connect', listener);
  return session;
}

/** @param {unknown} authority @param {Options} [options] */
const connectAsync = (authority, options) =>
  new Promise((resolve, reject) => {
    const session = connect(authority, options, () => resolve(session.off('error', reject)));
    session.once('error', reject);
  });
Object.defineProperty(connect, Symbol.for('nodejs.util.promisify.custom'), { value: connectAsync });

module.exports = { connect };
