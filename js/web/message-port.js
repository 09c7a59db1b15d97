// https://html.spec.whatwg.org/multipage/web-messaging.html#message-ports
// A port also has Node's emitter methods, and its `ref` and `unref`.

const { agent } = require('core/agent');
const { toTransferList } = require('core/clone');
const { Endpoint } = require('core/endpoint');
const { Event, EventTarget, defineEventHandler, fireEvent, tableOf } = require('core/events');
const { INTERNAL, checkInternal, defineInterface, requireArguments } = require('core/interface');
const { assign } = require('core/intrinsics');
const { HANDLER, NODE_STYLE, ONCE } = require('core/listeners');
const { checkCallback, hold, queueClose, release } = require('core/loop');

/** @type {(port: MessagePort) => Endpoint} */
let endpointOf;
/** @type {(value: unknown) => value is MessagePort} */
let isMessagePort;
/** Whether the port has been transferred, or closed by its own agent. @type {(port: MessagePort) => boolean} */
let isDetached;
/** Gives up the port's id for a transfer. @type {(port: MessagePort) => number} */
let detachPort;

/**
 * Outside `node:` threads a listening port holds nothing open, but pools written for Node count on one that does.
 * So Node's listeners hold the agent for as long as it has a live `node:` Worker, which might send to them.
 */
let listeningPorts = 0;
let liveThreads = 0;

/** @param {number} ports @param {number} threads what to add to each count */
function countForNode(ports, threads) {
  if (listeningPorts > 0 && liveThreads > 0) release();
  listeningPorts += ports;
  liveThreads += threads;
  if (listeningPorts > 0 && liveThreads > 0) hold();
}

class MessagePort extends EventTarget {
  #endpoint;
  #isReferenced = false;
  #isDetached = false;
  /** Whether it is one of `listeningPorts`. */
  #isCounted = false;
  /** With Node's listeners, messages wait while there is none. */
  #pausesWhenUnheard = false;

  /** @param {symbol} [key] @param {any} [endpoint] */
  constructor(key = undefined, endpoint = undefined) {
    checkInternal(key);
    super();
    this.#endpoint = /** @type {Endpoint} */ (endpoint);
    endpoint.target = this;
    endpoint.listeners = tableOf(this);
    endpoint.listeners.onChange = (/** @type {string} */ type, /** @type {number=} */ added) => this.#onListenerChange(type, added);
    endpoint.onEnd = () => this.#finish();
    binding('ports').closeWhenCollected(endpoint.id, this);
  }

