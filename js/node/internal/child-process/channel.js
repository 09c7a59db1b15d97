// The channel between a parent and the child that it forked: `send`, `disconnect` and the `message` event.
//
// It speaks Node's protocol. A message whose `cmd` begins with NODE_ is the runtime's own. One that carries a handle
// is answered, and all later messages wait for that answer, since Node's receiver keeps only one descriptor at a time.

const { nextTick } = require('core/loop');
const { checkType, invalidType, nodeError } = require('base/errors');
const { Queue } = require('base/queue');
const { framingFor } = require('node/internal/child-process/framing');
const { PENDING, StreamHandle } = require('node/internal/net/stream-handle');

/** With this much unwritten, `send` returns false. */
const HIGH_WATER = 128 * 1024;
/** A receiver refuses a handle when it has no descriptor free. */
const MOST_ATTEMPTS = 4;

/** @typedef {(error: Error | null) => void} Callback */
/**
 * @typedef {object} Outgoing
 * @property {string | Uint8Array} data
 * @property {number} [passed] the id of the descriptor that goes with it, which is ours to close
 * @property {Callback} [callback]
 * @property {number} [attempts]
 */

const sockets = binding('sockets');

const handles = () => require('node/internal/child-process/handles');
const closedError = () => nodeError(Error, 'ERR_IPC_CHANNEL_CLOSED', 'Channel closed');
/** @param {number} errno */
const writeError = (errno) => require('node/internal/net/errors').errnoError(errno, 'write');
/** @param {Outgoing | undefined} outgoing */
const closePassed = (outgoing) => outgoing?.passed !== undefined && sockets.close(outgoing.passed);
const ignore = () => {};

class Channel {
  #handle;
  #framing;
  /** @type {(() => void)[]} */
  #onClosed = [];
  /** The message whose handle has not been answered for. @type {Outgoing | undefined} */
  #unanswered;
  /** @type {InstanceType<typeof Queue<Outgoing>>} */
  #waiting = new Queue();
  #pendingWrites = 0;
  /** What came while nobody listened. @type {InstanceType<typeof Queue<[message: unknown, handle: unknown]>>} */
  #unheard = new Queue();
  /** What `channel.ref()` or `unref()` asked for. @type {boolean | undefined} */
  #isReferenced;
  #isClosed = false;
  /** How many listeners and libraries wait for messages. Until it first changes, the channel holds the loop. */
  #users = 0;
  #isWanted = true;

