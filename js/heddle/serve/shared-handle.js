// What a server of node:net has in place of a listening socket of its own, and the connections that came through it.

const { hold, release, contextForTask, setAsyncContext } = require('core/loop');
const { loaded } = require('core/require');
const { StreamHandle } = require('node/internal/net/stream-handle');

const native = binding('serve');

class SharedHandle {
  /** @type {any} */
  owner = null;
  /** @type {(errno: number, connection?: InstanceType<typeof StreamHandle>) => void} */
  onconnection = () => {};
  /** @type {Set<any>} */
  sockets = new Set();
  /** Of HTTP/2. @type {Set<any>} */
  sessions = new Set();
  /** Whether it accepts, or will once its worker serves. */
  isOpen = true;
  #context = contextForTask();
  /** @type {number | undefined} */
  #joined;
  #isHolding = false;
  #onClose;

  /** @param {import('heddle/serve/ports').Opened} opened @param {() => void} onClose */
  constructor(opened, onClose) {
    this.opened = opened;
    this.isPipe = opened.name !== undefined && opened.name.port === undefined;
    this.#onClose = onClose;
    this.ref();
  }

  /** @param {number} maxConnections */
  accept(maxConnections) {
    if (!this.isOpen || this.#joined !== undefined) return;
    this.owner.on('session', (/** @type {any} */ session) => {
      this.sessions.add(session.once('close', () => this.sessions.delete(session)));
    });
    this.#joined = native.join(this.opened.id, maxConnections, (id, ticket) => this.#take(id, ticket));
  }

  /** @param {number} id @param {number} ticket */
  #take(id, ticket) {
    setAsyncContext(this.#context);
    let connection;
    try {
      connection = new StreamHandle(id, this.isPipe);
    } catch (error) {
      native.release(ticket);
      return this.onconnection(/** @type {SystemError} */ (error).errno);
    }
    /** @type {any} */
    let socket;
    // The handle may have passed to a TLS socket by the time that the other listeners have run.
    const note = (/** @type {any} */ accepted) => (socket = accepted);
    this.owner.prependListener('connection', note);
    try {
      this.onconnection(0, connection);
    } finally {
      this.owner.removeListener('connection', note);
      if (socket === undefined) native.release(ticket);
      else this.sockets.add(socket.on('close', () => this.sockets.delete(socket) && native.release(ticket)));
    }
  }

  /** Its HTTP/1 connections, which leave out those that have been upgraded. Undefined if it does not speak HTTP. */
  get httpConnections() {
    const http = loaded('node/internal/http/server-connection');
    const speaksHttp = 'requestTimeout' in this.owner || 'updateSettings' in this.owner;
    return speaksHttp ? [...((http && this.owner[http.CONNECTIONS]) ?? [])] : undefined;
  }

  /** Resolves after its last connection has come. @returns {Promise<void>} */
  stopAccepting() {
    const joined = this.#joined;
    this.#joined = undefined;
    this.unref();
    this.isOpen = false;
    return new Promise((resolve) => (joined === undefined ? resolve() : native.leave(joined, resolve)));
  }

  close() {
    const wasOpen = this.isOpen;
    this.stopAccepting();
    if (wasOpen) this.#onClose();
  }

  /** @param {object} out */
  getsockname(out) {
    const { name, place } = this.opened;
    const [, address, port] = /^\[?(.*?)\]?:(\d+)$/.exec(place) ?? [];
    Object.assign(out, name ?? { address, family: address.includes(':') ? 'IPv6' : 'IPv4', port: Number(port) });
    return 0;
  }

  ref() {
    if (this.#isHolding || !this.isOpen) return;
    this.#isHolding = true;
    hold();
  }

  unref() {
    if (this.#isHolding) release();
    this.#isHolding = false;
  }
}

module.exports = { SharedHandle };
