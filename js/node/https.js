// node:https

const { checkObject } = require('base/errors');
const { ClientRequest } = require('node/http');
const http = require('node/internal/http/server');
const { Agent } = require('node/internal/tls/https-agent');
const { Server: TlsServer } = require('node/internal/tls/server');

const REJECTION = Symbol.for('nodejs.rejection');
const { env } = require('node/process');
const proxyEnv = env.NODE_USE_ENV_PROXY === '1' ? env : undefined;

/** @this {any} @param {any} [options] @param {Function} [listener] @returns {any} */
function Server(options, listener) {
  if (!(this instanceof Server)) return new /** @type {any} */ (Server)(options, listener);
  if (typeof options === 'function') [options, listener] = [undefined, options];
  options ??= {};
  checkObject(options);
  const server = /** @type {any} */ (this);
  const ALPNProtocols = 'ALPNProtocols' in options || options.ALPNCallback ? options.ALPNProtocols : ['http/1.1'];
  http.storeHTTPOptions.call(server, options);
  TlsServer.call(server, { noDelay: true, ...options, ALPNProtocols }, http._connectionListener);
  if (listener) server.on('request', listener);
  server.on('tlsClientError', reportToClientErrorListeners).on('listening', http.setupConnectionsTracking);
}
Object.setPrototypeOf(Server.prototype, TlsServer.prototype);
Object.setPrototypeOf(Server, TlsServer);

/** @this {any} @param {Error} error @param {any} socket */
function reportToClientErrorListeners(error, socket) {
  this.emit('clientError', error, socket);
}

const [ownMethods, httpMethods] = /** @type {any[]} */ ([Server.prototype, http.Server.prototype]);
for (const name of ['close', 'closeAllConnections', 'closeIdleConnections', 'setTimeout', Symbol.asyncDispose]) {
  ownMethods[name] = httpMethods[name];
}
/** @param {Error} error @param {string} event @param {unknown[]} values */
ownMethods[REJECTION] = function (error, event, ...values) {
  (event === 'request' ? httpMethods : TlsServer.prototype)[REJECTION].call(this, error, event, ...values);
};

/** @param {any[]} values a URL, options and a callback, each optional @returns {any} */
function request(...values) {
  const [first] = values;
  const isUrl =
    typeof first === 'string' ||
    (first?.href && first.protocol && first.auth === undefined && first.path === undefined);
  const url = isUrl ? [values.shift()] : [];
  const options = typeof values[0] === 'function' ? undefined : values.shift();
  return new /** @type {any} */ (ClientRequest)(
    ...url,
    { ...options, _defaultAgent: module.exports.globalAgent },
    ...values,
  );
}

module.exports = {
  Agent,
  /** @type {any} */
  globalAgent: Agent({ keepAlive: true, scheduling: 'lifo', timeout: 5000, proxyEnv }),
  Server,
  /** @param {unknown} [options] @param {Function} [listener] */
  createServer: (options, listener) => Server(options, listener),
  /** @param {unknown[]} values */
  get: (...values) => request(...values).end(),
  request,
};
