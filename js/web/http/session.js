// A simulated user's share of the network: connections of its own, and hooks for cookies and measurements.
// `fetch` and `WebSocket` find it in the async context, so scripts and their packages need no wrapper.

const { getAsyncContext, setAsyncContext } = require('core/loop');
const { findLink, withStore } = require('base/async-context');

const native = binding('net');

/**
 * Hooks are called as methods, in the async context of the `fetch` or `new WebSocket`, and must not throw.
 * @typedef {object} SessionHooks
 * @property {(url: string) => string} [cookiesFor] the Cookie header to add, or ''
 * @property {(url: string, setCookie: string) => void} [storeCookie] once for each Set-Cookie header
 * @property {(method: string, url: string, status: number, timings: NetTimings, error?: unknown) => void} [onRequest]
 *   once for each hop of each fetch; the status of a failure is 0
 * @property {(sent: number, received: number) => void} [onBytes] those that no request's timings include
 * @property {(url: string) => SocketObserver} [observeSocket]
 */

/**
 * @typedef {object} SocketObserver
 * @property {(status: number, timings: NetTimings) => void} handshake the server has answered; 101 if all is well
 * @property {() => void} sent a message
 * @property {() => void} received a message
 * @property {(code: number, error?: Error) => void} closed always, and last
 */

class Session {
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

const currentSession = () => /** @type {Session | undefined} */ (findLink(getAsyncContext(), Session)?.store);

module.exports = { Session, currentSession };
