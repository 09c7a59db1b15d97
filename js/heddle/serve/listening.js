// Serves a Node program: each of its calls of `listen()` gets a socket that the workers share.

const { setTimeout } = require('web/timers');

/** @typedef {import('node/internal/net/listen-handle').ListenRequest} ListenRequest */
/** @typedef {InstanceType<typeof import('heddle/serve/shared-handle').SharedHandle>} SharedHandle */

const POLL_MILLISECONDS = 20;
/** An idle connection, or one that has been upgraded, stays open this long into its part of a drain. */
const GRACE_MILLISECONDS = 500;

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds).unref());

/** Only starts and drains wait so. It does not keep the agent alive. @param {() => boolean} isDone */
async function until(isDone) {
  while (!isDone()) await sleep(POLL_MILLISECONDS);
}

/** Resolves once the script has had nothing to do for that long. @param {number} milliseconds */
function idleFor(milliseconds, isCancelled = () => false) {
  let idleChecks = 0;
  return until(() => {
    idleChecks = binding('agent').isHeld() ? 0 : idleChecks + 1;
    return isCancelled() || idleChecks * POLL_MILLISECONDS > milliseconds;
  });
}

/** @param {string | null} address */
const isLoopback = (address) => address === '::1' || Boolean(address?.startsWith('127.'));

class Listening {
  #options;
  #supervisor;
  /** Those that are open or have connections. @type {Set<SharedHandle>} */
  #handles = new Set();
  /** The call of `listen()` that the command line is about. @type {{ asked: ListenRequest, handle?: SharedHandle } | undefined} */
  #main;
  #isServing = false;
  #isDraining = false;
  #endsWithServer = false;
  /** Why the program cannot be served. @type {string | undefined} */
  refusal;

  /** @param {import('heddle/serve/supervisor').Options} options @param {InstanceType<typeof import('agents/calls').Calls>} supervisor */
  constructor(options, supervisor) {
    this.#options = options;
    this.#supervisor = supervisor;
  }

