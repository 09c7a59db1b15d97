// A listening socket, and the one way by which a server gets one.

const { agent } = require('core/agent');
const { isClosing, setAsyncContext } = require('core/loop');
const { loaded } = require('core/require');
const { ERRNO, addressError, errnoError } = require('node/internal/net/errors');
const { Handle, deliver, openBound, READABLE, ACTIVE } = require('node/internal/net/handle');
const { StreamHandle } = require('node/internal/net/stream-handle');

/**
 * @typedef {object} ListenRequest
 * @property {string | null} address a path if `addressType` is -1; null for every address
 * @property {number} port
 * @property {number} addressType
 * @property {number} [fd]
 * @property {number} [backlog]
 * @property {boolean} [exclusive]
 * @property {boolean} [ipv6Only]
 * @property {boolean} [reusePort]
 */

const native = binding('sockets');

/** The system's limit. */
const LONGEST_BACKLOG = -1;
/** How long connections are left waiting when the process can take no more. */
const PAUSE_MILLISECONDS = 100;
const EXHAUSTED = [ERRNO.EMFILE, ERRNO.ENFILE, ERRNO.ENOBUFS, ERRNO.ENOMEM];

class ListenHandle extends Handle {
  #isAccepting = false;
  acceptsPerTurn = 32;
  /** @type {(errno: number, connection?: InstanceType<typeof StreamHandle>) => void} */
  onconnection = (_, connection) => connection?.close();

  /** @param {number} id of a socket that listens, or is bound */
  constructor(id) {
    super();
    this.isPipe = String(native.kind(id)).startsWith('pipe');
    native.unblock(id);
    this.adopt(id);
  }

  /** @param {number} [backlog] */
  listen(backlog) {
    return native.listen(this.id, backlog || LONGEST_BACKLOG);
  }

  start() {
    return this.#accept(this.id >= 0);
  }

  stop() {
    return this.#accept(false);
  }

  /** @param {boolean} isAccepting */
  #accept(isAccepting) {
    this.setFlag(ACTIVE, (this.#isAccepting = isAccepting));
    return native.watch(this.id, isAccepting ? READABLE : 0);
  }

  ready() {
    for (let left = this.acceptsPerTurn; left > 0 && this.#isAccepting && this.id >= 0 && !isClosing(); left--) {
      const id = native.accept(this.id);
      if (id === ERRNO.EAGAIN || id === ERRNO.ECONNABORTED) return;
      setAsyncContext(this.context);
      if (id < 0) {
        this.#pause();
        if (!EXHAUSTED.includes(id)) deliver(this.onconnection, this, [id], this.context);
        return;
      }
      deliver(this.#announce, this, [id], this.context);
    }
  }

  /** @param {number} id */
  #announce(id) {
    let connection;
    try {
      connection = new StreamHandle(id, this.isPipe);
    } catch (error) {
      return this.onconnection(/** @type {SystemError} */ (error).errno);
    }
    this.onconnection(0, connection);
  }

  #pause() {
    native.watch(this.id, 0);
    require('web/timers')
      .setTimeout(() => this.#isAccepting && this.start(), PAUSE_MILLISECONDS)
      .unref();
  }
}

/** @param {number} fd */
function adoptSocket(fd) {
  const id = native.adopt(fd, true);
  if (id < 0 || typeof native.localAddress(id) !== 'number') return id;
  native.close(id);
  return ERRNO.EINVAL;
}

/** Binds and listens, or throws. @param {ListenRequest} request */
function openListener(request) {
  const { fd, port } = request;
  let address = request.address ?? '::';
  let id;
  if (fd !== undefined) {
    id = adoptSocket(fd);
  } else if (request.address !== null) {
    id = openBound({ ...request, address }, false, true);
  } else {
    id = openBound({ ...request, address, addressType: 6 }, false, true);
    // The machine may have no IPv6.
    if (id < 0 && id !== ERRNO.EADDRINUSE) {
      address = '0.0.0.0';
      id = openBound({ ...request, address, addressType: 4 }, false, true);
    }
  }
  const handle = id < 0 ? undefined : new ListenHandle(id);
  const errno = handle?.listen(request.backlog) ?? id;
  if (handle === undefined || errno < 0) {
    handle?.close();
    throw addressError(errno, 'listen', fd === undefined ? address : null, fd === undefined ? port : undefined);
  }
  handle.original = fd ?? -1;
  return handle;
}

/** Takes the socket of a handle that listens or is bound. @param {any} given @param {number} [backlog] */
function listenOn(given, backlog) {
  const handle = given instanceof ListenHandle ? given : new ListenHandle(given.release());
  const errno = handle.listen(backlog);
  if (errno === 0) return handle;
  handle.close();
  throw errnoError(errno, 'listen');
}

/** A cluster's worker replaces `acquire`. The agent's entry module gets the first say, which is for `heddle serve`. */
const listening = {
  /** @param {any} _server @param {ListenRequest} request @param {(error: unknown, handle?: any) => void} done */
  acquire(_server, request, done) {
    if (loaded(agent.traits.entry ?? '')?.shareListener?.(request, done)) return;
    let handle;
    try {
      handle = openListener(request);
    } catch (error) {
      return done(error);
    }
    done(null, handle);
  },
};

module.exports = { ListenHandle, listening, openListener, listenOn };
