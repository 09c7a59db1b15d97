// What a net.Socket keeps out of sight, and how it is tied to its handle.

const anyContext = require('base/any-context');
const { errnoError } = require('node/internal/net/errors');
const { Readable } = require('node/internal/stream/readable');

/** @type {any} */
const SETTINGS = Symbol('settings');
/** @type {any} */
const IDLE = Symbol('idle');
/** The counts of bytes, once the handle is gone. @type {any} */
const TOTALS = Symbol('totals');
/** The method that takes the handle of a BoundSocket. */
const TAKE_BOUND = Symbol('takeBound');
const NORMALIZED = Symbol('normalized');

/** Sockets share their settings until one changes them. @type {Record<string, any>} */
const DEFAULT_SETTINGS = {
  noDelay: false,
  keepAlive: false,
  delay: 0,
  interval: undefined,
  count: undefined,
  typeOfService: undefined,
  blockList: undefined,
  onread: undefined,
  isBound: false,
  resets: false,
};

/** @param {any} socket @param {object} changes */
function changeSettings(socket, changes) {
  socket[SETTINGS] = { ...socket[SETTINGS], ...changes };
}

/** @param {any} milliseconds */
const toSeconds = (milliseconds) => Math.max((milliseconds / 1000) | 0, 0);

/** @param {any} socket */
function applyTypeOfService(socket) {
  const { typeOfService } = socket[SETTINGS];
  if (typeOfService === undefined) return;
  // A socket for IPv6 may carry either version, and one for IPv4 refuses the second.
  socket._handle?.setOption?.('typeOfService4', typeOfService);
  socket._handle?.setOption?.('typeOfService6', typeOfService);
}

/** @param {any} handle @param {number} errno @param {string} syscall */
const errorOf = (handle, errno, syscall) => handle?.errorFor?.(errno, syscall) ?? errnoError(errno, syscall);

/** @param {any} socket */
function startReading(socket) {
  const errno = socket._handle.readStart();
  if (errno < 0) socket.destroy(errorOf(socket._handle, errno, 'read'));
}

const { push } = Readable.prototype;

/** @this {any} @param {Uint8Array} chunk */
function onread(chunk) {
  const socket = this.owner;
  const state = socket._readableState;
  if (socket._parent) socket._unrefTimer();
  const isAwaited = state.flowing && state.reading && state.length === 0 && state.decoder === null;
  if (isAwaited && socket.push === push && socket._events.data !== undefined && !state.awaitDrainWriters?.size) {
    // The stream's request for more stays open, which saves the tick in which it would ask again.
    state.dataEmitted = true;
    socket.emit('data', chunk);
  } else if (!socket.push(chunk) && !socket.destroyed) {
    this.readStop();
  }
}

/** @this {any} @param {number} errno */
function onend(errno) {
  const socket = this.owner;
  if (errno < 0) return void socket.destroy(errorOf(this, errno, 'read'));
  socket.push(null);
  socket.read(0);
}

/** For the option `onread`. @param {any} socket @param {{ buffer: any, callback: Function }} option */
function consumerFor(socket, { buffer, callback }) {
  const next = () => (typeof buffer === 'function' ? buffer() : buffer);
  const first = next();
  if (!anyContext.isUint8Array(first)) return null;
  return {
    buffer: first,
    /** @param {Uint8Array} bytes @param {number} count */
    onBytes(bytes, count) {
      const wantsMore = callback.call(socket, count, bytes) !== false;
      const following = next();
      if (anyContext.isUint8Array(following)) this.buffer = following;
      if (!wantsMore) socket._handle?.readStop();
    },
  };
}

/** @param {any} socket @param {any} handle */
function attachHandle(socket, handle) {
  socket._handle = handle;
  socket._sockname = null;
  handle.owner = socket;
  handle.onread = onread;
  handle.onend = onend;
  handle.idle = socket[IDLE];
  if (socket[SETTINGS].onread !== undefined) handle.consumer = consumerFor(socket, socket[SETTINGS].onread);
}

/** A string that is no port names a Unix socket. @param {unknown} value */
const isPath = (value) => typeof value === 'string' && !(Number(value) >= 0);

/** The arguments of `connect` and `listen`, as options and a callback. @param {any[]} args @returns {[any, Function | null]} */
function normalizeArgs(args) {
  const [first, second] = args;
  if (first?.[NORMALIZED]) return first;
  let options = first;
  if (args.length === 0) options = {};
  else if (isPath(first)) options = { path: first };
  else if (typeof first !== 'object' || first === null) {
    options = typeof second === 'string' ? { port: first, host: second } : { port: first };
  }
  const last = args.at(-1);
  /** @type {[any, Function | null]} */
  const normalized = [options, typeof last === 'function' ? last : null];
  return Object.assign(normalized, { [NORMALIZED]: true });
}

module.exports = {
  SETTINGS,
  IDLE,
  TOTALS,
  TAKE_BOUND,
  DEFAULT_SETTINGS,
  changeSettings,
  toSeconds,
  applyTypeOfService,
  errorOf,
  startReading,
  attachHandle,
  isPath,
  normalizeArgs,
};
