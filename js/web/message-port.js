// https://html.spec.whatwg.org/multipage/web-messaging.html#message-ports
// A port also has Node's emitter methods, and its `ref` and `unref`.

const { agent } = require('core/agent');
const { toTransferList } = require('core/clone');
const { Endpoint } = require('core/endpoint');
const { Event, EventTarget, defineEventHandler, fireEvent, tableOf } = require('core/events');
const { defineInterface, requireArguments } = require('core/interface');
const { assign, defineProperty, setPrototypeOf } = require('core/intrinsics');
const { HANDLER, NODE_STYLE, ONCE } = require('core/listeners');
const { checkCallback, contextForTask, hold, queueClose, release } = require('core/loop');
const { fireMessage, fireMessageError } = require('core/message-event');

const rarely = () => require('web/message-port-node');

/** @type {(port: MessagePort) => Endpoint} */
let endpointOf;
/** @type {(value: unknown) => value is MessagePort} */
let isMessagePort;
/** Whether the port has been transferred, or closed by its own agent. @type {(port: MessagePort) => boolean} */
let isDetached;
/** Gives up the port's id for a transfer. @type {(port: MessagePort) => number} */
let detachPort;

/** What the two ports of a MessageChannel share while both are in the agent that made them. */
class LocalChannel {
  isSplit = false;
  /** Those of its ports that follow Node, and so must hear when the other leaves. @type {Set<NodeRules> | undefined} */
  followers;

  split() {
    this.isSplit = true;
    this.followers?.forEach((rules) => rules.updateHold());
  }
}

/**
 * Outside `node:` threads a listening port holds nothing open, but pools written for Node count on one that does.
 * So a port that awaits a thread holds the agent for as long as that has a live `node:` Worker.
 */
let portsAwaitingThreads = 0;
let liveThreads = 0;

/** @param {number} ports @param {number} threads what to add to each count */
function countForNode(ports, threads) {
  if (portsAwaitingThreads > 0 && liveThreads > 0) release();
  portsAwaitingThreads += ports;
  liveThreads += threads;
  if (portsAwaitingThreads > 0 && liveThreads > 0) hold();
}

/**
 * What Node's ports do beyond HTML's: they pause without a listener, and hold their agent open. A port gets these rules
 * with its first `on('message')` or `ref()`, and in a `node:` thread with any message listener.
 */
class NodeRules {
  /** @type {'nothing' | 'while threads live' | 'always'} */
  #holds = 'nothing';
  #isHolding = false;
  #isAwaitingThreads = false;
  #hasHadNodeListener = false;
  isInListener = false;
  #port;
  #endpoint;
  #channel;

  /** @param {MessagePort} port @param {Endpoint} endpoint @param {LocalChannel | undefined} channel */
  constructor(port, endpoint, channel) {
    this.#port = port;
    this.#endpoint = endpoint;
    this.#channel = channel;
  }

  get hasRef() {
    return this.#holds !== 'nothing';
  }

  /** @param {number} flags the new message listener's */
  listenerAdded(flags) {
    const isNodeStyle = (flags & NODE_STYLE) !== 0;
    const isFirst = tableOf(this.#port).message.length === 1;
    if (isNodeStyle || isInThread()) this.#endpoint.listen();
    if (isNodeStyle && !this.#hasHadNodeListener) this.#trackListeners();
    if (isFirst && isInThread()) this.setHold('always');
    else if (isFirst && isNodeStyle && this.#holds === 'nothing') this.setHold('while threads live');
  }

  lastListenerRemoved() {
    if (this.#hasHadNodeListener || isInThread()) this.#endpoint.listen(false);
    if (this.#holds !== 'always' || isInThread()) this.setHold('nothing');
  }

  #trackListeners() {
    const port = this.#port;
    const table = tableOf(port);
    this.#hasHadNodeListener = true;
    this.#endpoint.onMessage = (data, ports) => {
      this.isInListener = true;
      fireMessage(port, table, data, ports);
      this.isInListener = false;
    };
    this.#endpoint.onMessageError = (error) => fireMessageError(port, table, error);
    this.#endpoint.target = undefined;
  }

  /** @param {'nothing' | 'while threads live' | 'always'} holds */
  setHold(holds) {
    if (holds !== 'nothing' && this.#endpoint.isClosed) return;
    this.#holds = holds;
    if (holds === 'always') this.#endpoint.listen(this.#endpoint.isStarted);
    if (holds !== 'while threads live') this.#channel?.followers?.delete(this);
    else if (this.#channel) (this.#channel.followers ??= new Set()).add(this);
    this.updateHold();
  }

  updateHold() {
    const isHolding = this.#holds === 'always';
    if (isHolding !== this.#isHolding) (isHolding ? hold : release)();
    this.#isHolding = isHolding;
    // No thread can send to a port whose other end has never left this agent.
    const isAwaiting = this.#holds === 'while threads live' && this.#channel?.isSplit !== false;
    if (isAwaiting !== this.#isAwaitingThreads) countForNode(isAwaiting ? 1 : -1, 0);
    this.#isAwaitingThreads = isAwaiting;
  }
}

const isInThread = () => agent.traits.endsWhenIdle;

class MessagePort extends EventTarget {
  #endpoint;
  #channel;
  #isDetached = false;
  /** @type {NodeRules | undefined} */
  #nodeRules;

  /** @param {Endpoint} endpoint @param {LocalChannel} [channel] */
  constructor(endpoint, channel) {
    super();
    this.#endpoint = endpoint;
    this.#channel = channel;
    endpoint.target = this;
    endpoint.context = contextForTask();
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
      port.#nodeRules?.setHold('nothing');
      port.#channel?.split();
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
    if (added === undefined) {
      if (tableOf(this).message.length === 0) this.#nodeRules?.lastListenerRemoved();
      return;
    }
    // HTML starts a port for `onmessage`, but not for `addEventListener`.
    if (added & HANDLER) endpoint.listen();
    if (added & NODE_STYLE || isInThread()) this.#followNode().listenerAdded(added);
  }

  #followNode() {
    return (this.#nodeRules ??= new NodeRules(this, this.#endpoint, this.#channel));
  }

  #finish() {
    queueClose(() => {
      this.#nodeRules?.setHold('nothing');
      fireEvent(this, new Event('close'));
    }, this.#endpoint.context);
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
    for (let i = 0; this.#channel !== undefined && i < list.length; i++) {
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
    if (this.#nodeRules?.isInListener && tableOf(this).message.length > 0)
      rarely().deliverRest(this, this.#endpoint, tableOf(this));
    this.#endpoint.close();
    this.#finish();
  }

  ref() {
    this.#followNode().setHold('always');
  }

  unref() {
    this.#nodeRules?.setHold('nothing');
  }

  hasRef() {
    return this.#nodeRules?.hasRef ?? false;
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
const createPort = (endpoint) => new MessagePort(endpoint);

class MessageChannel {
  #port1;
  #port2;

  constructor() {
    const ends = Endpoint.pair();
    const channel = new LocalChannel();
    this.#port1 = new MessagePort(ends[0], channel);
    this.#port2 = new MessagePort(ends[1], channel);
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
