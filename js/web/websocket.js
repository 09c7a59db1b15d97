// https://websockets.spec.whatwg.org/#the-websocket-interface. The server's end of a connection is the same class.

const anyContext = require('base/any-context');
const { EventTarget, Event, defineEventHandler, fireEvent } = require('core/events');
const { MessageEvent } = require('core/message-event');
const { loaded } = require('core/require');
const { currentSession } = require('web/http/session');
const { skipsVerification } = require('web/http/verification');
const { toHeaderBlock } = require('web/http/wire');
const { headerValue, isToken } = require('web/fetch/header-list');
const { defineInterface, requireArguments, isObject, toBytes, toSequence, toUSVString, INTERNAL } = require('base/idl');
const { URL, parseHref } = require('web/url');

const native = binding('websocket');

const CONNECTING = 0;
const OPEN = 1;
const CLOSING = 2;
const CLOSED = 3;

const HANDSHAKE_EVENT = 0;
const MESSAGE_EVENT = 1;

const MAX_REASON_BYTES = 123;

/** @param {string} name @param {string} message */
const domError = (name, message) => new (require('base/dom-exception').DOMException)(message, name);

/** @param {string} input */
function toSocketUrl(input) {
  const href = parseHref(input);
  if (href === null) throw domError('SyntaxError', `${JSON.stringify(input)} is not a valid URL`);
  if (!/^(?:ws|http)s?:/.test(href)) throw domError('SyntaxError', 'A WebSocket URL starts with ws: or wss:');
  if (href.includes('#')) throw domError('SyntaxError', 'A WebSocket URL cannot have a fragment');
  return new URL(href.replace(/^http/, 'ws'));
}

/** The standard's protocols, or as in Node `{ protocols, headers }`. @param {any} value */
function toOptions(value) {
  const isList = (/** @type {unknown} */ list) => isObject(list) && Symbol.iterator in list;
  const { headers, protocols = [] } =
    isObject(value) && !isList(value) ? /** @type {any} */ (value) : { protocols: value };
  return {
    headers: headers === undefined ? '' : toHeaderBlock(require('web/fetch/headers').toRawHeaders(headers)),
    protocols: isList(protocols) ? toSequence(protocols, String, 'protocols') : [`${protocols}`],
  };
}

