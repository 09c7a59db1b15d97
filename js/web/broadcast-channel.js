// https://html.spec.whatwg.org/multipage/web-messaging.html#broadcasting-to-other-browsing-contexts

const { agent } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { EventTarget, defineEventHandler, tableOf } = require('core/events');
const { defineInterface } = require('core/interface');
const { contextForTask, hold, isClosing, release } = require('core/loop');

const native = binding('ports');

/** @type {(value: unknown) => Endpoint | undefined} */
let endpointOfChannel;

/** @param {string} code @param {string} message */
const typeError = (code, message) => require('base/errors').nodeError(TypeError, code, message);

/** @param {string} name */
const missing = (name) => typeError('ERR_MISSING_ARGS', `The "${name}" argument must be specified`);

/** @param {BroadcastChannel} receiver */
function checked(receiver) {
  if (endpointOfChannel(receiver)) return receiver;
  throw typeError('ERR_INVALID_THIS', 'Value of "this" must be of type BroadcastChannel');
}

class BroadcastChannel extends EventTarget {
  #name;
  #endpoint;
  #isHeld = false;
  /** Set by `ref` and `unref`. Otherwise a channel holds only a `node:` thread, and only while it has a listener. @type {boolean | undefined} */
  #isReferenced;

  /** @param {string} name */
  constructor(name) {
    if (arguments.length === 0) throw missing('name');
    super();
    this.#name = `${name}`;
    this.#endpoint = new Endpoint(native.joinBroadcast(this.#name));
    this.#endpoint.target = this;
    this.#endpoint.context = contextForTask();
    this.#endpoint.listeners = tableOf(this);
    this.#endpoint.listeners.onChange = () => this.#updateHold();
    this.#endpoint.listen();
  }

  static {
    endpointOfChannel = (value) =>
      typeof value === 'object' && value !== null && #endpoint in value ? value.#endpoint : undefined;
  }

  #updateHold() {
    const isWanted =
      !this.#endpoint.isClosed &&
      (this.#isReferenced ?? (agent.traits.endsWhenIdle && tableOf(this).message.length > 0));
    if (isWanted !== this.#isHeld) (isWanted ? hold : release)();
    this.#isHeld = isWanted;
    return this;
  }

  get name() {
    return checked(this).#name;
  }

  /** @param {unknown} message */
  postMessage(message) {
    const { id, isClosed } = checked(this).#endpoint;
    if (arguments.length === 0) throw missing('message');
    if (isClosed)
      throw new (require('base/dom-exception').DOMException)('The BroadcastChannel is closed', 'InvalidStateError');
    if (!isClosing()) native.broadcast(id, message);
  }

  close() {
    const { id, isClosed } = checked(this).#endpoint;
    if (isClosed) return;
    this.#endpoint.close();
    native.leaveBroadcast(id);
    this.#updateHold();
  }

  ref() {
    checked(this).#isReferenced = true;
    return this.#updateHold();
  }

  unref() {
    checked(this).#isReferenced = false;
    return this.#updateHold();
  }

  /** @param {number} _depth @param {object} options @param {(value: unknown, options: object) => string} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](_depth, options, inspect) {
    if (!endpointOfChannel(this)) return this;
    return `BroadcastChannel ${inspect({ name: this.#name, active: !this.#endpoint.isClosed }, options)}`;
  }
}
defineEventHandler(BroadcastChannel.prototype, 'message', 'messageerror');
defineInterface(BroadcastChannel);

module.exports = { BroadcastChannel, endpointOfChannel };
