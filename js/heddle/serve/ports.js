// The supervisor's listening sockets. Workers that ask for the same address share one, and it outlives them.

const { setTimeout } = require('web/timers');

const native = binding('serve');

/** @typedef {import('node/internal/net/listen-handle').ListenRequest} ListenRequest */
/**
 * What a worker is told.
 * @typedef {object} Opened
 * @property {number} id
 * @property {string} place "address:port", or a path
 * @property {{ address?: string, family?: string, port?: number }} [name] as `server.address()` gives it
 */
/** @typedef {{ opened: Opened, handle?: { close(): void }, users: Set<object> }} Port */

/** @param {ListenRequest} request */
function bindAsNode(request) {
  const handle = require('node/internal/net/listen-handle').openListener(request);
  /** @type {NonNullable<Opened['name']>} */
  const name = {};
  handle.getsockname(name);
  const host = name.family === 'IPv6' ? `[${name.address}]` : name.address;
  return { handle, name, place: handle.isPipe ? handle.path : `${host}:${name.port}` };
}

/** Programs remove a socket's file before they listen, so each worker removes the last one's. @param {ListenRequest} request */
const hasLostItsFile = ({ address, addressType }) =>
  addressType === -1 && address?.[0] !== '\0' && !Reflect.get(require('node/fs'), 'existsSync')(address);

class Ports {
  /** By the address that was asked for. @type {Map<string, Port>} */
  #ports = new Map();
  #lastId = 0;
  #isClosed = false;

  /** For a fetch handler. @param {object} user @param {string} host @param {number} port */
  openForFetch(user, host, port) {
    const key = `${host} ${port}`;
    if (!this.#ports.has(key) && !this.#isClosed) {
      const id = ++this.#lastId;
      this.#ports.set(key, { opened: { id, place: native.listen(id, host, port) }, users: new Set() });
    }
    return this.#use(key, user);
  }

  /** For a call of `listen()`. @param {object} user @param {ListenRequest} request */
  openForListen(user, request) {
    const key = `${request.address} ${request.port}`;
    const old = this.#ports.get(key);
    if ((old === undefined || hasLostItsFile(request)) && !this.#isClosed) {
      old?.handle?.close();
      const { handle, name, place } = bindAsNode(request);
      const id = old?.opened.id ?? ++this.#lastId;
      this.#ports.set(key, { opened: { id, name, place }, handle, users: old?.users ?? new Set() });
      native.share(id, handle.id);
    }
    return this.#use(key, user);
  }

  /** @param {string} key @param {object} user */
  #use(key, user) {
    const port = this.#ports.get(key);
    if (port === undefined) throw new Error('The server is stopping');
    port.users.add(user);
    return port.opened;
  }

  /** The script has closed its server. @param {object} user @param {number} id */
  release(user, id) {
    this.#closeWhere(({ opened, users }) => opened.id === id && users.delete(user) && users.size === 0);
  }

  /** The worker has ended. Its sockets wait for its successor. @param {object} user */
  forget(user) {
    for (const { users } of this.#ports.values()) users.delete(user);
  }

  /** A new version gets this long to ask for the sockets of the old one. @param {number} seconds @param {() => boolean} isSettled */
  closeUnusedAfter(seconds, isSettled) {
    setTimeout(() => isSettled() && this.closeUnused(), seconds * 1000);
  }

  closeUnused() {
    this.#closeWhere(({ users }) => users.size === 0);
  }

  close() {
    this.#isClosed = true;
    this.#closeWhere(() => true);
  }

  /** @param {(port: Port) => boolean} isUnwanted */
  #closeWhere(isUnwanted) {
    for (const [key, port] of this.#ports) {
      if (!isUnwanted(port)) continue;
      this.#ports.delete(key);
      native.stopListening(port.opened.id);
      port.handle?.close();
    }
  }
}

module.exports = { Ports };