  /** The handle by which the program is known to serve. */
  get first() {
    if (this.#main !== undefined || !this.#options.movesFirstListen) return this.#main?.handle;
    return [...this.#handles].find((handle) => handle.isOpen);
  }

  /** The port of the main call, as the program gave it. */
  get askedPort() {
    return this.#main?.asked.port;
  }

  /** Whether the main call got another port than it asked for. */
  get hasMovedPort() {
    return this.#main !== undefined && this.#options.port !== null && this.#main.asked.port !== this.#options.port;
  }

  /** Gives nothing for a socket that the worker is to open by itself. @param {ListenRequest} asked */
  acquire(asked) {
    const { port, movesFirstListen } = this.#options;
    if (asked.fd !== undefined) this.refusal = 'listen() on a descriptor cannot be shared between workers';
    if (this.refusal !== undefined || this.#isDraining) return undefined;
    const isTcp = asked.addressType !== -1;
    if (isTcp && this.#main === undefined && (movesFirstListen || asked.port === port)) return this.#openMain(asked);
    if (asked.port === 0) return undefined;
    // Fastify follows its call for 'localhost' with one for each other loopback address, on the port that it got.
    const isSibling =
      isLoopback(asked.address) &&
      isLoopback(this.#main?.asked.address ?? null) &&
      asked.address !== this.#main?.handle?.opened.name?.address;
    if (asked.port !== port || !this.hasMovedPort || isSibling) return this.#open(asked);
    this.#supervisor.tell('stopMovingListen');
    return new Promise(() => {});
  }

  /** @param {ListenRequest} asked */
  async #openMain(asked) {
    const { host, port } = this.#options;
    /** @type {{ asked: ListenRequest, handle?: SharedHandle }} */
    const main = (this.#main = { asked });
    try {
      const request = { ...asked, port: port ?? asked.port };
      if (host !== null) {
        const found = await Reflect.get(require('node/dns'), 'promises').lookup(host.replace(/^\[|\]$/g, ''));
        Object.assign(request, { address: found.address, addressType: found.family });
      }
      return (main.handle = await this.#open(request));
    } catch (error) {
      this.#main = undefined;
      throw error;
    }
  }

  /** @param {ListenRequest} request */
  async #open(request) {
    const opened = await this.#supervisor.call('openForListen', [request]);
    if ([...this.#handles].some((other) => other.isOpen && other.opened.id === opened.id)) {
      const { ERRNO, addressError } = require('node/internal/net/errors');
      throw addressError(ERRNO.EADDRINUSE, 'listen', request.address ?? '::', request.port);
    }
    const { SharedHandle } = require('heddle/serve/shared-handle');
    const handle = new SharedHandle(opened, () => this.#onClose(handle));
    this.#handles.add(handle);
    return handle;
  }

  /** Called once a handle has its server. @param {SharedHandle} handle */
  onListening(handle) {
    if (this.#isDraining) handle.stopAccepting();
    else if (this.#isServing) handle.accept(this.#options.maxConnections);
  }

  /** @param {SharedHandle} handle */
  #onClose(handle) {
    const wasFirst = handle === this.#main?.handle || this.first === undefined;
    if (handle === this.#main?.handle) this.#main = undefined;
    if (handle.sockets.size === 0) this.#handles.delete(handle);
    // A worker that stops serving is about to be replaced, and clients can wait for that.
    if (!(this.#endsWithServer && wasFirst)) return this.#supervisor.tell('release', [handle.opened.id]);
    const isCancelled = () => this.#isDraining || this.#main !== undefined;
    idleFor(POLL_MILLISECONDS, isCancelled).then(() => isCancelled() || require('core/agent').exit());
  }

  /** @param {boolean} isNodeProgram which has nothing else to serve */
  serve(isNodeProgram) {
    this.#endsWithServer = isNodeProgram;
    this.#isServing = true;
    this.#handles.forEach((handle) => this.onListening(handle));
  }

  stopAccepting() {
    this.#isDraining = true;
    return Promise.all(Array.from(this.#handles, (handle) => handle.stopAccepting()));
  }

  #httpConnections() {
    return [...this.#handles].flatMap((handle) => handle.httpConnections ?? []);
  }

  #hasConnections() {
    return [...this.#handles].some(({ sockets }) => sockets.size > 0);
  }

  /** Has HTTP connections close after their next response, or when they stay idle. Resolves when all have closed. */
  windDown() {
    /** Checks are counted, not time, so that a blocked loop gets to read first. @type {WeakMap<object, number>} */
    const idleChecks = new WeakMap();
    return until(() => {
      for (const connection of this.#httpConnections()) {
        const count = connection.windDown() ? (idleChecks.get(connection) ?? 0) + 1 : 0;
        idleChecks.set(connection, count);
        if (count * POLL_MILLISECONDS > GRACE_MILLISECONDS) connection.socket.destroy();
      }
      for (const { sessions } of this.#handles) for (const session of sessions) session.close();
      return !this.#hasConnections();
    });
  }

  /** Resolves once no request is left, apart from streams that have begun. @param {number} seconds at most */
  async answered(seconds) {
    // A connection may still be in its TLS handshake.
    await Promise.race([until(() => !this.#hasConnections()), sleep(GRACE_MILLISECONDS)]);
    const isAnswered = () =>
      this.#httpConnections().every((connection) => connection.isStreaming) &&
      [...this.#handles].every(({ sessions }) => sessions.size === 0);
    await Promise.race([until(isAnswered), sleep(seconds * 1000)]);
  }

  /** Ends the WebSockets and tunnels that the script leaves open. */
  async endUpgraded() {
    await sleep(GRACE_MILLISECONDS);
    for (const handle of this.#handles) {
      until(() => handle.httpConnections?.length === 0 && handle.sessions.size === 0).then(() => {
        for (const socket of handle.sockets) {
          if (socket._handle && socket.writable) socket.destroySoon();
          else socket.destroy();
        }
      });
    }
  }
}

module.exports = { Listening, idleFor, sleep, until };
