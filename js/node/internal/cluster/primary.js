// The primary of a cluster: it starts workers, and opens the sockets that they listen on.

const { nextTick } = require('core/loop');
const { invalidValue } = require('base/errors');
const cluster = require('node/cluster');
const process = require('node/process');
const { Link } = require('node/internal/cluster/link');
const { RoundRobin, SharedSocket } = require('node/internal/cluster/listeners');
const { Worker } = require('node/internal/cluster/worker');

/** @typedef {InstanceType<typeof RoundRobin | typeof SharedSocket>} Listener */

/** By what was asked for. @type {Map<string, Listener>} */
const listeners = new Map();
/** @type {WeakMap<object, { link: InstanceType<typeof Link>, used: Set<Listener> }>} */
const states = new WeakMap();
/** Unlike `cluster.workers`, it keeps those that have been told to disconnect. @type {Set<any>} */
const running = new Set();
/** @type {(() => void)[]} */
const whenEmpty = [];
let lastId = 0;
/** @type {number | undefined} */
let policy;

/** As in Node, the first `setupPrimary` or `fork` fixes it. */
function freezePolicy() {
  if (policy !== undefined) return;
  if (cluster.schedulingPolicy !== cluster.SCHED_NONE && cluster.schedulingPolicy !== cluster.SCHED_RR)
    throw invalidValue('cluster.schedulingPolicy', cluster.schedulingPolicy);
  policy = cluster.schedulingPolicy;
}

/** @param {any} message @returns {Listener} */
function open({ key, request, isDatagram }) {
  if (isDatagram) return new SharedSocket(require('node/internal/net/datagram-handle').openDatagram(request));
  if (request.addressType === -1 && request.address?.startsWith('/')) {
    // The path of a Unix socket may be only about 100 bytes long.
    const relative = require('node/path').relative(process.cwd(), request.address);
    if (relative.length < request.address.length) request.address = relative;
  }
  const handle = require('node/internal/net/listen-handle').openListener(request);
  return policy === cluster.SCHED_RR ? new RoundRobin(handle, key) : new SharedSocket(handle);
}

/** By listener. @type {WeakMap<object, string | undefined>} */
const ticketKeys = new WeakMap();

/** @param {object} worker */
const stateOf = (worker) => /** @type {NonNullable<ReturnType<typeof states.get>>} */ (states.get(worker));

/** @param {any} worker @param {any} message */
function serveListen(worker, message) {
  if (worker.exitedAfterDisconnect) return;
  const { link, used } = stateOf(worker);
  let listener = listeners.get(message.key);
  try {
    listeners.set(message.key, (listener ??= open(message)));
  } catch (error) {
    const { message: text, ...properties } = /** @type {Error} */ (error);
    return link.reply(message, { failure: { text, properties } });
  }
  used.add(listener);
  // TLS servers take the first one's keys, so that each resumes the sessions of the others.
  if (!ticketKeys.has(listener)) ticketKeys.set(listener, message.ticketKeys);
  listener.add(link, message, { ticketKeys: ticketKeys.get(listener) });
}

/** @param {object} worker @param {boolean} isGone @param {string} [onlyKey] */
function stopServing(worker, isGone, onlyKey) {
  const { link, used } = stateOf(worker);
  for (const listener of used) {
    if (onlyKey !== undefined && listener !== listeners.get(onlyKey)) continue;
    listener.remove(link, isGone);
    if (isGone || listener.members.size === 0) used.delete(listener);
  }
  for (const [key, listener] of listeners) if (listener.members.size === 0) listeners.delete(key);
}

/** @param {any} worker @param {string} name @param {unknown[]} args */
function announce(worker, name, ...args) {
  worker.emit(name, ...args);
  cluster.emit(name, worker, ...args);
}

/** @param {any} worker @param {'dead' | 'disconnected'} state */
function noteEnd(worker, state) {
  if (!worker.isConnected()) stopServing(worker, true);
  if (!worker.isConnected() && worker.isDead() && running.delete(worker)) {
    delete cluster.workers[worker.id];
    if (running.size === 0) whenEmpty.splice(0).forEach((callback) => nextTick(callback));
  }
  worker.exitedAfterDisconnect = Boolean(worker.exitedAfterDisconnect);
  worker.state = state;
}

/** @param {any} worker @returns {Record<string, (message: any) => void>} */
const actsOf = (worker) => ({
  online() {
    worker.state = 'online';
    announce(worker, 'online');
  },
  listen: (message) => serveListen(worker, message),
  listening({ address }) {
    worker.state = 'listening';
    announce(worker, 'listening', { ...address, fd: address.fd });
  },
  close: ({ key }) => stopServing(worker, false, key),
  leaving(message) {
    worker.exitedAfterDisconnect = true;
    stateOf(worker).link.reply(message);
  },
});

/** @param {object} [env] */
function fork(env) {
  cluster.setupPrimary();
  const id = ++lastId;
  const { exec, args, cwd, execArgv, serialization, silent, stdio, gid, uid } = cluster.settings;
  const options = { cwd, execArgv, serialization, silent, stdio, gid, uid };
  const variables = { ...process.env, ...env, NODE_UNIQUE_ID: `${id}` };
  const child = require('node/child_process').fork(exec, args, { ...options, env: variables });
  const worker = Worker.call(undefined, { id, process: child });
  states.set(worker, { link: new Link(child, actsOf(worker)), used: new Set() });
  worker.on('message', (/** @type {unknown[]} */ ...message) => cluster.emit('message', worker, ...message));
  child.once('exit', (/** @type {unknown[]} */ ...status) => {
    noteEnd(worker, 'dead');
    announce(worker, 'exit', ...status);
  });
  child.once('disconnect', () => {
    noteEnd(worker, worker.isDead() ? 'dead' : 'disconnected');
    announce(worker, 'disconnect');
  });
  cluster.workers[id] = worker;
  // One that could not be started never exits.
  if (child.pid !== undefined) running.add(worker);
  else child.once('close', () => delete cluster.workers[id]);
  nextTick(() => cluster.emit('fork', worker));
  return worker;
}

/** The worker closes its servers, and then the channel. @param {any} worker */
function disconnect(worker) {
  worker.exitedAfterDisconnect = true;
  stateOf(worker).link.tell({ act: 'disconnect' });
  stopServing(worker, false);
  // Node does this at once, although it documents otherwise.
  delete cluster.workers[worker.id];
}

/** @param {any} worker @param {string} [signal] */
function destroy(worker, signal) {
  worker.process.kill(signal || 'SIGTERM');
}

/** @param {unknown} callback */
function disconnectAll(callback) {
  for (const worker of Object.values(cluster.workers)) if (worker.isConnected()) worker.disconnect();
  if (typeof callback !== 'function') return;
  if (running.size === 0) nextTick(() => callback());
  else whenEmpty.push(() => callback());
}

module.exports = { destroy, disconnect, disconnectAll, fork, freezePolicy };
