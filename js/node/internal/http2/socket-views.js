// What scripts get as `socket`: the real one, less whatever would disturb the session's frames.

const { INNER } = require('node/internal/http2/constants');
const { http2Error } = require('node/internal/http2/errors');

/** @typedef {Set<string | symbol>} Names */

/** @type {Names} */
const FORBIDDEN = new Set(['pause', 'resume', 'read', 'write']);
/** @type {Names} */
const FORBIDDEN_IN_SESSION = new Set([...FORBIDDEN, 'emit', 'end', 'setEncoding', 'setKeepAlive', 'setNoDelay']);
/** @type {Names} */
const OF_SESSION = new Set(['setTimeout', 'ref', 'unref', 'destroy']);
/** @type {Names} */
const OF_STREAM = new Set(['on', 'once', 'end', 'emit', 'destroy', 'destroyed', 'readable', 'writable']);

/**
 * @param {object} target
 * @param {(key: string | symbol) => any} ownerOf which object has a property
 * @param {() => object} shown the object whose class the view has
 */
function view(target, ownerOf, shown) {
  return new Proxy(target, {
    get(_, key) {
      const owner = ownerOf(key);
      if (owner === target && (key === 'readable' || key === 'writable') && owner.destroyed) return false;
      const value = owner[key];
      return typeof value === 'function' && key !== 'constructor' ? value.bind(owner) : value;
    },
    set: (_, key, value) => Reflect.set(ownerOf(key), key, value),
    has: (_, key) => key in target || key in shown(),
    getPrototypeOf: () => Object.getPrototypeOf(shown()),
  });
}

/** @param {any} session */
function sessionSocket(session) {
  const socket = () => {
    if (session[INNER].socket === undefined) throw http2Error('SOCKET_UNBOUND');
    return session[INNER].socket;
  };
  /** @param {string | symbol} key */
  const ownerOf = (key) => {
    if (FORBIDDEN_IN_SESSION.has(key)) throw http2Error('NO_SOCKET_MANIPULATION');
    return OF_SESSION.has(key) ? session : socket();
  };
  return view(session, ownerOf, socket);
}

/** @type {WeakMap<object, object>} */
const streamSockets = new WeakMap();

/** For the compatibility API, where a request's socket ends with its stream. @param {any} stream */
function streamSocket(stream) {
  const socket = () => stream.session?.[INNER].socket ?? stream;
  /** @param {string | symbol} key */
  const ownerOf = (key) => {
    if (FORBIDDEN.has(key)) throw http2Error('NO_SOCKET_MANIPULATION');
    if (key === 'setTimeout') return stream.session ?? stream;
    return OF_STREAM.has(key) ? stream : socket();
  };
  if (!streamSockets.has(stream)) streamSockets.set(stream, view(stream, ownerOf, socket));
  return streamSockets.get(stream);
}

module.exports = { sessionSocket, streamSocket };
