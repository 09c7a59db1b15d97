// A simulated user's share of the network: connections of its own, and hooks for cookies and measurements.
// `fetch` and `WebSocket` find it in the async context, so scripts and their packages need no wrapper.

const { getAsyncContext, setAsyncContext } = require('core/loop');
const { load } = require('core/require');
const { findEntry, withStore } = require('base/async-context');

const native = binding('net');

/**
 * Hooks are called as methods, in the async context of the request or socket, and must not throw.
 * @typedef {object} SessionHooks
 * @property {(url: string) => string} [cookiesFor] the Cookie header to add, or ''
 * @property {(url: string, setCookie: string) => void} [storeCookie] once for each Set-Cookie header
 * @property {(method: string, url: string, client: RequestClient) => RequestObserver} observeRequest for each hop
 * @property {(error: unknown) => void} [observeInvalidRequest] its URL or options were wrong, so nothing was sent
 * @property {(url: string, close: () => void) => SocketObserver} observeSocket
 * @property {() => void} beginTask something has begun that the user's iteration must wait for
 * @property {() => void} endTask
 */

/**
 * @typedef {object} RequestClient
 * @property {(reason: unknown) => void} abort fails the request, and tells its observer so before it returns
 * @property {boolean} [isNodeClient] it has connections and headers of its own, and not the session's
 */

/**
 * An HTTP client calls either `completed` or `failed`, once and last.
 * @typedef {object} RequestObserver
 * @property {boolean} [discardsBody] the script gets an empty body
 * @property {(response: object, timings: NetTimings) => void} [answered] with what `fetch` resolves to
 * @property {(timings: NetTimings, error: unknown) => void} retried an attempt left and failed, and another follows
 * @property {(status: number, timings: NetTimings) => void} completed the body has ended, or the script wants no more
 * @property {(timings: NetTimings, error: unknown) => void} failed with the error that the script gets
 * @property {(onIterationEnd: () => void) => void} streaming the body now arrives only as the script reads it
 * @property {(close: () => void) => void} kept the body outlives its iteration, like a socket, and has no time-out
 */

/**
 * @typedef {object} SocketObserver
 * @property {(status: number, timings: NetTimings, hasFailed: boolean) => void} handshake the server has answered
 * @property {() => void} sent a message
 * @property {() => void} received a message
 * @property {() => void} closing the script has closed it
 * @property {(error: Error | undefined, bytes: [number, number]) => void} closed always, and last
 */

const defaultSessionModule = native.defaultSessionModule();
let isHoldingBack = false;

class Session {
  /** Its user has been cut off, so it sends no more requests. */
  isHeldBack = false;

  /** @param {SessionHooks} hooks @param {boolean} [skipsVerification] of servers' certificates */
  constructor(hooks, skipsVerification = false) {
    this.pool = native.createPool(skipsVerification);
    this.skipsVerification = skipsVerification;
    this.hooks = hooks;
  }

  /** Calls `fn`. All that it starts belongs to this session. @template T @param {() => T} fn */
  run(fn) {
    const outer = getAsyncContext();
    setAsyncContext(withStore(outer, Session, this));
    try {
      return fn();
    } finally {
      setAsyncContext(outer);
    }
  }

  /** Later requests open new connections. */
  closeConnections() {
    native.closePool(this.pool);
  }

  /** `headers` with the session's cookies after any of its own. @param {string} headers a block @param {string} url */
  addCookies(headers, url) {
    const cookies = this.hooks.cookiesFor?.(url);
    if (!cookies) return headers;
    const merged = headers.replace(/^cookie:[^\n]*/m, (own) => `${own}; ${cookies}`);
    return merged === headers ? `${headers}cookie:${cookies}\n` : merged;
  }

  /** @param {string} headers a response's block @param {string} url */
  storeCookies(headers, url) {
    if (!headers.includes('\nset-cookie:')) return;
    for (const [, value] of headers.matchAll(/\nset-cookie:([^\n]*)/g)) this.hooks.storeCookie?.(url, value);
  }
}

/** @returns {Session | undefined} */
function currentSession() {
  const session = /** @type {Session | undefined} */ (findEntry(getAsyncContext(), Session)?.store);
  if (session !== undefined || defaultSessionModule === undefined) return session;
  return load(defaultSessionModule).defaultSession();
}

/** The load test is over, so this agent's sessions send no more requests: none could be measured to its end. */
function holdBackRequests() {
  isHoldingBack = true;
}

const maySendRequests = (session = currentSession()) => !isHoldingBack && !session?.isHeldBack;

module.exports = { Session, currentSession, holdBackRequests, maySendRequests };
