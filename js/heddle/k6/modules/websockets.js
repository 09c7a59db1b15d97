// k6/websockets, whose events are tasks of its user's own loop.

const { isArrayBuffer } = require('base/any-context');
const { warn } = require('heddle/k6/complaints');
const { GoError } = require('heddle/k6/errors');
const { Connection, NORMAL_CLOSURE } = require('heddle/k6/socket');
const { currentK6User } = require('heddle/k6/user');
const { unixNow } = require('heddle/load/samples');
const { decodeUtf8, encodeUtf8 } = require('web/encoding');

const [CONNECTING, OPEN, CLOSING, CLOSED] = [0, 1, 2, 3];
const TYPES = ['open', 'message', 'error', 'close', 'ping', 'pong'];

/** @type {(data: unknown) => Uint8Array | undefined} */
let bytesOf;

/** The web's own would settle its promises outside the user's loop. */
class Blob {
  #bytes;

  /** @param {Iterable<unknown>} [parts] @param {{ type?: unknown }} [options] */
  constructor(parts = [], options = {}) {
    const pieces = Array.from(parts, (part) => bytesOf(part) ?? encodeUtf8(`${part}`));
    this.#bytes = require('web/blob/content').concatBytes(pieces);
    this.type = `${options?.type ?? ''}`.toLowerCase();
    this.size = this.#bytes.length;
  }

  async text() {
    return decodeUtf8(this.#bytes);
  }

  async bytes() {
    return this.#bytes.slice();
  }

  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }

  /** @param {number} [start] @param {number} [end] @param {string} [type] */
  slice(start, end, type) {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  static {
    bytesOf = (data) => {
      if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
      return isArrayBuffer(data) ? new Uint8Array(data) : data instanceof Blob ? data.#bytes : undefined;
    };
  }
}

class WebSocket {
  #user = currentK6User();
  #connection;
  #state = CONNECTING;
  #binaryType = 'blob';
  /** Holds the iteration open until the socket has closed. */
  #enqueue;
  /** @type {Map<string, Function[]> | undefined} */
  #listeners;
  /** @type {[number, string] | undefined} */
  #earlyClose;
  /** @type {unknown} */
  onmessage;
  /** @type {unknown} */
  onerror;
  /** @type {unknown} */
  onopen;
  /** @type {unknown} */
  onclose;
  /** @type {unknown} */
  onping;
  /** @type {unknown} */
  onpong;

  /** @param {unknown} url @param {any} [protocols] @param {unknown} [params] */
  constructor(url, protocols, params) {
    if (this.#user.isInInit) throw new GoError('using websockets in the init context is not supported');
    if (url === undefined || url === null) throw new GoError('WebSocket requires a url');
    this.url = `${url}`;
    const scheme = /^([a-z][a-z\d+.-]*):/i.exec(this.url)?.[1].toLowerCase() ?? '';
    if (scheme !== 'ws' && scheme !== 'wss')
      throw new GoError(`WebSocket requires url with scheme ws or wss, but got "${scheme}"`);
    if (this.url.includes('#')) throw new GoError('WebSocket requires no url fragment');
    const offered = [protocols ?? []].flat().map(String);
    this.#connection = new Connection(this.#user, this.url, params, offered, (happening, detail) => {
      const enqueue = this.#enqueue;
      if (happening !== 'close' && happening !== 'refused') this.#enqueue = this.#user.registerCallback();
      enqueue(() => this.#handle(happening, detail));
    });
    this.#connection.partingCode = NORMAL_CLOSURE;
    this.#enqueue = this.#user.registerCallback();
  }

  get readyState() {
    return this.#state;
  }

  get bufferedAmount() {
    return this.#connection.bufferedAmount;
  }

  get protocol() {
    return this.#connection.protocol;
  }

  get extensions() {
    return [];
  }

  get binaryType() {
    return this.#binaryType;
  }

  set binaryType(type) {
    if (type !== 'blob' && type !== 'arraybuffer')
      throw new GoError(`unknown binaryType ${type}, the supported ones are "blob" and "arraybuffer"`);
    this.#binaryType = type;
  }

  /** @param {string} type @param {unknown} listener */
  addEventListener(type, listener) {
    if (typeof listener !== 'function') throw new GoError(`handler for event type "${type}" isn't a callable function`);
    if (!TYPES.includes(type)) return warn(`can't add event handler: unknown event type: ${type}`);
    this.#listeners ??= new Map();
    return void this.#listeners.set(type, [...(this.#listeners.get(type) ?? []), listener]);
  }

  #checkOpen() {
    if (this.#state !== OPEN) throw new GoError('InvalidStateError');
  }

  /** @param {unknown} data */
  send(data) {
    this.#checkOpen();
    const message = typeof data === 'string' ? data : bytesOf(data);
    if (message === undefined) throw new GoError(`unsupported send type ${typeof data}`);
    this.#connection.send(message);
  }

  ping() {
    this.#checkOpen();
    this.#connection.ping();
    this.#connection.countControlFrame();
  }

  /** @param {any} [code] @param {unknown} [reason] */
  close(code, reason) {
    if (this.#state >= CLOSING) return;
    /** @type {[number, string]} */
    const closure = [Math.trunc(code) || NORMAL_CLOSURE, `${reason ?? ''}`];
    // As in k6, the handshake is finished first.
    if (this.#state === CONNECTING) this.#earlyClose = closure;
    else this.#sendClose(closure);
    this.#state = CLOSING;
  }

  /** @param {[number, string]} closure */
  #sendClose(closure) {
    this.#connection.close(...closure);
    this.#connection.countControlFrame();
  }

  /** A handler that throws ends the iteration, and so the socket. @param {import('heddle/k6/socket').Happening} happening @param {any} detail */
  #handle(happening, detail) {
    if (happening === 'message' || happening === 'ping' || happening === 'pong') this.#connection.noteTaken(detail);
    try {
      if (happening === 'message') this.#receive(detail);
      else if (happening === 'open') this.#open();
      else if (happening === 'close' || happening === 'refused')
        this.#end(happening === 'close' ? detail.error : detail);
      else this.#emit(this.#event(happening));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  #open() {
    if (this.#earlyClose !== undefined) return this.#sendClose(this.#earlyClose);
    this.#state = OPEN;
    return this.#emit(this.#event('open'));
  }

  /** @param {string | Uint8Array} message */
  #receive(message) {
    if (this.#state !== OPEN) return;
    this.#connection.countMessage();
    const data =
      typeof message === 'string' ? message : this.#binaryType === 'blob' ? new Blob([message]) : message.buffer;
    this.#emit({ type: 'message', target: this, timestamp: unixNow(), data, origin: this.url });
  }

  /** @param {string | undefined} error */
  #end(error) {
    this.#state = CLOSED;
    if (error !== undefined) this.#emit({ ...this.#event('error'), error });
    this.#emit(this.#event('close'));
  }

  /** @param {string} type */
  #event(type) {
    return { type, target: this, timestamp: unixNow() };
  }

  /** @param {{ type: string, [name: string]: unknown }} event */
  #emit(event) {
    const handler = event.type === 'message' ? this.onmessage : Reflect.get(this, `on${event.type}`);
    if (typeof handler === 'function') handler(event);
    for (const listener of this.#listeners?.get(event.type) ?? []) listener(event);
  }
}

module.exports = { WebSocket, Blob };
