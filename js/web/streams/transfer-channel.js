// One end of the channel under a transferred stream, and how long it lives.
//
// The agent that transferred the stream keeps the *piped* end, which lasts as long as the channel. The *received* end
// belongs to the stream that a script was given. Once that is unreachable and nobody waits for it, it is collected, and
// the channel closes.

const { agent } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { hold, release } = require('core/loop');
const { endpointOf } = require('web/message-port');

/**
 * Chunks are plain messages. A control message is a number (credit granted, or extra credit spent on the next chunk),
 * null (the end), or an error.
 * @typedef {number | null | { reason: unknown }} Control
 */

/**
 * @typedef {object} Handler
 * @property {(chunk: unknown) => void} [onChunk]
 * @property {(credit: any) => void} onSignal a control message that is not an error
 * @property {(reason: unknown) => void} onFailure errors the stream at this end
 */

/** @param {string} message @param {string} name */
const domException = (message, name) => new (require('base/dom-exception').DOMException)(message, name);

/** A port closes its channel when it is collected, so each lives as long as its handler. @type {WeakMap<Handler, object>} */
const ports = new WeakMap();

class ChannelEnd {
  endpoint;
  /** Set while the handler must not be collected. @type {Handler | undefined} */
  #strong;
  /** Made only once it listens, since what a WeakRef has seen survives the quick collections. @type {WeakRef<Handler> | undefined} */
  #weak;
  #isPinned;
  #isWaiting = false;
  #isHeld = false;
  /**
   * Whether the agent must be kept alive while it waits. It need not be if the other end's agent keeps it alive
   * whenever that is busy: the two then end together once neither can do more.
   */
  #holdsWhileWaiting = agent.traits.endsWhenIdle;

  /** @param {Endpoint | import('web/message-port').MessagePort} end a port, for a received end @param {Handler} handler */
  constructor(end, handler) {
    this.#isPinned = end instanceof Endpoint;
    if (end instanceof Endpoint) {
      this.endpoint = end;
      this.announce();
    } else {
      this.endpoint = endpointOf(end);
      ports.set(handler, end);
    }
    this.#takeOver(this.endpoint);
    if (this.#isPinned) this.listen(handler);
  }

  /** @param {Endpoint} endpoint */
  #takeOver(endpoint) {
    endpoint.target = endpoint.listeners = undefined;
    endpoint.onMessage = (chunk) => this.#handler?.onChunk?.(chunk);
    endpoint.onControl = (/** @type {Control | { group: number }} */ control) => {
      if (typeof control === 'number' || control === null) this.#handler?.onSignal(control);
      else if ('reason' in control) this.#fail(control.reason);
      else if (control.group !== binding('ports').group()) {
        this.#holdsWhileWaiting = true;
        this.#updateHold();
      }
    };
    endpoint.onEnd = () => this.#fail(domException('The other end of the transferred stream is gone', 'AbortError'));
    endpoint.onMessageError = () => {
      const error = domException('A chunk of the transferred stream could not be deserialized', 'DataCloneError');
      this.sendError(error);
      this.#fail(error);
    };
  }

  get #handler() {
    return this.#strong ?? this.#weak?.deref();
  }

  /** Has the other end's agent stay alive while it waits for this one. */
  announce() {
    this.endpoint.control({ group: binding('ports').group() });
  }

  /** @param {Handler} handler */
  listen(handler) {
    if (this.endpoint.isStarted && this.#handler !== undefined) return;
    if (this.#isPinned) this.#strong = handler;
    else this.#weak = new WeakRef(handler);
    this.endpoint.listen();
  }

  /** Keeps the handler until the channel closes, because somebody waits for the stream's end. @param {Handler} handler */
  pin(handler) {
    this.#isPinned = true;
    this.#strong = handler;
    this.endpoint.listen();
  }

  /** Call when a read waits for a chunk, or a write for credit. @param {Handler} handler */
  startWaiting(handler) {
    this.listen(handler);
    this.#strong = handler;
    this.#isWaiting = true;
    this.#updateHold();
  }

  stopWaiting() {
    if (!this.#isPinned) this.#strong = undefined;
    this.#isWaiting = false;
    this.#updateHold();
  }

  #updateHold() {
    if (this.#isHeld === (this.#isWaiting && this.#holdsWhileWaiting)) return;
    this.#isHeld = !this.#isHeld;
    if (this.#isHeld) hold();
    else release();
  }

  /** @param {unknown} reason */
  #fail(reason) {
    const handler = this.#handler;
    // Without a handler the port has been collected, and closes by itself.
    if (handler === undefined) return;
    this.disconnect();
    handler.onFailure(reason);
  }

  /** If the reason cannot be cloned, sends that error instead, and throws it. @param {unknown} reason */
  sendError(reason) {
    if (this.endpoint.isClosed) return;
    try {
      this.endpoint.control({ reason });
    } catch (error) {
      this.endpoint.control({ reason: error });
      throw error;
    } finally {
      this.disconnect();
    }
  }

  disconnect() {
    this.stopWaiting();
    this.endpoint.close();
  }
}

module.exports = { ChannelEnd, domException };