  /** @param {any} target @param {number} id @param {string} serialization */
  constructor(target, id, serialization) {
    this.target = target;
    this.#framing = framingFor(serialization);
    const handle = (this.#handle = new StreamHandle(id));
    handle.receiveDescriptors();
    handle.consumer = { onBytes: (bytes, count) => this.#receive(bytes.subarray(0, count)) };
    handle.onend = () => this.#loseOtherEnd();
    handle.readStart();
    target.on('newListener', (/** @type {unknown} */ name) => {
      if (name === 'message' && this.#unheard.length > 0) nextTick(() => this.#deliverUnheard());
    });
  }

  get fd() {
    return this.#handle.fd;
  }

  /** @param {() => void} callback */
  whenClosed(callback) {
    this.#onClosed.push(callback);
  }

  /** @param {boolean} isReferenced */
  setReferenced(isReferenced) {
    this.#isReferenced = isReferenced;
    this.#updateHold();
  }

  /** @param {number} change */
  countUsers(change) {
    this.#isWanted = (this.#users += change) > 0;
    this.#updateHold();
  }

  #updateHold() {
    if (this.#isClosed) return;
    if (this.#isReferenced ?? (this.#waiting.length > 0 || this.#isWanted)) this.#handle.ref();
    else this.#handle.unref();
  }

  /** @param {unknown} message @param {unknown} [handle] @param {any} [options] @param {Callback} [callback] */
  send(message, handle, options, callback) {
    if (!this.target.connected) {
      this.#settle(callback, closedError());
      return false;
    }
    const parcel = handle ? handles().pack(this, message, handle, options) : undefined;
    const outgoing = { data: this.#framing.encode(parcel?.envelope ?? message), passed: parcel?.take(), callback };
    if (outgoing.passed !== undefined && outgoing.passed < 0) {
      this.#settle(callback, writeError(outgoing.passed));
      return false;
    }
    if (this.#unanswered === undefined) return this.#write(outgoing);
    this.#waiting.push(outgoing);
    this.#updateHold();
    return this.#waiting.length === 1;
  }

  /** Nobody hears of its failure. @param {object} message */
  sendQuietly(message) {
    this.send(message, undefined, undefined, ignore);
  }

  /** @param {Outgoing} outgoing */
  #write(outgoing) {
    const { data, passed, callback } = outgoing;
    /** @param {number} errno */
    const done = (errno) => {
      // As in Node, a write that fails later is no `error` event: `disconnect` tells of that.
      if (callback !== undefined) this.#settle(callback, errno < 0 ? writeError(errno) : null);
      if (--this.#pendingWrites === 0) this.#proceed();
    };
    const fd = passed === undefined ? -1 : sockets.descriptor(passed);
    const status = fd < 0 ? this.#handle.write(data, false, done) : this.#handle.writeWithDescriptor(data, fd, done);
    if (status < 0) closePassed(outgoing);
    else if (passed !== undefined) this.#unanswered = outgoing;
    if (status !== PENDING) this.#settle(callback, status < 0 ? writeError(status) : null);
    else this.#pendingWrites++;
    return this.#handle.writeQueueSize < HIGH_WATER;
  }

  /** @param {Callback | undefined} callback @param {Error | null} error */
  #settle(callback, error) {
    if (callback !== undefined) nextTick(callback, error);
    else if (error !== null) nextTick(() => this.target.emit('error', error));
  }

  /** @param {boolean} wasReceived */
  #takeAnswer(wasReceived) {
    const outgoing = this.#unanswered;
    if (outgoing === undefined) return;
    this.#unanswered = undefined;
    const attempts = (outgoing.attempts ?? 1) + 1;
    if (!wasReceived && attempts <= MOST_ATTEMPTS) this.#write({ ...outgoing, callback: ignore, attempts });
    else {
      closePassed(outgoing);
      if (!wasReceived)
        require('node/process').emitWarning('The other process did not get a handle', 'SentHandleNotReceivedWarning');
    }
    this.#proceed();
  }

  /** Writes what has been waiting. A disconnected channel closes once all has been said. */
  #proceed() {
    if (this.#isClosed) return;
    while (this.#unanswered === undefined && this.#waiting.length > 0)
      this.#write(/** @type {Outgoing} */ (this.#waiting.shift()));
    this.#updateHold();
    const isBusy = this.#unanswered !== undefined || this.#pendingWrites > 0 || this.#framing.isInsideMessage;
    if (!this.target.connected && !isBusy) this.#close();
  }

  /** @param {any} bytes */
  #receive(bytes) {
    for (const frame of this.#framing.split(bytes)) {
      let message;
      try {
        message = this.#framing.decode(frame);
      } catch (error) {
        this.#settle(undefined, /** @type {Error} */ (error));
        continue;
      }
      if (message?.cmd === 'NODE_HANDLE') this.#receiveHandle(message);
      else if (message?.cmd === 'NODE_HANDLE_ACK') this.#takeAnswer(true);
      else if (message?.cmd === 'NODE_HANDLE_NACK') this.#takeAnswer(false);
      // A tick each, so that a listener which throws loses no later message.
      else nextTick(this.#deliver, message, undefined);
    }
    if (!this.target.connected) this.#proceed();
  }

  /** @param {any} envelope */
  #receiveHandle(envelope) {
    if (this.#isClosed) return;
    const id = this.#handle.takeDescriptor();
    // Answers do not wait, or two processes that send each other handles would wait for ever.
    this.#write({ data: this.#framing.encode({ cmd: `NODE_HANDLE_${id < 0 ? 'NACK' : 'ACK'}` }), callback: ignore });
    if (id >= 0) nextTick(this.#deliver, envelope.msg, handles().unpack(this, envelope, id));
  }

  /** @type {(message: any, handle: unknown) => void} */
  #deliver = (message, handle) => {
    const { target } = this;
    if (typeof message?.cmd === 'string' && /^NODE_./.test(message.cmd)) {
      if (message.cmd.startsWith('NODE_SOCKET_'))
        require('node/internal/child-process/sent-sockets').hear(this, message);
      target.emit('internalMessage', message, handle);
    } else if (this.#unheard.length > 0 || target.listenerCount('message') === 0) this.#unheard.push([message, handle]);
    else target.emit('message', message, handle);
  };

  #deliverUnheard() {
    const isDue = () => this.#unheard.length > 0 && this.target.listenerCount('message') > 0;
    try {
      while (isDue()) this.target.emit('message', ...this.#unheard.shift());
    } finally {
      // A listener has thrown.
      if (isDue()) nextTick(() => this.#deliverUnheard());
    }
  }

  disconnect() {
    if (!this.target.connected) {
      this.target.emit('error', nodeError(Error, 'ERR_IPC_DISCONNECTED', 'IPC channel is already disconnected'));
      return;
    }
    this.target.connected = false;
    this.#proceed();
  }

  #loseOtherEnd() {
    // After the messages that came with the end.
    nextTick(() => {
      if (this.target.connected) this.target.disconnect();
      this.#close();
    });
  }

  #close() {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.target.connected = false;
    this.target.channel = null;
    closePassed(this.#unanswered);
    for (const outgoing of this.#waiting.drain()) {
      closePassed(outgoing);
      this.#settle(outgoing.callback ?? ignore, closedError());
    }
    this.#handle.close();
    nextTick(() => this.target.emit('disconnect'));
    for (const callback of this.#onClosed) nextTick(callback);
  }
}

/** @param {unknown} message */
function checkMessage(message) {
  if (message === undefined) throw nodeError(TypeError, 'ERR_MISSING_ARGS', 'The "message" argument must be specified');
  if (!['string', 'object', 'number', 'boolean'].includes(typeof message))
    throw invalidType('message', 'one of type string, object, number, or boolean', message);
}

/**
 * Gives `target`, a ChildProcess or `process`, its members for messages.
 * @param {any} target @param {number} id of the socket @param {string} serialization
 */
function openChannel(target, id, serialization) {
  const channel = new Channel(target, id, serialization);
  target.connected = true;
  target.channel = {
    ref: () => channel.setReferenced(true),
    unref: () => channel.setReferenced(false),
    // Node does not document these two, but execa calls them.
    refCounted: () => channel.countUsers(1),
    unrefCounted: () => channel.countUsers(-1),
    get fd() {
      return channel.fd;
    },
  };
  /** @type {(message: unknown, handle?: any, options?: any, callback?: any) => boolean} */
  target.send = function send(message, handle, options, callback) {
    if (typeof handle === 'function') [handle, options, callback] = [undefined, undefined, handle];
    else if (typeof options === 'function') [options, callback] = [undefined, options];
    else if (options !== undefined) checkType(options, 'object', 'options');
    if (target.connected) checkMessage(message);
    return channel.send(message, handle, options, typeof callback === 'function' ? callback : undefined);
  };
  target.disconnect = () => channel.disconnect();
  return channel;
}

module.exports = { Channel, openChannel };
