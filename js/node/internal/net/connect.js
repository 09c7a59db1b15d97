// Socket#connect: finding a host's addresses, and trying them in turn.

const { contextForTask, nextTick } = require('core/loop');
const { checkInteger, checkType, invalidValue, nodeError } = require('base/errors');
const { channel } = require('node/diagnostics_channel');
const { ERRNO, addressError, checkPort, isIP, netError } = require('node/internal/net/errors');
const { StreamHandle } = require('node/internal/net/stream-handle');
const { SETTINGS, applyTypeOfService, attachHandle } = require('node/internal/net/socket-state');

/** @typedef {{ address: string, family: number }} Candidate */
/** @typedef {{ port: number, localAddress?: string, localPort?: number, attemptTimeout: number }} Plan */

const native = binding('sockets');
const clientSockets = channel('net.client.socket');

/** Only the families for which this machine has an address. */
const ADDRCONFIG = 32;

const defaults = { autoSelectFamily: true, attemptTimeout: 500 };

/** @param {number} value @param {string} name */
function toAttemptTimeout(value, name) {
  checkInteger(value, name, 1, 2 ** 31 - 1);
  return Math.max(value, 10);
}

/** A socket that has closed may connect again. @param {any} socket */
function reopen(socket) {
  const fresh = { destroyed: false, closed: false, closeEmitted: false, errored: null, errorEmitted: false };
  const { _readableState: input, _writableState: output } = socket;
  const [noInput, noOutput] = [input.readable === false, output.writable === false];
  Object.assign(input, fresh, { reading: false, ended: noInput, endEmitted: noInput });
  Object.assign(output, fresh, { finalCalled: false, prefinished: false });
  Object.assign(output, { ending: noOutput, ended: noOutput, finished: noOutput });
  socket._handle = socket._peername = socket._sockname = null;
  socket[SETTINGS] = { ...socket[SETTINGS], isBound: false, resets: false };
}

/** @param {any} socket @param {[any, Function | null]} args */
function connect(socket, [options, callback]) {
  if (clientSockets.hasSubscribers) clientSockets.publish({ socket });
  if (callback !== null) socket.once('connect', callback);
  if (socket._parent?.connecting) return socket;
  if (options.port === undefined && options.path == null) {
    throw netError('ERR_MISSING_ARGS', '"options" or "port" or "path" argument');
  }
  // An aborted signal has destroyed it for good.
  if (socket.destroyed && options.signal?.aborted) return socket;
  if (socket.destroyed) reopen(socket);

  const { path } = options;
  if (!socket._handle) attachHandle(socket, new StreamHandle(undefined, Boolean(path)));
  socket._handle.context = contextForTask();
  socket._unrefTimer();
  socket.connecting = true;
  if (path) {
    checkType(path, 'string', 'options.path');
    socket._handle.isPipe = true;
    tryEach(socket, [{ address: path, family: 0 }], { port: -1, attemptTimeout: 0 });
  } else {
    findHost(socket, options);
  }
  return socket;
}

/** @param {any} socket @param {any} options @returns {Plan} */
function planOf(socket, { port, localAddress, localPort, autoSelectFamilyAttemptTimeout: limit }) {
  if (socket[SETTINGS].isBound && (localAddress !== undefined || localPort !== undefined)) {
    throw invalidValue('options', { localAddress, localPort }, 'cannot bind a socket that is bound already');
  }
  if (localAddress && !isIP(localAddress)) throw netError('ERR_INVALID_IP_ADDRESS', localAddress);
  if (localPort) checkType(localPort, 'number', 'options.localPort');
  if (port !== undefined && typeof port !== 'number' && typeof port !== 'string') {
    throw require('base/errors').invalidType('options.port', 'one of type number or string', port);
  }
  return {
    port: checkPort(port === undefined ? 0 : port),
    localAddress,
    localPort,
    attemptTimeout:
      limit == null ? defaults.attemptTimeout : toAttemptTimeout(limit, 'options.autoSelectFamilyAttemptTimeout'),
  };
}

/** @param {any} socket @param {any} options */
function findHost(socket, options) {
  const host = options.host || 'localhost';
  checkType(host, 'string', 'options.host');
  if (host.includes('\0')) throw invalidValue('options.host', host, 'must be a string without null bytes');
  const plan = planOf(socket, options);
  const autoSelects = options.autoSelectFamily ?? defaults.autoSelectFamily;
  checkType(autoSelects, 'boolean', 'options.autoSelectFamily');
  const handle = socket._handle;
  /** @param {Candidate[]} candidates */
  const start = (candidates) => socket.connecting && socket._handle === handle && tryEach(socket, candidates, plan);
  const family = isIP(host);
  if (family !== 0)
    return socket[SETTINGS].isBound ? start([{ address: host, family }]) : nextTick(start, [{ address: host, family }]);

  if (options.lookup != null) checkType(options.lookup, 'function', 'options.lookup');
  const isAnyFamily = ![4, 6, 'IPv4', 'IPv6'].includes(options.family);
  /** @type {{ family: unknown, hints: number, all?: boolean }} */
  const question = { family: options.family, hints: options.hints || (isAnyFamily ? ADDRCONFIG : 0) };
  if (isAnyFamily && autoSelects && !plan.localAddress) question.all = true;
  socket._host = host;
  /** @param {any} error @param {any} found @param {number} [foundFamily] */
  const onFound = (error, found, foundFamily) => {
    const isCurrent = () => socket.connecting && socket._handle === handle;
    const list = !error && question.all && Array.isArray(found) ? found : [{ address: found, family: foundFamily }];
    if (question.all && !isCurrent()) return;
    for (const entry of list) socket.emit('lookup', error, entry?.address, entry?.family, host);
    if (!isCurrent()) return;
    const candidates = error ? [] : alternateFamilies(list);
    if (candidates.length > 0) start(candidates);
    else nextTick(() => isCurrent() && socket.destroy(error || unusable(list[0], host, options.port)));
  };
  (options.lookup ?? require('node/dns').lookup)(host, question, onFound);
}

