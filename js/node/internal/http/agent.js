// http.Agent: a pool of sockets for each origin, and the requests that wait for one.

const { checkType, outOfRange, checkOneOf } = require('base/errors');
const EventEmitter = require('node/events');
const { openClass, withoutPrototype } = require('node/internal/http/common');
const net = /** @type {Open} */ (require('node/net'));

/** @typedef {import('node/internal/http/common').Open} Open */
/** @typedef {(error: unknown, socket?: Open) => void} Created */

const OPTIONS = Symbol('requestOptions');
const PROXIES = Symbol('proxies');
const ADDRESS_TO_PROXY = Symbol('addressToProxy');
const proxies = () => require('node/internal/http/proxy');

/** `create` may return its socket, or pass it to a callback. @type {(create: Function, owner: Open, options: Open, done: Created) => void} */
function createWith(create, owner, options, done, catches = owner === options) {
  let isDone = false;
  /** @type {Created} */
  const once = (error, socket) => {
    if (isDone) return;
    isDone = true;
    done(error, socket);
  };
  try {
    const socket = create.call(owner, options, once);
    if (socket) once(null, socket);
  } catch (error) {
    if (!catches) throw error;
    once(error);
  }
}

/** @param {Record<string, Open[]>} lists @param {string} name @param {Open} item */
function remove(lists, name, item) {
  const list = lists[name];
  if (list === undefined) return;
  const index = list.indexOf(item);
  if (list.length === (index < 0 ? 0 : 1)) delete lists[name];
  if (index === 0) list.shift();
  else if (index > 0) list.splice(index, 1);
}

/** @param {string} authority */
function withoutPort(authority) {
  const bracket = authority[0] === '[' ? authority.lastIndexOf(']') : -1;
  if (bracket > 0) return authority.slice(1, bracket);
  const colon = authority.indexOf(':');
  return colon < 0 ? authority : authority.slice(0, colon);
}

/** @param {Open} agent @param {Open} request @param {Open} given */
function optionsFor(agent, request, given) {
  const options = { ...given, ...agent.options };
  if (options.socketPath) options.path = options.socketPath;
  if (!options.servername && options.servername !== '') {
    const header = request.getHeader?.('host');
    const name = header ? withoutPort(String(header)) : options.host;
    options.servername = net.isIP(name) ? '' : name;
  }
  return options;
}

/** @param {Open} agent @param {Open} request @param {Open} socket */
function give(agent, request, socket) {
  request.onSocket(socket);
  if (request.timeout !== undefined && request.timeout !== (agent.options.timeout || 0))
    socket.setTimeout?.(request.timeout);
}

/** @param {Open} agent @param {Open} request @param {Open} options */
function open(agent, request, options) {
  agent.createSocket(request, options, (/** @type {unknown} */ error, /** @type {Open} */ socket) => {
    if (!error) return give(agent, request, socket);
    request.onSocket(socket, error);
    return serveWaiting(agent);
  });
}

/** Opens a socket for a request that waits, if the limits now allow. @param {Open} agent */
function serveWaiting(agent) {
  if (agent.totalSocketCount >= agent.maxTotalSockets) return;
  const name = Object.keys(agent.requests).find((each) => (agent.sockets[each]?.length ?? 0) < agent.maxSockets);
  if (name === undefined) return;
  const [request] = agent.requests[name];
  remove(agent.requests, name, request);
  open(agent, request, request[OPTIONS]);
}

/** @this {Open} */
function dropIdleSocket() {
  this.destroy();
  this.emit('agentRemove');
}

/** @this {Open} @param {Open} socket @param {Open} options */
function onFree(socket, options) {
  const name = this.getName(options);
  if (!socket.writable || socket.readableLength > 0) return socket.destroy();
  const waiting = this.requests[name]?.[0];
  if (waiting) {
    remove(this.requests, name, waiting);
    if (this.options.timeout) socket.setTimeout?.(this.options.timeout);
    return give(this, waiting, socket);
  }
  const idle = this.freeSockets[name]?.length ?? 0;
  const isWanted = this.totalSocketCount >= this.maxTotalSockets && Object.keys(this.requests).length > 0;
  const hasRoom =
    !isWanted && idle < this.maxFreeSockets && idle + (this.sockets[name]?.length ?? 0) <= this.maxSockets;
  if (!socket._httpMessage?.shouldKeepAlive || !this.keepAlive || !hasRoom || !this.keepSocketAlive(socket)) {
    return socket.destroy();
  }
  socket._httpMessage = null;
  remove(this.sockets, name, socket);
  (this.freeSockets[name] ??= []).push(socket);
  // Bytes that come now would be taken for the next response.
  if (socket._handle?.consumer === null && socket._handle.owner === socket)
    socket._handle.consumer = { onBytes: () => dropIdleSocket.call(socket) };
  return socket.once('error', dropIdleSocket);
}

/** @param {Open} agent @param {Open} socket @param {Open} options */
function watch(agent, socket, options) {
  /** @type {Record<string, () => void>} */
  const listeners = {
    free: () => agent.emit('free', socket, options),
    close() {
      agent.totalSocketCount--;
      agent.removeSocket(socket, options);
    },
    timeout: () => agent.freeSockets[options._agentKey]?.includes(socket) && socket.destroy(),
    agentRemove() {
      listeners.close();
      for (const name in listeners) socket.removeListener(name, listeners[name]);
    },
  };
  for (const name in listeners) socket.on(name, listeners[name]);
}

