// An agent's `proxyEnv`: plain requests go to the proxy with a whole URL, and secure ones through a tunnel.

const { Buffer } = require('node/buffer');
const { httpError } = require('node/internal/http/errors');

/** @typedef {import('node/internal/http/common').Open} Open */
/** @typedef {{ host: string, port: number, isSecure: boolean, headers: Record<string, string>, exempt: string[] }} Proxy */

/** @param {Open} env @param {string} protocol @returns {Proxy | undefined} */
function readProxy(env, protocol) {
  const text = protocol === 'https:' ? env.https_proxy || env.HTTPS_PROXY : env.http_proxy || env.HTTP_PROXY;
  if (!text) return undefined;
  const url = /[\r\n]/.test(text) ? null : /** @type {Open} */ (globalThis).URL.parse(text);
  if (!/^https?:$/.test(url?.protocol)) throw httpError('ERR_PROXY_INVALID_CONFIG', text.replace(/\/\/.*@/s, '//'));
  const { hostname: host, port, auth } = /** @type {Open} */ (require('node/url').urlToHttpOptions(url));
  const isSecure = url.protocol === 'https:';
  /** @type {Record<string, string>} */
  const headers = auth ? { 'Proxy-Authorization': `Basic ${Buffer.from(auth).toString('base64')}` } : {};
  const exempt = (env.no_proxy || env.NO_PROXY || '').toLowerCase().split(/[\s,]+/);
  return { host, port: port ?? (isSecure ? 443 : 80), isSecure, headers, exempt: exempt.filter(Boolean) };
}

/** @param {Proxy} proxy @param {Open} options */
function proxyFor(proxy, { host, port, socketPath }) {
  const name = `.${host}`.toLowerCase();
  const covers = (/** @type {string} */ rule) =>
    rule === '*' || [name, `${name}:${port}`].some((each) => each.endsWith(rule.replace(/^\*?\.?/, '.')));
  return socketPath || proxy.exempt.some(covers) ? undefined : proxy;
}

/** @param {Open} request @param {Proxy} proxy @param {string} authority */
function addressToProxy(request, proxy, authority) {
  if (request.path[0] === '/') request.path = `http://${authority}${request.path}`;
  for (const [name, value] of Object.entries(proxy.headers)) request.setHeader(name, value);
}

/** A stand-in for an agent's `createConnection`. @param {Proxy} proxy @returns {(this: Open, options: Open, done: Function) => unknown} */
const connectorThrough = ({ host, port, isSecure, headers }) =>
  function connect(options, done) {
    const transport = /** @type {Open} */ (isSecure ? require('node/tls') : require('node/net'));
    const createConnection = () => transport.connect({ host, port, timeout: options.timeout });
    if (this.protocol !== 'https:') return createConnection();
    const path = `${options.host.includes(':') ? `[${options.host}]` : options.host}:${options.port}`;
    const tunnel = require('node/http').request({
      method: 'CONNECT',
      path,
      headers: { ...headers, host: path },
      createConnection,
    });
    const refusal = (/** @type {string} */ why) =>
      httpError('ERR_PROXY_TUNNEL', `Failed to establish tunnel to ${path}: ${why}`);
    tunnel.on('error', done).on('connect', (/** @type {Open} */ { statusCode }, /** @type {Open} */ socket) => {
      if (statusCode === 200) return done(null, this.createConnection({ ...options, socket }));
      socket.destroy();
      return done(Object.assign(refusal(`the proxy answered ${statusCode}`), { statusCode }));
    });
    tunnel.setTimeout(options.timeout ?? 0, () => tunnel.destroy(refusal('the proxy timed out'))).end();
    return undefined;
  };

module.exports = { readProxy, proxyFor, addressToProxy, connectorThrough };
