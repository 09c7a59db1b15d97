// http.ClientRequest: its options and head, and how it gets a socket.

const { getAsyncContext, invoke, nextTick, setAsyncContext } = require('core/loop');
const { abortError, checkSignal, checkType, invalidType, outOfRange } = require('base/errors');
const { Buffer } = require('node/buffer');
const { channel } = require('node/diagnostics_channel');
const agents = require('node/internal/http/agent');
const { ClientConnection, METER, closeRequest, emitRequestError } = require('node/internal/http/client-connection');
const { leniencyOf, openClass, storeParserOptions, withoutPrototype } = require('node/internal/http/common');
const { connectionReset, httpError } = require('node/internal/http/errors');
const fields = require('node/internal/http/fields');
const { CONNECTION, ERROR, HIGH_WATER_MARK, OutgoingMessage } = require('node/internal/http/outgoing');
const { FIELDS, UNIQUE_FIELDS, checkUnsent } = require('node/internal/http/outgoing-head');

/** @typedef {import('node/internal/http/common').Open} Open */

const PATH = Symbol('path');
const CONTEXT = Symbol('context');
const UNESCAPED = /[^\x21-\xff]/;
const BODILESS_METHODS = new Set(['GET', 'HEAD', 'DELETE', 'OPTIONS', 'TRACE', 'CONNECT']);
const isLoadTest = binding('net').defaultSessionModule() !== undefined;
const created = channel('http.client.request.created');
const started = channel('http.client.request.start');

/** @param {any} milliseconds @param {string} name */
function checkDuration(milliseconds, name) {
  checkType(milliseconds, 'number', name);
  if (!(milliseconds >= 0 && milliseconds < Infinity))
    throw outOfRange(name, 'a non-negative finite number', milliseconds);
  if (milliseconds < 2 ** 31) return milliseconds;
  const warning = `${milliseconds} does not fit into a 32-bit signed integer.\nTimer duration was truncated to 2147483647.`;
  /** @type {Open} */ (require('node/process')).emitWarning(warning, 'TimeoutOverflowWarning');
  return 2 ** 31 - 1;
}

/** @param {Open} request */
function relayTimeout(request) {
  if (request.timeoutCb) return;
  request.timeoutCb = () => request.emit('timeout');
  if (request.socket) request.socket.once('timeout', request.timeoutCb);
  else request.on('socket', (/** @type {Open} */ socket) => socket.once('timeout', request.timeoutCb));
}

/** @param {Open} request @param {(socket: Open) => void} action */
function whenConnected(request, action) {
  const { socket } = request;
  if (!socket) request.once('socket', () => whenConnected(request, action));
  else if (socket.connecting) socket.once('connect', () => action(socket));
  else action(socket);
}

/** @param {Open} request @param {Open} socket */
function returnUnused(request, socket) {
  socket._httpMessage = request;
  socket.emit('free');
}

/** The signal counts until the response has ended. @param {Open} request @param {Open} signal */
function obeySignal(request, signal) {
  checkSignal(signal, 'signal');
  const abort = () => request.destroy(abortError(signal));
  if (signal.aborted) return abort();
  signal.addEventListener('abort', abort, { once: true });
  return request.once('close', () => signal.removeEventListener('abort', abort));
}

/** @param {Open} request @param {Open} socket @param {unknown} error */
function takeSocket(request, socket, error) {
  error ??= socket?.errored;
  if (error || request.destroyed || socket.destroyed) {
    request.destroyed = true;
    if (socket && !error && request.agent && !socket.destroyed) returnUnused(request, socket);
    else socket?.on('error', () => {}).destroy();
    error ||= request[ERROR] ?? (request.aborted ? undefined : connectionReset('socket hang up'));
    if (error) emitRequestError(request, error);
    return closeRequest(request);
  }
  if (request.reusedSocket && socket._writableState) socket._writableState.highWaterMark = request[HIGH_WATER_MARK];
  request.socket = socket;
  request[CONNECTION] = new ClientConnection(request, socket);
  request[METER]?.use(socket);
  if (request.timeout !== undefined || request.agent?.options?.timeout) relayTimeout(request);
  request.emit('socket', socket);
  return request._flush();
}

/** @type {Record<string, (this: Open, ...args: any[]) => unknown>} */
const methods = {
  onSocket(socket, error) {
    const outer = getAsyncContext();
    // An error before the next tick is found there.
    const overlook = () => {};
    socket?.on('error', overlook);
    invoke(
      nextTick,
      undefined,
      [() => takeSocket(this, socket?.removeListener('error', overlook), error)],
      this[CONTEXT],
    );
    setAsyncContext(outer);
  },

  _implicitHeader() {
    checkUnsent(this, 'render');
    this._storeHeader(requestLine(this), this[FIELDS]);
  },

  _finish() {
    this.emit('prefinish');
    if (started.hasSubscribers) started.publish({ request: this });
  },

  abort() {
    if (!this.aborted) nextTick(() => this.emit('abort'));
    this.aborted = true;
    this.destroy();
  },

  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this[ERROR] = error;
    this.res?._dump();
    this.socket?.destroy(error);
    return this;
  },

  setTimeout(milliseconds, callback) {
    if (this.res?.readableEnded) return this;
    const duration = checkDuration(milliseconds, 'msecs');
    relayTimeout(this);
    if (callback) this.once('timeout', callback);
    whenConnected(this, (socket) => socket.setTimeout(duration));
    return this;
  },

  clearTimeout(callback) {
    this.setTimeout(0, callback);
  },

  setNoDelay(isOn) {
    whenConnected(this, (socket) => socket.setNoDelay(isOn));
  },

  setSocketKeepAlive(isOn, delay) {
    whenConnected(this, (socket) => socket.setKeepAlive(isOn, delay));
  },
};