  static {
    endpointOf = (port) => port.#endpoint;
    isMessagePort = (value) => typeof value === 'object' && value !== null && #endpoint in value;
    isDetached = (port) => port.#isDetached;
    detachPort = (port) => {
      port.#isDetached = true;
      port.#reference(false);
      if (!port.#endpoint.isClosed) return port.#endpoint.detach();
      // Its other end has closed already, which the receiver should learn too.
      const ends = Endpoint.pair();
      ends[0].close();
      return ends[1].detach();
    };
  }

  /** @param {string} type @param {number | undefined} added the flags of a new listener */
  #onListenerChange(type, added) {
    const endpoint = this.#endpoint;
    if (type === 'close') endpoint.listen(endpoint.isStarted);
    if (type !== 'message') return;
    // HTML starts a port only for `onmessage`. Node starts it for any listener, and holds it until the last is gone.
    const followsNode = agent.kind === 'thread';
    const count = tableOf(this).message.length;
    if (added !== undefined && (followsNode || added & (HANDLER | NODE_STYLE))) endpoint.listen();
    if (added !== undefined && added & NODE_STYLE) this.#pausesWhenUnheard = true;
    if (count === 0 && (followsNode || this.#pausesWhenUnheard)) endpoint.listen(false);
    if (followsNode && count === (added === undefined ? 0 : 1)) this.#reference(count === 1);
    else if (count === 0) this.#count(false);
    else if (count === 1 && added !== undefined && added & NODE_STYLE) this.#count(!endpoint.isClosed);
  }

  /** @param {boolean} isCounted */
  #count(isCounted) {
    countForNode(+isCounted - +this.#isCounted, 0);
    this.#isCounted = isCounted;
  }

  /** @param {boolean} isWanted */
  #reference(isWanted) {
    if (!isWanted) this.#count(false);
    if (isWanted === this.#isReferenced || (isWanted && this.#endpoint.isClosed)) return;
    this.#isReferenced = isWanted;
    if (!isWanted) return release();
    hold();
    this.#endpoint.listen(this.#endpoint.isStarted);
  }

  #finish() {
    queueClose(() => {
      this.#reference(false);
      fireEvent(this, new Event('close'));
    });
  }

  /** @param {unknown} message @param {unknown} [options] */
  postMessage(message, options = undefined) {
    const endpoint = this.#endpoint;
    requireArguments(arguments.length, 1, 'MessagePort.postMessage');
    endpoint.post(message, toTransferList(options));
  }

  start() {
    this.#endpoint.listen();
  }

  /** @param {unknown} [callback] Node's: called once the port has closed */
  close(callback = undefined) {
    this.#isDetached = true;
    if (typeof callback === 'function') this.once('close', callback);
    if (this.#endpoint.isClosed) return;
    this.#endpoint.close();
    this.#finish();
  }

  ref() {
    this.#reference(true);
  }

  unref() {
    this.#reference(false);
  }

  hasRef() {
    return this.#isReferenced || this.#isCounted;
  }

  /** @param {string} type @param {Function} listener */
  on(type, listener) {
    return addNodeListener(this, type, listener, 0);
  }

  /** @param {string} type @param {Function} listener */
  once(type, listener) {
    return addNodeListener(this, type, listener, ONCE);
  }

  /** @param {string} type @param {Function} listener */
  off(type, listener) {
    this.removeEventListener(type, listener);
    return this;
  }

  /** @param {string} [type] */
  removeAllListeners(type = undefined) {
    const table = tableOf(this);
    for (const name of type === undefined ? table.types() : [type]) table.of(name).forEach((listener) => table.remove(name, listener));
    return this;
  }

  /** @param {string} type @param {unknown} [value] */
  emit(type, value = undefined) {
    const { length } = tableOf(this).of(type);
    this.dispatchEvent(require('web/event-kinds').eventCarrying(type, value));
    return length > 0;
  }

  /** @param {string} type */
  listenerCount(type) {
    return tableOf(this).current(type).length;
  }

  eventNames() {
    return tableOf(this).types();
  }

  [Symbol.for('nodejs.util.inspect.custom')]() {
    return #endpoint in this ? `MessagePort { active: ${!this.#endpoint.isClosed}, refed: ${this.hasRef()} }` : this;
  }
}
assign(MessagePort.prototype, { addListener: MessagePort.prototype.on, removeListener: MessagePort.prototype.off });
defineEventHandler(MessagePort.prototype, 'message', 'messageerror', 'close');
defineInterface(MessagePort);

/** @param {MessagePort} port @param {string} type @param {Function} listener @param {number} flags */
function addNodeListener(port, type, listener, flags) {
  checkCallback(listener);
  const table = tableOf(port);
  if (table.find(type, listener, 0) === undefined) table.add(type, listener, NODE_STYLE | flags);
  return port;
}

/** @param {Endpoint} endpoint */
const createPort = (endpoint) => new MessagePort(INTERNAL, endpoint);

class MessageChannel {
  #port1;
  #port2;

  constructor() {
    const ends = Endpoint.pair();
    this.#port1 = createPort(ends[0]);
    this.#port2 = createPort(ends[1]);
  }

  get port1() { return this.#port1; }
  get port2() { return this.#port2; }
}
defineInterface(MessageChannel);

module.exports = { MessagePort, MessageChannel, createPort, endpointOf, isMessagePort, isDetached, detachPort, countForNode };
