// A worker process of a cluster. Its servers get their sockets, or their connections, from the primary.

const { hold, nextTick, release } = require('core/loop');
const cluster = require('node/cluster');
const process = require('node/process');
const { Link } = require('node/internal/cluster/link');

/** What this worker listens on, by key. One that has been asked for and not answered is undefined. @type {Map<string, any>} */
const handles = new Map();

/** Stands for a socket on which the primary accepts. */
class RemoteListener {
  /** @type {any} */
  owner;
  /** @type {((errno: number, connection: unknown) => void) | undefined} */
  onconnection;
  #sockname;
  #isHeld = false;
  #isClosed = false;

  /** @param {object} sockname */
  constructor(sockname) {
    this.#sockname = sockname;
    this.ref();
  }

  /** @param {object} out */
  getsockname(out) {
    Object.assign(out, this.#sockname);
    return 0;
  }

  ref() {
    if (this.#isHeld || this.#isClosed) return;
    this.#isHeld = true;
    hold();
  }

  unref() {
    if (this.#isHeld) release();
    this.#isHeld = false;
  }

  /** @param {() => void} [callback] */
  close(callback) {
    this.#isClosed = true;
    this.unref();
    if (callback) nextTick(callback);
  }
}

const link = new Link(process, {
  newconn(message, connection) {
    const listener = handles.get(message.key);
    const server = listener?.owner;
    // Another worker may have room for it.
    const isFull = server?.maxConnections != null && server._connections >= server.maxConnections;
    const accepted = server !== undefined && (!isFull || Boolean(server.dropMaxConnection));
    link.reply(message, { accepted });
    if (accepted) listener.onconnection(0, connection);
    else connection.close();
  },
  disconnect: () => closeServers(() => process.connected && process.disconnect()),
});

/** Workers' first servers on port 0 share one port, their second ones another, and so on. @param {string} place */
function freeKey(place) {
  let index = 0;
  while (handles.has(`${place}:${index}`)) index++;
  return `${place}:${index}`;
}

/** @param {any} handle @param {string} key */
function forgetOnClose(handle, key) {
  const { close } = handle;
  handle.close = (/** @type {unknown[]} */ ...args) => {
    if (handles.get(key) === handle && handles.delete(key)) link.tell({ act: 'close', key });
    return Reflect.apply(close, handle, args);
  };
}

/**
 * @param {any} owner a net.Server or a dgram.Socket
 * @param {any} request
 * @param {(error: Error | null, handle?: any) => void} done
 * @param {boolean} isDatagram
 */
function acquire(owner, request, done, isDatagram) {
  const { port, fd } = request;
  const isPath = request.addressType === -1 && typeof request.address === 'string' && request.address[0] !== '\0';
  const address = isPath ? require('node/path').resolve(request.address) : request.address;
  const addressType = isDatagram ? `udp${request.addressType}` : request.addressType;
  const key = freeKey(`${address}:${port}:${addressType}:${fd}`);
  handles.set(key, undefined);
  const ticketKeys = owner.getTicketKeys?.().toString('hex');
  link.ask(
    { act: 'listen', key, isDatagram, ticketKeys, request: { ...request, address } },
    undefined,
    (reply, shared) => {
      if (reply.failure !== undefined) {
        handles.delete(key);
        return done(Object.assign(new Error(reply.failure.text), reply.failure.properties));
      }
      if (reply.ticketKeys) owner.setTicketKeys?.(require('node/buffer').Buffer.from(reply.ticketKeys, 'hex'));
      const handle = shared ?? new RemoteListener(reply.sockname);
      handles.set(key, handle);
      forgetOnClose(handle, key);
      if (cluster.worker.exitedAfterDisconnect) return handle.close();
      if (shared !== undefined) shared.acceptsPerTurn = 1;
      const bound = { port };
      handle.getsockname(bound);
      owner.once('listening', () => {
        cluster.worker.state = 'listening';
        link.tell({ act: 'listening', address: { addressType, address: request.address, port: bound.port, fd } });
      });
      done(null, handle);
    },
  );
}

/** @param {{ acquire: Function }} hook @param {boolean} isDatagram */
function takeOver(hook, isDatagram) {
  const own = hook.acquire;
  /** @type {(owner: any, request: any, done: any) => void} */
  hook.acquire = (owner, request, done) =>
    request.exclusive || request.reusePort ? own(owner, request, done) : acquire(owner, request, done, isDatagram);
}

/** @param {() => void} then called when their connections have ended */
function closeServers(then) {
  cluster.worker.exitedAfterDisconnect = true;
  let open = 1;
  const closeOne = () => --open === 0 && then();
  for (const handle of Array.from(handles.values())) {
    if (handle === undefined) continue;
    open++;
    (handle.owner ?? handle).close(closeOne);
  }
  closeOne();
}

/** The primary is told first, so that it knows the end is meant. */
const leave = () => link.ask({ act: 'leaving' }, undefined, () => process.connected && process.disconnect());

/** @param {any} worker */
function disconnect(worker) {
  if (worker.state === 'disconnecting' || worker.state === 'destroying') return;
  worker.state = 'disconnecting';
  closeServers(leave);
}

/** @param {any} worker */
function destroy(worker) {
  if (worker.state === 'destroying') return;
  worker.exitedAfterDisconnect = true;
  if (!worker.isConnected()) process.exit(0);
  worker.state = 'destroying';
  process.once('disconnect', () => process.exit(0));
  leave();
}

/** @param {number} id */
function join(id) {
  const worker = cluster.Worker({ id, process, state: 'online' });
  Object.assign(cluster, { isWorker: true, isMaster: false, isPrimary: false, worker });
  // The names stay, so that a module which imports them still loads.
  for (const name of ['workers', 'settings', 'fork', 'disconnect', 'setupPrimary', 'setupMaster'])
    cluster[name] = undefined;
  takeOver(require('node/internal/net/listen-handle').listening, false);
  takeOver(require('node/internal/net/datagram-handle').datagramBinding, true);
  process.once('disconnect', () => {
    worker.emit('disconnect');
    // The primary has died, and nobody would ever stop this process.
    if (!worker.exitedAfterDisconnect) process.exit(0);
  });
  link.tell({ act: 'online' });
}

module.exports = { destroy, disconnect, join };
