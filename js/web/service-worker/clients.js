// https://w3c.github.io/ServiceWorker/#clients-interface

const { toTransferList } = require('core/clone');
const { loaded } = require('core/require');
const { defineInterface, requireArguments, checkInternal, toDictionary, toEnum, INTERNAL } = require('base/idl');
const { connectionTo } = require('web/service-worker/connection');

/** @typedef {import('web/service-worker/connection').Peer} Peer */

/** The main program stands where a browser has a window. @param {Peer} peer */
const typeOf = ({ traits }) => traits.clientType;

/** Under `heddle serve` nothing is registered, and no agent is a client. */
const registered = () => loaded('web/service-worker/inside');

/** @param {boolean} includeUncontrolled @returns {Promise<Peer[]>} */
const findPeers = async (includeUncontrolled) =>
  (await registered()?.askRegistrar('clients', includeUncontrolled)) ?? [];

class Client {
  #peer;

  /** @param {symbol} [key] @param {Peer} [peer] */
  constructor(key = undefined, peer = undefined) {
    checkInternal(key);
    this.#peer = /** @type {Peer} */ (peer);
  }

  get url() {
    return this.#peer.url;
  }
  get frameType() {
    return typeOf(this.#peer) === 'window' ? 'top-level' : 'none';
  }
  get id() {
    return `${this.#peer.id}`;
  }
  get type() {
    return typeOf(this.#peer);
  }

  /** @param {unknown} message @param {unknown} [options] */
  postMessage(message, options = undefined) {
    requireArguments(arguments.length, 1, 'Client.postMessage');
    connectionTo(this.#peer.id).tell('container', 'message', [message], toTransferList(options));
  }
}
defineInterface(Client);

/** @param {Peer} peer */
const clientFor = (peer) => new Client(INTERNAL, peer);

class Clients {
  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
  }

  /** @param {unknown} id */
  async get(id) {
    requireArguments(arguments.length, 1, 'Clients.get');
    return (await findPeers(true)).map(clientFor).find((client) => client.id === `${id}`);
  }

  /** @param {unknown} [options] */
  async matchAll(options = undefined) {
    const { includeUncontrolled, type = 'window' } = toDictionary(options, 'The options of matchAll');
    const wanted = toEnum(type, ['window', 'worker', 'sharedworker', 'all'], 'type');
    const peers = await findPeers(Boolean(includeUncontrolled));
    return Object.freeze(peers.filter((peer) => wanted === 'all' || typeOf(peer) === wanted).map(clientFor));
  }

  async claim() {
    await registered()?.askRegistrar('claim');
  }
}
defineInterface(Clients);

module.exports = { Client, Clients, clientFor, clients: new Clients(INTERNAL) };
