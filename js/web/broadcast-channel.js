// https://html.spec.whatwg.org/multipage/web-messaging.html#broadcasting-to-other-browsing-contexts

const { agent } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { EventTarget, defineEventHandler, tableOf } = require('core/events');
const { defineInterface, requireArguments } = require('core/interface');
const { hold, isClosing, release } = require('core/loop');

const native = binding('ports');

/** @type {(value: unknown) => Endpoint | undefined} */
let endpointOfChannel;

class BroadcastChannel extends EventTarget {
  #name;
  #endpoint;
  #isHeld = false;
  /** Set by `ref` and `unref`. Otherwise a channel holds only a `node:` thread, and only while it has a listener. @type {boolean | undefined} */
  #isReferenced;

  /** @param {string} name */
  constructor(name) {
    requireArguments(arguments.length, 1, 'BroadcastChannel');
    super();
    this.#name = `${name}`;
    this.#endpoint = new Endpoint(native.joinBroadcast(this.#name));
    this.#endpoint.target = this;
    this.#endpoint.listeners = tableOf(this);
    this.#endpoint.listeners.onChange = () => this.#updateHold();
    this.#endpoint.listen();
  }

  static {
    endpointOfChannel = (value) => (typeof value === 'object' && value !== null && #endpoint in value ? value.#endpoint : undefined);
  }

  #updateHold() {
    const isWanted = !this.#endpoint.isClosed && (this.#isReferenced ?? (agent.kind === 'thread' && tableOf(this).message.length > 0));
    if (isWanted !== this.#isHeld) (isWanted ? hold : release)();
    this.#isHeld = isWanted;
    return this;
  }

  get name() { return this.#name; }

  /** @param {unknown} message */
  postMessage(message) {
    const { id, isClosed } = this.#endpoint;
    requireArguments(arguments.length, 1, 'BroadcastChannel.postMessage');
    if (isClosed) throw new (require('web/dom-exception').DOMException)('The BroadcastChannel is closed', 'InvalidStateError');
    if (!isClosing()) native.broadcast(id, message);
  }

  close() {
    const { id, isClosed } = this.#endpoint;
    if (isClosed) return;
    this.#endpoint.close();
    native.leaveBroadcast(id);
    this.#updateHold();
  }

  ref() {
    this.#isReferenced = true;
    return this.#updateHold();
  }

  unref() {
    this.#isReferenced = false;
    return this.#updateHold();
  }
}
defineEventHandler(BroadcastChannel.prototype, 'message', 'messageerror');
defineInterface(BroadcastChannel);

module.exports = { BroadcastChannel, endpointOfChannel };