/** @param {URL} url */
function credentialsOf({ username, password }) {
  const bytes = `${username}:${password}`.replace(/%([\da-f]{2})/gi, (_, hex) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
  return bytes === ':' ? '' : `authorization:Basic ${require('web/base64').btoa(bytes)}\n`;
}

/** Web IDL's [Clamp] unsigned short. @param {any} value */
function toCloseCode(value) {
  const number = +value;
  const code = number % 1 === 0.5 ? 2 * Math.round(number / 2) : Math.round(number);
  if (code === 1000 || (code >= 3000 && code <= 4999)) return code;
  throw domError('InvalidAccessError', `A close code is 1000 or between 3000 and 4999, not ${number}`);
}

/** @param {unknown} data @returns {string | Uint8Array} */
function toMessage(data) {
  if (!isObject(data)) return `${data}`;
  if (ArrayBuffer.isView(data) || anyContext.isArrayBuffer(data)) return toBytes(data, 'data');
  return loaded('web/blob')?.blobState(data)?.whole() ?? `${data}`;
}

/** @type {(socket: WebSocket) => Resource} */
let channelOf;
/** Closes with any code, as a server may. @type {(socket: WebSocket, code: number, reason: string) => void} */
let closeSocket;

class WebSocket extends EventTarget {
  #channel;
  #url;
  #state = CONNECTING;
  #protocol = '';
  #extensions = '';
  #binaryType = 'blob';
  #session;
  /** @type {import('web/http/session').SocketObserver | undefined} */
  #observer;
  #isSilent = false;

  /** @param {unknown} url @param {any} [protocols] */
  constructor(url, protocols = undefined) {
    super();
    requireArguments(arguments.length, 1, 'WebSocket');
    if (url === INTERNAL) {
      this.#url = toSocketUrl(protocols.url);
      this.#protocol = protocols.protocol;
      this.#binaryType = 'arraybuffer';
      this.#channel = native.create(this.#onEvent.bind(this));
      return;
    }
    const input = toUSVString(url);
    const options = toOptions(protocols);
    this.#url = toSocketUrl(input);
    const distinct = new Set(options.protocols.map((protocol) => protocol.toLowerCase()));
    if (distinct.size < options.protocols.length || !options.protocols.every(isToken)) {
      throw domError('SyntaxError', 'WebSocket protocols must be distinct HTTP tokens');
    }
    this.#session = currentSession();
    this.#observer = this.#session?.hooks.observeSocket(this.#url.href, () => this.#closeSilently());
    const headers = options.headers + credentialsOf(this.#url);
    const withCookies = this.#session?.addCookies(headers, this.#httpUrl) ?? headers;
    this.#channel = native.create(this.#onEvent.bind(this));
    native.connect(
      this.#channel,
      this.#httpUrl,
      withCookies,
      options.protocols.join(', '),
      this.#session?.skipsVerification || skipsVerification(this.#httpUrl),
    );
  }

  get #httpUrl() {
    return this.#url.origin.replace('ws', 'http') + this.#url.pathname + this.#url.search;
  }

  get url() {
    return this.#url.href;
  }

  get readyState() {
    return this.#state;
  }

  get bufferedAmount() {
    return native.buffered(this.#channel);
  }

  get extensions() {
    return this.#extensions;
  }

  get protocol() {
    return this.#protocol;
  }

  get binaryType() {
    return this.#binaryType;
  }

  set binaryType(value) {
    const type = `${value}`;
    this.#binaryType = type === 'blob' || type === 'arraybuffer' ? type : this.#binaryType;
  }

  /** @param {unknown} data */
  send(data) {
    const channel = this.#channel;
    requireArguments(arguments.length, 1, 'WebSocket.send');
    const message = toMessage(data);
    if (this.#state === CONNECTING) throw domError('InvalidStateError', 'The WebSocket is not open yet');
    native.send(channel, message);
    if (this.#state === OPEN) this.#observer?.sent();
  }

  /** @param {unknown} [code] @param {unknown} [reason] */
  close(code = undefined, reason = '') {
    const checkedCode = code === undefined ? undefined : toCloseCode(code);
    const text = toUSVString(reason);
    if (text !== '' && require('web/encoding').encodeUtf8(text).length > MAX_REASON_BYTES) {
      throw domError('SyntaxError', `A close reason has at most ${MAX_REASON_BYTES} bytes`);
    }
    this.#close(checkedCode ?? (text === '' ? undefined : 1000), text);
  }

  /** @param {number | undefined} code @param {string} reason */
  #close(code, reason) {
    if (this.#state === CONNECTING) native.abandon(this.#channel);
    else if (this.#state === OPEN) native.close(this.#channel, code, reason);
    this.#state = Math.max(this.#state, CLOSING);
    this.#observer?.closing();
  }

  /** A load test is over, and its script must not reconnect or count this as a failure. */
  #closeSilently() {
    this.#isSilent = true;
    this.#close(1001, '');
  }

  /** @param {number} event @param {any} [first] @param {any} [second] @param {any} [third] @param {any} [fourth] */
  #onEvent(event, first, second, third, fourth) {
    if (event === MESSAGE_EVENT) this.#onMessage(first);
    else if (event === HANDSHAKE_EVENT) this.#onHandshake(first, second, third, fourth);
    else this.#onClosed(first, second, third, fourth);
  }

  /**
   * A server's end gets no arguments.
   * @param {boolean} failed
   * @param {number} status
   * @param {string | undefined} headers
   * @param {NetTimings} timings
   */
  #onHandshake(failed, status, headers, timings) {
    if (headers !== undefined) {
      this.#session?.storeCookies(headers, this.#httpUrl);
      this.#observer?.handshake(status, timings, failed);
    }
    if (failed || this.#state !== CONNECTING) return;
    if (headers !== undefined) this.#protocol = headerValue({ headers }, 'sec-websocket-protocol') ?? '';
    this.#state = OPEN;
    fireEvent(this, new Event('open'));
  }

  /** @param {string | Uint8Array} message */
  #onMessage(message) {
    if (this.#state !== OPEN) return;
    this.#observer?.received();
    /** @type {unknown} */
    let data = message;
    if (typeof message !== 'string') {
      data = this.#binaryType === 'blob' ? require('web/blob').createBlob(message, '') : message.buffer;
    }
    fireEvent(this, new MessageEvent('message', { data, origin: this.#url.origin }));
  }

  /** @param {number} code @param {string} reason @param {Error | undefined} error @param {[number, number]} bytes */
  #onClosed(code, reason, error, bytes) {
    const { CloseEvent, ErrorEvent } = require('web/event-kinds');
    this.#state = CLOSED;
    this.#observer?.closed(error, bytes);
    if (this.#isSilent) return;
    if (error !== undefined) fireEvent(this, new ErrorEvent('error', { error, message: error.message }));
    fireEvent(this, new CloseEvent('close', { code, reason, wasClean: error === undefined }));
  }

  static {
    channelOf = (socket) => socket.#channel;
    closeSocket = (socket, code, reason) => socket.#close(code, reason);
  }
}

for (const type of ['open', 'message', 'error', 'close']) defineEventHandler(WebSocket.prototype, type);
defineInterface(WebSocket, { constants: { CONNECTING, OPEN, CLOSING, CLOSED } });

module.exports = { WebSocket, channelOf, closeSocket };
