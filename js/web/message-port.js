// https://html.spec.whatwg.org/multipage/web-messaging.html#message-ports
// A port also has Node's emitter methods, and its `ref` and `unref`.

const { agent } = require('core/agent');
const { toTransferList } = require('core/clone');
const { Endpoint } = require('core/endpoint');
const { Event, EventTarget, defineEventHandler, fireEvent, tableOf } = require('core/events');
const { defineInterface, requireArguments } = require('core/interface');
const { assign, defineProperty, setPrototypeOf } = require('core/intrinsics');
const { HANDLER, NODE_STYLE, ONCE } = require('core/listeners');
const { checkCallback, hold, queueClose, release } = require('core/loop');
const { fireMessage, fireMessageError } = require('core/message-event');

const rarely = () => require('node/internal/threads/ports');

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
  #isInListener = false;
  #channel;

  /** @param {Endpoint} endpoint @param {number} channel the same for both ports of a MessageChannel, until they move */
  constructor(endpoint, channel) {
    super();
    this.#endpoint = endpoint;
    this.#channel = channel;
    endpoint.target = this;
    endpoint.listeners = tableOf(this);
    endpoint.listeners.onChange = (/** @type {string} */ type, /** @type {number=} */ added) =>
      this.#onListenerChange(type, added);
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
    if (added !== undefined && added & NODE_STYLE && !this.#pausesWhenUnheard) this.#deliverAsNode();
    if (count === 0 && (followsNode || this.#pausesWhenUnheard)) endpoint.listen(false);
    if (followsNode && count === (added === undefined ? 0 : 1)) this.#reference(count === 1);
    else if (count === 0) this.#count(false);
    else if (count === 1 && added !== undefined && added & NODE_STYLE) this.#count(!endpoint.isClosed);
  }

  #deliverAsNode() {
    const table = tableOf(this);
    this.#pausesWhenUnheard = true;
    this.#endpoint.onMessage = (data, ports) => {
      this.#isInListener = true;
      fireMessage(this, table, data, ports);
      this.#isInListener = false;
    };
    this.#endpoint.onMessageError = (error) => fireMessageError(this, table, error);
    this.#endpoint.target = undefined;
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
    const list = toTransferList(options);
    if (list === undefined) return endpoint.post(message);
    try {
      endpoint.post(message, list);
    } catch (error) {
      if (list.length > 1) rarely().refuseDuplicate(list);
      throw error;
    }
    for (let i = 0; this.#channel !== 0 && i < list.length; i++) {
      const object = list[i];
      if (#channel in object && object.#channel === this.#channel && !endpoint.isClosed) rarely().warnOfLostChannel();
    }
  }

  start() {
    this.#endpoint.listen();
  }

  /** @param {unknown} [callback] Node's: called once the port has closed */
  close(callback = undefined) {
    this.#isDetached = true;
    if (typeof callback === 'function') this.once('close', callback);
    if (this.#endpoint.isClosed) return;
    if (this.#isInListener && tableOf(this).message.length > 0)
      rarely().deliverRest(this, this.#endpoint, tableOf(this));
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
    for (const name of type === undefined ? table.types() : [type])
      table.of(name).forEach((listener) => table.remove(name, listener));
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

/** @param {MessagePort} port @param {string} type @param {Function} listener @param {number} flags */
function addNodeListener(port, type, listener, flags) {
  checkCallback(listener);
  const table = tableOf(port);
  if (table.find(type, listener, 0) === undefined) table.add(type, listener, NODE_STYLE | flags);
  return port;
}

/** @param {Endpoint} endpoint */
const createPort = (endpoint) => new MessagePort(endpoint, 0);

let channelsMade = 0;

class MessageChannel {
  #port1;
  #port2;

  constructor() {
    const ends = Endpoint.pair();
    this.#port1 = new MessagePort(ends[0], ++channelsMade);
    this.#port2 = new MessagePort(ends[1], channelsMade);
  }

  get port1() {
    return this.#port1;
  }
  get port2() {
    return this.#port2;
  }
}

/** @param {string} code @param {string} message */
const misuse = (code, message) => require('base/errors').nodeError(TypeError, code, message);

/** What scripts get in place of the classes, which could not give Node's codes when they are called without `new`. */
const constructors = {
  MessagePort: function () {
    throw misuse('ERR_CONSTRUCT_CALL_INVALID', 'Illegal constructor');
  },
  MessageChannel: function () {
    if (!new.target) throw misuse('ERR_CONSTRUCT_CALL_REQUIRED', 'Cannot call constructor without `new`');
    return new.target === constructors.MessageChannel
      ? new MessageChannel()
      : Reflect.construct(MessageChannel, [], new.target);
  },
};

/** @param {Function} constructor @param {object} prototype */
function publish(constructor, prototype) {
  defineProperty(constructor, 'prototype', { value: prototype, writable: false });
  prototype.constructor = constructor;
  defineInterface(constructor);
}
setPrototypeOf(constructors.MessagePort, EventTarget);
publish(constructors.MessagePort, MessagePort.prototype);
publish(constructors.MessageChannel, MessageChannel.prototype);

module.exports = {
  MessagePort,
  MessageChannel,
  createPort,
  endpointOf,
  isMessagePort,
  isDetached,
  detachPort,
  countForNode,
};
assign(module.exports, constructors);
