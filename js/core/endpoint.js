// One end of a channel, under MessagePort, Worker, a worker's own scope and BroadcastChannel alike.

const { counts, times, VISIT_BEGAN, WAITING } = require('core/cells');
const { checkpoint, setAsyncContext } = require('core/loop');
const { fireMessage, fireMessageError } = require('core/message-event');
const { native } = require('core/require');

/** The runtime's own messages share a channel with the script's, and so keep their order. A label tells them apart. */
const MESSAGE = 0;
const CONTROL = 1;
const FAILED = 2;

/** A batch looks at the clock after this many messages. runtime/src/messaging/deliver.rs has the same time. */
const VISIT_STRIDE = 16;
const VISIT_MILLISECONDS = 1;
const CLOSED = -1;

/** The endpoints that listen, by id. This is what keeps them and their owners alive. @type {(Endpoint | undefined)[]} */
const listening = [];

class Endpoint {
  /** Where messages are dispatched as events. @type {object | undefined} */
  target;
  /** The target's. @type {import('core/listeners').Listeners | undefined} */
  listeners;
  /** Takes messages that have no target. @type {((data: any, ports?: import('web/message-port').MessagePort[]) => void) | undefined} */
  onMessage;
  /** @type {((error: unknown) => void) | undefined} */
  onMessageError;
  /** @type {((data: any) => void) | undefined} */
  onControl;
  /** Called when the other end is gone and all its messages have been read. @type {(() => void) | undefined} */
  onEnd;
  /** The async context of its handlers: for a script's object, the one in which that was made. @type {unknown} */
  context;
  isStarted = false;

  /** @param {number} id */
  constructor(id) {
    this.id = id;
  }

  static pair() {
    const ids = binding('ports').channel();
    return [new Endpoint(ids[0]), new Endpoint(ids[1])];
  }

  get isClosed() {
    return this.id === CLOSED;
  }

  /** @param {unknown} value @param {object[]} [transfers] */
  post(value, transfers) {
    native.post(this.id, value, MESSAGE, transfers);
  }

  /** Returns how many bytes the message takes. @param {unknown} value @param {object[]} [transfers] */
  postAndMeasure(value, transfers) {
    return native.post(this.id, value, MESSAGE, transfers);
  }

  /** @param {unknown} value @param {object[]} [transfers] */
  control(value, transfers) {
    native.post(this.id, value, CONTROL, transfers);
  }

  /** Hears of the channel's end and, if `started`, delivers its messages. */
  listen(started = true) {
    if (this.id === CLOSED || (started === this.isStarted && listening[this.id] === this)) return;
    while (listening.length < this.id) listening[listening.length] = undefined;
    listening[this.id] = this;
    native.listen(this.id, (this.isStarted = started));
  }

  /** Takes the next message now, without dispatching it. */
  receive() {
    const list = this.id === CLOSED ? undefined : native.receive(this.id);
    return list === undefined ? undefined : { message: list[0] };
  }

  /** Gives up the id, for the caller to close or to transfer. */
  detach() {
    const { id } = this;
    if (listening[id] === this) listening[id] = undefined;
    this.id = CLOSED;
    return id;
  }

  close() {
    if (this.id !== CLOSED) binding('ports').close(this.detach());
  }
}

/**
 * Runs one task for each message of a batch: see runtime/src/messaging/read.rs.
 * @param {number} id @param {number} label @param {any} values or, if it failed, the error
 * @param {import('web/message-port').MessagePort[] | undefined} ports those that came with the first
 */
function deliver(id, label, values, ports) {
  const endpoint = /** @type {Endpoint} */ (listening[id]);
  const { context } = endpoint;
  if (label === FAILED) {
    setAsyncContext(context);
    if (endpoint.target && endpoint.listeners) return fireMessageError(endpoint.target, endpoint.listeners, values);
    if (endpoint.onMessageError) return endpoint.onMessageError(values);
    throw values;
  }
  for (let count = 1; ; count++, ports = undefined) {
    const data = values[count - 1];
    if (context !== undefined) setAsyncContext(context);
    if (label === CONTROL) endpoint.onControl?.(data);
    else if (endpoint.target === undefined || endpoint.listeners === undefined) endpoint.onMessage?.(data, ports);
    else fireMessage(endpoint.target, endpoint.listeners, data, ports);
    checkpoint();
    if (counts[WAITING] === 0) return;
    if (count % VISIT_STRIDE === 0 && native.now() - times[VISIT_BEGAN] > VISIT_MILLISECONDS) return;
    counts[WAITING]--;
  }
}

/** @param {number} id */
function portEnded(id) {
  const endpoint = listening[id];
  if (endpoint === undefined) return;
  endpoint.close();
  setAsyncContext(endpoint.context);
  endpoint.onEnd?.();
}

module.exports = { Endpoint, deliver, portEnded };