/** @type {Record<string | symbol, (this: Open, ...args: any[]) => unknown>} */
const methods = {
  createConnection: (...args) => net.createConnection(...args),

  getName({ host, port, localAddress, family, socketPath } = {}) {
    const name = `${host || 'localhost'}:${port || ''}:${localAddress || ''}`;
    return name + (family === 4 || family === 6 ? `:${family}` : '') + (socketPath ? `:${socketPath}` : '');
  },

  addRequest(request, given, port, localAddress) {
    const options = optionsFor(this, request, typeof given === 'string' ? { host: given, port, localAddress } : given);
    const name = this.getName(options);
    const idle = this.freeSockets[name] ?? [];
    let socket;
    do socket = this.scheduling === 'fifo' ? idle.shift() : idle.pop();
    while (socket?.destroyed || (socket?.readableLength > 0 && socket.destroy()));
    if (idle.length === 0) delete this.freeSockets[name];
    if (socket) {
      this.reuseSocket(socket, request);
      (this.sockets[name] ??= []).push(socket);
      give(this, request, socket);
    } else if ((this.sockets[name]?.length ?? 0) < this.maxSockets && this.totalSocketCount < this.maxTotalSockets) {
      this.sockets[name] ??= [];
      open(this, request, options);
    } else {
      request[OPTIONS] = options;
      (this.requests[name] ??= []).push(request);
      // An idle socket of another origin must not keep the request waiting.
      if (this.totalSocketCount >= this.maxTotalSockets) Object.values(this.freeSockets).flat()[0]?.destroy();
    }
  },

  createSocket(request, given, done) {
    const options = optionsFor(this, request, given);
    const name = (options._agentKey = this.getName(options));
    options.encoding = null;
    const timeout = request.timeout || this.options.timeout;
    if (timeout) options.timeout = timeout;
    if (this.keepAlive) Object.assign(options, { keepAlive: true, keepAliveInitialDelay: this.keepAliveMsecs });
    const proxy = this[PROXIES] && proxies().proxyFor(this[PROXIES], options);
    const create = proxy ? proxies().connectorThrough(proxy) : this.createConnection;
    createWith(create, this, options, (error, socket) => {
      if (error) return done(error);
      (this.sockets[name] ??= []).push(socket);
      this.totalSocketCount++;
      watch(this, socket, options);
      return done(null, socket);
    });
  },

  removeSocket(socket, options) {
    const name = this.getName(options);
    remove(this.sockets, name, socket);
    if (!socket.writable) remove(this.freeSockets, name, socket);
    serveWaiting(this);
  },

  keepSocketAlive(socket) {
    socket.setKeepAlive?.(true, this.keepAliveMsecs);
    socket.unref?.();
    const hint = /^timeout=(\d+)/.exec(socket._httpMessage?.res?.headers['keep-alive'] ?? '');
    const allowed = hint ? Math.max(Number(hint[1]) * 1000 - this.agentKeepAliveTimeoutBuffer, 0) : Infinity;
    const timeout = Math.min(this.options.timeout || 0, allowed);
    if (socket.timeout !== timeout) socket.setTimeout?.(timeout);
    return allowed > 0;
  },

  reuseSocket(socket, request) {
    socket.removeListener('error', dropIdleSocket);
    request.reusedSocket = true;
    socket.ref?.();
  },

  destroy() {
    for (const socket of [...Object.values(this.freeSockets), ...Object.values(this.sockets)].flat()) socket.destroy();
  },

  [ADDRESS_TO_PROXY](request, options, authority) {
    const proxy = this[PROXIES] && this.protocol === 'http:' && proxies().proxyFor(this[PROXIES], options);
    if (proxy) proxies().addressToProxy(request, proxy, authority);
  },
};

const Agent = openClass(class extends EventEmitter {}, function Agent(given) {
  if (!(this instanceof Agent)) return Reflect.construct(Agent, [given]);
  const agent = /** @type {Open} */ (this);
  Reflect.apply(EventEmitter, agent, []);
  const options = (agent.options = withoutPrototype({ ...given, noDelay: given?.noDelay ?? true, path: null }));
  const { maxTotalSockets = Infinity, agentKeepAliveTimeoutBuffer: grace, scheduling = 'lifo' } = options;
  checkOneOf(scheduling, 'scheduling', ['fifo', 'lifo']);
  checkType(maxTotalSockets, 'number', 'maxTotalSockets');
  if (!(maxTotalSockets >= 1)) throw outOfRange('maxTotalSockets', '>= 1', maxTotalSockets);
  Object.assign(agent, {
    defaultPort: options.defaultPort || 80,
    protocol: options.protocol || 'http:',
    requests: Object.create(null),
    sockets: Object.create(null),
    freeSockets: Object.create(null),
    keepAliveMsecs: options.keepAliveMsecs || 1000,
    keepAlive: options.keepAlive || false,
    maxSockets: options.maxSockets || /** @type {Open} */ (Agent).defaultMaxSockets,
    maxFreeSockets: options.maxFreeSockets || 256,
    scheduling,
    maxTotalSockets,
    totalSocketCount: 0,
    agentKeepAliveTimeoutBuffer: Number.isFinite(grace) && grace >= 0 ? grace : 1000,
  });
  if (options.proxyEnv) agent[PROXIES] = proxies().readProxy(options.proxyEnv, agent.protocol);
  return agent.on('free', onFree);
});
Object.assign(Agent.prototype, methods);
Agent.defaultMaxSockets = Infinity;

const { env } = /** @type {Open} */ (require('node/process'));
const proxyEnv = env.NODE_USE_ENV_PROXY === '1' ? env : undefined;
/** The exports of `_http_agent`. Scripts may replace the global agent. */
const shared = { Agent, globalAgent: new Agent({ keepAlive: true, scheduling: 'lifo', timeout: 5000, proxyEnv }) };

module.exports = { shared, createWith, ADDRESS_TO_PROXY };
