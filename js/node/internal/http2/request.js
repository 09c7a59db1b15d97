// Http2ServerRequest: a stream's incoming side, shaped like node:http's IncomingMessage.

const { nextTick } = require('core/loop');
const { checkType, invalidValue } = require('base/errors');
const { Readable } = require('node/stream');
const { streamSocket } = require('node/internal/http2/socket-views');

/** @typedef {import('node/internal/http2/headers').Headers} Headers */

/** Where a stream has its request, for its response. */
const REQUEST = Symbol('request');
// Not private fields, since frameworks give a request another prototype or wrap it in a Proxy.
const STATE = Symbol('request state');

class Http2ServerRequest extends /** @type {new (options: object) => any} */ (Readable) {
  /** @param {any} stream @param {Headers} headers @param {object | undefined} options @param {string[]} rawHeaders */
  constructor(stream, headers, options, rawHeaders) {
    super({ autoDestroy: false, ...options });
    /** @type {string[]} */
    const rawTrailers = [];
    const state = {
      stream,
      headers,
      rawHeaders,
      trailers: {},
      rawTrailers,
      isRead: false,
      closed: false,
      aborted: false,
    };
    this[STATE] = state;
    stream[REQUEST] = this;
    stream.on('trailers', (/** @type {Headers} */ trailers, /** @type {number} */ _, /** @type {string[]} */ raw) => {
      Object.assign(state.trailers, trailers);
      rawTrailers.push(...raw);
    });
    stream.on('end', () => this.push(null));
    // As in node:http, a request that fails shows it by 'aborted' and 'close'.
    stream.on('error', () => {});
    stream.on('aborted', () => {
      state.aborted = true;
      this.emit('aborted');
    });
    stream.on('timeout', () => this.emit('timeout'));
    stream.on('close', () => {
      state.closed = true;
      this.push(null);
      if (!state.isRead && this.readableFlowing === null) this.resume();
      this.emit('close');
    });
    this.on('pause', () => stream.pause());
    this.on('resume', () => stream.resume());
  }

  get stream() {
    return this[STATE].stream;
  }
  get headers() {
    return this[STATE].headers;
  }
  get rawHeaders() {
    return this[STATE].rawHeaders;
  }
  get trailers() {
    return this[STATE].trailers;
  }
  get rawTrailers() {
    return this[STATE].rawTrailers;
  }
  get aborted() {
    return this[STATE].aborted;
  }
  get complete() {
    return this.aborted || this.readableEnded || this[STATE].closed || this.stream.destroyed;
  }
  get httpVersionMajor() {
    return 2;
  }
  get httpVersionMinor() {
    return 0;
  }
  get httpVersion() {
    return '2.0';
  }
  get socket() {
    return streamSocket(this.stream);
  }
  get connection() {
    return this.socket;
  }
  get authority() {
    return this.headers[':authority'] ?? this.headers.host;
  }
  get scheme() {
    return this.headers[':scheme'];
  }
  get url() {
    return this.headers[':path'];
  }
  set url(url) {
    this.headers[':path'] = url;
  }
  get method() {
    return this.headers[':method'];
  }
  set method(method) {
    checkType(method, 'string', 'method');
    if (method.trim() === '') throw invalidValue('method', method);
    this.headers[':method'] = method;
  }

  _read() {
    const state = this[STATE];
    const { stream } = state;
    if (state.isRead) return nextTick(() => stream.resume());
    state.isRead = true;
    stream.on('data', (/** @type {unknown} */ chunk) => this.push(chunk) || stream.pause());
  }

  /** @param {number} milliseconds @param {Function} [callback] */
  setTimeout(milliseconds, callback) {
    if (!this[STATE].closed) this.stream.setTimeout(milliseconds, callback);
    return this;
  }
}

module.exports = { Http2ServerRequest, REQUEST };
