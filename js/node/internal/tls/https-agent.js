// https.Agent: connections that are secured, pooled by their TLS options, and resumed.

const { Agent: HttpAgent } = require('node/http');

const MAX_CACHED_SESSIONS = 100;

/** Stands in a name for an option that has no text. @type {WeakMap<object, number>} */
const serials = new WeakMap();
let lastSerial = 0;

/** @param {object} value */
function serialOf(value) {
  if (!serials.has(value)) serials.set(value, ++lastSerial);
  return serials.get(value);
}

/** Different secrets must give different texts, which plain conversion does not for objects or binary data. @param {any} value @returns {string} */
function textOf(value) {
  if (typeof value !== 'object' || value === null) return `${value || ''}`;
  if (Array.isArray(value)) return value.map(textOf).join();
  if (ArrayBuffer.isView(value)) return require('node/internal/tls/bytes').asBuffer(value).toString('latin1');
  return `${textOf(value.buf ?? value.pem)}/${textOf(value.passphrase)}`;
}

/** @param {unknown} value */
const unlessAbsent = (value) => (value === undefined ? '' : `${value}`);

/** @this {any} @param {any} [options] @returns {any} */
function Agent(options) {
  if (!(this instanceof Agent)) return new /** @type {any} */ (Agent)(options);
  const self = /** @type {any} */ (this);
  /** @type {any} */ (HttpAgent).call(self, {
    ...options,
    defaultPort: options?.defaultPort ?? 443,
    protocol: options?.protocol ?? 'https:',
  });
  self.maxCachedSessions = self.options.maxCachedSessions ?? MAX_CACHED_SESSIONS;
  self._sessionCache = { map: {}, list: [] };
}
Object.setPrototypeOf(Agent.prototype, HttpAgent.prototype);
Object.setPrototypeOf(Agent, HttpAgent);

/** A check that only this request makes. @param {any} agent @param {any} options */
const hasOwnCheck = (agent, { checkServerIdentity }) =>
  typeof checkServerIdentity === 'function' && checkServerIdentity !== agent.options?.checkServerIdentity;

Object.assign(
  Agent.prototype,
  /** @type {ThisType<any> & Record<string, (...values: any[]) => unknown>} */ ({
    createConnection(...values) {
      // A function among these is for a socket that comes later, and this one is returned at once.
      const options = Object.assign({}, ...values.filter((value) => typeof value === 'object'));
      if (typeof values[0] === 'number') options.port = values[0];
      if (typeof values[1] === 'string') options.host = values[1];
      // A resumed session would skip the check.
      const key = hasOwnCheck(this, options) ? undefined : options._agentKey;
      if (key) options.session ??= this._getSession(key);
      const socket = require('node/tls').connect(options);
      if (this.listenerCount('keylog') > 0) {
        socket.on('keylog', (/** @type {Uint8Array} */ line) => this.emit('keylog', line, socket));
      }
      if (key) {
        socket.on('session', (/** @type {Uint8Array} */ session) => this._cacheSession(key, session));
        socket.once('close', (/** @type {boolean} */ hadError) => hadError && this._evictSession(key));
      }
      return socket;
    },

    getName(options = {}) {
      const { servername, sigalgs, secureContext } = options;
      const fields = [
        /** @type {any} */ (HttpAgent).prototype.getName.call(this, options),
        ...[options.ca, options.cert, options.clientCertEngine, options.ciphers, options.key, options.pfx].map(textOf),
        unlessAbsent(options.rejectUnauthorized),
        ...[servername !== options.host && servername, options.minVersion, options.maxVersion].map(textOf),
        ...[options.secureProtocol, options.crl].map(textOf),
        unlessAbsent(options.honorCipherOrder),
        ...[options.ecdhCurve, options.dhparam].map(textOf),
        unlessAbsent(options.secureOptions),
        ...[options.sessionIdContext, sigalgs && JSON.stringify(sigalgs)].map(textOf),
        ...[options.privateKeyIdentifier, options.privateKeyEngine].map(textOf),
      ];
      // These decide whom a connection trusts too.
      if (hasOwnCheck(this, options)) fields.push(`check ${serialOf(options.checkServerIdentity)}`);
      if (Object(secureContext) === secureContext) fields.push(`context ${serialOf(secureContext)}`);
      if (options.allowPartialTrustChain) fields.push('partial');
      return fields.join(':');
    },

    _getSession(key) {
      return this._sessionCache.map[key];
    },

    _cacheSession(key, session) {
      if (this.maxCachedSessions === 0) return;
      const { map, list } = this._sessionCache;
      if (!map[key] && list.push(key) > this.maxCachedSessions) delete map[list.shift()];
      map[key] = session;
    },

    _evictSession(key) {
      const { map, list } = this._sessionCache;
      if (!map[key]) return;
      list.splice(list.indexOf(key), 1);
      delete map[key];
    },
  }),
);

module.exports = { Agent };
