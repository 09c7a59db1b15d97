// One measured WebSocket, under both k6/ws and k6/websockets.

const { now } = require('core/agent');
const { withOwnTags } = require('heddle/k6/complaints');
const { GoError } = require('heddle/k6/errors');
const { addCookies, storeCookies, storeOf } = require('heddle/k6/http/cookies');
const { failureOf } = require('heddle/k6/http/failures');
const { UnsendableHeader, setOwnHeaders, toBlock } = require('heddle/k6/http/headers');
const { Target } = require('heddle/k6/http/url');
const { instrument } = require('heddle/load/instruments');
const { SocketMeter } = require('heddle/load/sockets');
const { headerValue } = require('web/fetch/header-list');
const { maySendRequests } = require('web/http/session');

const native = binding('websocket');

/**
 * What a connection tells its owner, from the worker's loop. `refused` or `close` comes last, unless the user's time
 * ends first.
 * @typedef {'open' | 'refused' | 'message' | 'ping' | 'pong' | 'close'} Happening
 * @typedef {(happening: Happening, detail?: any) => void} Listener
 * @typedef {{ code: number, error: string | undefined }} Closure
 */

/** `Event` in natives/net/src/websocket/mod.rs. */
const [HANDSHAKE, MESSAGE, CLOSED, PING] = [0, 1, 2, 3];
const NORMAL_CLOSURE = 1000;
const GOING_AWAY = 1001;
const MAX_REASON_BYTES = 123;
const MAX_UNANSWERED_PINGS = 1000;
/** While more bytes than this wait for a blocked user, no more are read, and so the server waits. */
const MAX_BACKLOG = 256 * 1024;
/** What a waiting event costs beside its contents. */
const EVENT_OVERHEAD = 256;
const CODE_NAMES = new Map([
  [1002, 'protocol error'],
  [1003, 'unsupported data'],
  [1005, 'no status'],
  [1006, 'abnormal closure'],
  [1007, 'invalid payload data'],
  [1008, 'policy violation'],
  [1009, 'message too big'],
  [1010, 'mandatory extension missing'],
  [1011, 'internal server error'],
]);
const PING_TIME = instrument(['ws_ping', 'trend', 'milliseconds']);

/** k6 takes any code but these two for an error. @param {number} code @param {string} reason */
function errorOfClosure(code, reason) {
  if (code === NORMAL_CLOSURE || code === GOING_AWAY) return undefined;
  const name = CODE_NAMES.get(code);
  return `websocket: close ${code}${name ? ` (${name})` : ''}${reason && `: ${reason}`}`;
}

/** @param {string | Uint8Array} [message] */
const costOf = (message) => EVENT_OVERHEAD + (message?.length ?? 0);

class Connection {
  status = 0;
  /** The headers of the handshake's answer, and the body of a refusal. */
  block = '';
  /** @type {string | Uint8Array} */
  body = '';
  protocol = '';
  /** Sent if the user's time ends while it is open. */
  partingCode = GOING_AWAY;
  #isOpen = false;
  #isClosing = false;
  /** @type {Listener | undefined} */
  #listener;
  #meter;
  #channel;
  #store;
  #address;
  /** When each left. @type {Map<string, number> | undefined} */
  #pings;
  #pingCount = 0;
  #backlog = 0;
  #isPaused = false;