/** @param {Candidate | undefined} candidate @param {string} host @param {unknown} port */
function unusable(candidate, host, port) {
  if (typeof candidate?.address !== 'string' || !isIP(candidate.address)) {
    return netError('ERR_INVALID_IP_ADDRESS', candidate?.address);
  }
  const message = `Invalid address family: ${candidate.family} ${host}:${port}`;
  return Object.assign(nodeError(RangeError, 'ERR_INVALID_ADDRESS_FAMILY', message), { host, port });
}

/** The usable addresses, each once, so that a family that is unreachable costs one attempt. @param {Candidate[]} list */
function alternateFamilies(list) {
  const usable = list.filter(
    (entry) => typeof entry?.address === 'string' && isIP(entry.address) && (entry.family === 4 || entry.family === 6),
  );
  const counts = { 4: 0, 6: 0 };
  const rankOf = (/** @type {number} */ family) =>
    counts[/** @type {4 | 6} */ (family)]++ * 2 + Number(family !== usable[0].family);
  return [...new Map(usable.map(({ address, family }) => [address, family]))]
    .map(([address, family]) => ({ address, family, rank: rankOf(family) }))
    .toSorted((a, b) => a.rank - b.rank);
}

/** Starts one attempt, or gives the reason why not. @param {any} socket @param {Candidate} candidate @param {Plan} plan @param {(errno: number) => void} done */
function attempt(socket, { address, family }, { port, localAddress, localPort }, done) {
  const handle = socket._handle;
  if (family !== 0 && socket[SETTINGS].blockList?.check(address, `ipv${family}`)) {
    return netError('ERR_IP_BLOCKED', address);
  }
  let errno = handle.open(family);
  if (errno === 0 && (localAddress || localPort)) {
    const from = localAddress || (family === 4 ? '0.0.0.0' : '::');
    handle.setOption('reuseAddress', true);
    errno = native.bind(handle.id, from, localPort ? checkPort(localPort, 'options.localPort') : 0);
    if (errno < 0) return addressError(errno, 'bind', from, localPort);
  }
  applyTypeOfService(socket);
  // msw and nock give the handle a `connect` of their own, which takes the request object of Node's handles.
  if (errno === 0 && Object.hasOwn(handle, 'connect')) errno = handle.connect({ oncomplete: done }, address, port) ?? 0;
  else if (errno === 0) errno = handle.connect(address, port, done);
  if (errno >= 0) return undefined;
  if (family === 0) return addressError(errno, 'connect', address);
  const local = /** @type {any} */ ({});
  handle.getsockname(local);
  return addressError(errno, 'connect', address, port, ` - Local (${local.address}:${local.port})`);
}

/** @param {any} socket @param {Candidate[]} candidates @param {Plan} plan */
function tryEach(socket, candidates, plan) {
  const handle = socket._handle;
  const { port } = plan;
  /** @type {any[]} */
  const errors = [];
  // A bound socket has only one attempt.
  const count = handle.id < 0 ? candidates.length : 1;
  if (count > 1) socket.autoSelectFamilyAttemptedAddresses = [];

  /** @param {Error} error */
  function tryNext(error) {
    if (socket._handle !== handle) return;
    if (errors.push(error) < count) {
      handle.abandon();
      return tryOne(candidates[errors.length]);
    }
    socket.connecting = false;
    socket.destroy(count > 1 ? Object.assign(new AggregateError(errors), { code: errors[0].code }) : error);
  }

  /** @param {Candidate} candidate */
  function tryOne(candidate) {
    const { address, family } = candidate;
    /** @type {{ close(): unknown } | undefined} */
    let timer;
    if (family !== 0) socket.emit('connectionAttempt', address, port, family);
    if (socket._handle !== handle) return;
    if (count > 1) socket.autoSelectFamilyAttemptedAddresses.push(`${address}:${port}`);
    const refusal = attempt(socket, candidate, plan, (errno) => {
      timer?.close();
      if (errno === 0) return finish(socket);
      const error = addressError(errno, 'connect', address, family === 0 ? undefined : port);
      socket.emit('connectionAttemptFailed', address, port, family, error);
      tryNext(error);
    });
    // The caller of `connect` has yet to add its listeners, and to write.
    if (refusal) return nextTick(tryNext, refusal);
    if (errors.length === count - 1) return;
    const { setImmediate } = require('web/immediates');
    const giveUp = () => {
      if (!handle.connecting || candidates[errors.length] !== candidate) return;
      socket.emit('connectionAttemptTimeout', address, port, family);
      tryNext(addressError(ERRNO.ETIMEDOUT, 'connect', address, port));
    };
    // The poll phase comes first: if the agent was busy, the connection may have been made meanwhile.
    timer = require('web/timers')
      .setTimeout(() => setImmediate(giveUp), plan.attemptTimeout)
      .unref();
  }

  tryOne(candidates[0]);
}

/** @param {any} socket */
function finish(socket) {
  const { noDelay, keepAlive, delay, interval, count } = socket[SETTINGS];
  socket.connecting = false;
  socket._sockname = null;
  socket._unrefTimer();
  if (noDelay) socket._handle.setNoDelay(true);
  if (keepAlive) socket._handle.setKeepAlive(true, delay, interval, count);
  socket.emit('connect');
  socket.emit('ready');
  if (socket._readableState.reading) socket._read();
  else if (!socket.isPaused()) socket.read(0);
}

module.exports = { connect, defaults, toAttemptTimeout };