/** @param {Open} request */
function requestLine(request) {
  if (!fields.isToken(request.method)) throw httpError('ERR_INVALID_HTTP_TOKEN', 'Method', request.method);
  if (fields.NOT_PLAIN.test(request.path)) request[fields.HAS_LATIN1] = true;
  return `${request.method} ${request.path} HTTP/1.1\r\n`;
}

/** @param {Open} options @param {Open} usual */
function agentOf({ agent, createConnection }, usual) {
  if (agent === false) return new usual.constructor();
  if (agent == null) return typeof createConnection === 'function' ? agent : usual;
  if (typeof agent.addRequest === 'function') return agent;
  throw invalidType('options.agent', 'one of Agent-like Object, undefined, or false', agent);
}

/** @param {Open} request @param {Open} options @param {string} authority */
function setFields(request, options, authority) {
  const { headers, auth, setDefaultHeaders = true, setHost = setDefaultHeaders } = options;
  request[UNIQUE_FIELDS] = fields.parseUniqueHeadersOption(options.uniqueHeaders);
  request._removedConnection = request._removedContLen = request._removedTE = !setDefaultHeaders;
  if (Array.isArray(headers)) return request._storeHeader(requestLine(request), headers);
  fields.forEachField(headers ?? {}, (name, value) => request.setHeader(name, value));
  if (Array.isArray(request.getHeader('host')))
    throw invalidType('options.headers.host', 'of type string', request.getHeader('host'));
  if (setHost && !request.getHeader('host')) request.setHeader('Host', authority);
  if (auth && !request.getHeader('authorization')) {
    request.setHeader('Authorization', `Basic ${Buffer.from(auth).toString('base64')}`);
  }
  request.agent?.[agents.ADDRESS_TO_PROXY]?.(request, options, authority);
  return request.getHeader('expect') && request._implicitHeader();
}

const ClientRequest = openClass(class extends OutgoingMessage {}, function ClientRequest(input, given, callback) {
  if (typeof input === 'string') input = new /** @type {Open} */ (globalThis).URL(input);
  const isUrl = input?.href && input.protocol && input.auth === undefined && input.path === undefined;
  if (isUrl) input = require('node/url').urlToHttpOptions(input);
  else if (typeof input === 'function') callback = input;
  if (typeof given === 'function') callback = given;
  const options = withoutPrototype(typeof given === 'object' ? { ...input, ...given } : { ...input });
  OutgoingMessage.call(this, { highWaterMark: options.highWaterMark });

  const usual = options._defaultAgent || agents.shared.globalAgent;
  const agent = (this.agent = agentOf(options, usual));
  const [protocol, expected] = [options.protocol || usual.protocol, agent?.protocol || usual.protocol];
  this.path = options.path || '/';
  if (protocol !== expected) throw httpError('ERR_INVALID_PROTOCOL', protocol, expected);
  for (const name of ['hostname', 'host']) {
    if (options[name] == null || typeof options[name] === 'string') continue;
    throw invalidType(`options.${name}`, 'of type string or one of undefined or null', options[name]);
  }
  if (options.method != null) checkType(options.method, 'string', 'options.method');
  if (options.method) fields.validateHeaderName(options.method, 'Method');
  if (options.timeout !== undefined) this.timeout = checkDuration(options.timeout, 'timeout');
  storeParserOptions(this, options);
  const usualPort = options.defaultPort || agent?.defaultPort;
  const port = (options.port ||= usualPort || 80);
  const host = (this.host = options.host = options.hostname || options.host || 'localhost');
  this.protocol = protocol;
  this.socketPath = options.socketPath;
  this.method = options.method?.toUpperCase() || 'GET';
  this.useChunkedEncodingByDefault = !BODILESS_METHODS.has(this.method);
  this.res = this.timeoutCb = this.parser = this.maxHeadersCount = null;
  this.aborted = this.upgradeOrConnect = this.reusedSocket = false;
  this.shouldKeepAlive = Boolean(agent && (agent.keepAlive || Number.isFinite(agent.maxSockets)));
  this[fields.IS_LENIENT] = leniencyOf(this) > 0;
  this[CONTEXT] = getAsyncContext();
  if (callback) this.once('response', callback);
  const name = host.indexOf(':') !== host.lastIndexOf(':') && host[0] !== '[' ? `[${host}]` : host;
  const authority = Number(port) === usualPort ? name : `${name}:${port}`;
  const path = this.path;
  setFields(this, options, authority);
  if (options.signal) obeySignal(this, options.signal);
  if ('signal' in options) delete options.signal;

  const connect = () => {
    if (agent) return agent.addRequest(this, options);
    options.path = options.socketPath;
    return agents.createWith(options.createConnection, options, options, (error, socket) =>
      this.onSocket(socket, error),
    );
  };
  if (isLoadTest) {
    const url = path[0] === '/' ? `${protocol}//${authority}${path}` : path;
    require('node/internal/http/meter').measure(this, url, connect);
  } else {
    connect();
  }
  if (created.hasSubscribers) created.publish({ request: this });
});
Object.assign(ClientRequest.prototype, methods);
Object.defineProperty(ClientRequest.prototype, 'path', {
  configurable: true,
  enumerable: true,
  get() {
    return this[PATH];
  },
  set(path) {
    const text = String(path);
    if (UNESCAPED.test(text)) throw httpError('ERR_UNESCAPED_CHARACTERS', 'Request path');
    this[PATH] = text;
  },
});

module.exports = { ClientRequest };