  /**
   * @param {import('heddle/k6/user').K6User} user @param {string} url that starts with ws: or wss:
   * @param {any} params @param {string[]} protocols @param {Listener} listener
   */
  constructor(user, url, params, protocols, listener) {
    const { headers: own, tags, jar, compression } = params ?? {};
    if (compression && `${compression}`.trim() !== 'deflate')
      throw new GoError(`unsupported compression algorithm '${compression}', supported algorithm is 'deflate'`);
    const target = new Target(url.replace(/^ws/i, 'http'));
    this.#address = target.address;
    this.#store = storeOf(jar) ?? user;
    /** @type {import('heddle/k6/http/headers').RequestHeaders} */
    const headers = { 'User-Agent': [user.settings.userAgent ?? ''] };
    setOwnHeaders(headers, own);
    addCookies(headers, this.#store, target.address, undefined);
    let block;
    try {
      block = toBlock(headers, false);
    } catch (error) {
      throw error instanceof UnsendableHeader ? new GoError(error.message) : error;
    }
    const set = withOwnTags(user.tags, tags, 'invalid WebSocket tags');
    this.#listener = listener;
    this.#channel = native.create(this.#onEvent.bind(this));
    if (!maySendRequests(user.session)) return;
    this.#meter = new SocketMeter(user, url, () => this.#closeSilently(), set);
    native.connect(this.#channel, target.address, block, protocols.join(', '), user.session.skipsVerification, true);
  }

  get bufferedAmount() {
    return native.buffered(this.#channel);
  }

  /** @param {string | Uint8Array} message */
  send(message) {
    native.send(this.#channel, message);
    this.#meter?.sent();
  }

  /** k6/websockets counts its pings and its closing as messages. */
  countControlFrame() {
    this.#meter?.sent();
  }

  /** The owner has taken a message, ping or pong from its queue. @param {string | Uint8Array} [message] */
  noteTaken(message) {
    this.#backlog -= costOf(message);
    if (this.#backlog <= MAX_BACKLOG / 2) this.#setPaused(false);
  }

  /** @param {boolean} isPaused */
  #setPaused(isPaused) {
    if (isPaused !== this.#isPaused) native.setPaused(this.#channel, (this.#isPaused = isPaused));
  }

  /** @param {'message' | 'ping' | 'pong'} happening @param {string | Uint8Array} [message] */
  #deliver(happening, message) {
    if (this.#isClosing) return;
    this.#backlog += costOf(message);
    if (this.#backlog > MAX_BACKLOG) this.#setPaused(true);
    this.#listener?.(happening, message);
  }

  /** The script is about to get a message. */
  countMessage() {
    this.#meter?.received();
  }

  ping() {
    const pings = (this.#pings ??= new Map());
    const id = `${this.#pingCount++}`;
    pings.set(id, now()).delete(`${+id - MAX_UNANSWERED_PINGS}`);
    native.ping(this.#channel, id);
  }

  /** @param {number} code */
  close(code, reason = '') {
    if (this.#isClosing) return;
    if (binding('text').utf8Length(reason) > MAX_REASON_BYTES)
      throw new GoError(`a close reason has at most ${MAX_REASON_BYTES} bytes`);
    this.#isClosing = true;
    // The server's answer is behind whatever it has sent so far.
    this.#setPaused(false);
    if (this.#isOpen) native.close(this.#channel, code & 0xffff, reason);
    else native.abandon(this.#channel);
    this.#meter?.closing();
  }

  #closeSilently() {
    this.#listener = undefined;
    this.close(this.partingCode);
  }

  /** @param {number} event @param {any} [first] @param {any} [second] @param {any} [third] @param {any} [fourth] @param {any} [fifth] */
  #onEvent(event, first, second, third, fourth, fifth) {
    if (event === MESSAGE) this.#deliver('message', first);
    else if (event === HANDSHAKE) this.#onHandshake(first, second, third, fourth, fifth);
    else if (event === CLOSED) this.#onClosed(first, second, third, fourth);
    else if (event === PING) this.#deliver('ping');
    else this.#onPong(first);
  }

  /** @param {boolean} hasFailed @param {number} status @param {string} block @param {NetTimings} timings @param {any} body */
  #onHandshake(hasFailed, status, block, timings, body) {
    const meter = /** @type {SocketMeter} */ (this.#meter);
    this.status = status;
    this.block = block;
    if (typeof body === 'string' || ArrayBuffer.isView(body)) this.body = /** @type {any} */ (body);
    this.protocol = headerValue({ headers: block }, 'sec-websocket-protocol') ?? '';
    storeCookies(this.#store, this.#address, block);
    meter.tags = meter.tags.with('subproto', this.protocol);
    meter.handshake(status, timings, hasFailed);
    if (hasFailed || this.#isClosing) return;
    this.#isOpen = true;
    this.#listener?.('open');
  }

  /** @param {string} id */
  #onPong(id) {
    const sentAt = this.#pings?.get(id);
    this.#pings?.delete(id);
    if (sentAt !== undefined) this.#meter?.tags.add(PING_TIME, now() - sentAt);
    this.#deliver('pong');
  }

  /** @param {number} code @param {string} reason @param {Error | undefined} error @param {[number, number]} bytes */
  #onClosed(code, reason, error, bytes) {
    const wasAbandoned = this.#isClosing;
    this.#meter?.closed(error, bytes);
    this.#isClosing = true;
    if (this.#isOpen) {
      const why = error === undefined ? reason : /reset|closed/i.test(error.message) ? 'unexpected EOF' : error.message;
      this.#listener?.('close', { code, error: errorOfClosure(code, why) });
    } else if (wasAbandoned) this.#listener?.('close', { code, error: undefined });
    else this.#listener?.('refused', this.status > 0 ? 'websocket: bad handshake' : failureOf(error).detail);
  }
}

module.exports = { Connection, GOING_AWAY, NORMAL_CLOSURE };
