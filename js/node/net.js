const { checkType } = require('base/errors');
const { BlockList } = require('node/internal/net/block-list');
const { BoundSocket } = require('node/internal/net/bound-socket');
const { defaults, toAttemptTimeout } = require('node/internal/net/connect');
const { isIP } = require('node/internal/net/errors');
const { Server } = require('node/internal/net/server');
const { Socket, normalizeArgs } = require('node/internal/net/socket');
const { SocketAddress } = require('node/internal/net/socket-address');

/** @param {any[]} args */
function connect(...args) {
  const normalized = normalizeArgs(args);
  const [options] = normalized;
  const socket = new Socket(options);
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(normalized);
}

module.exports = {
  BlockList,
  BoundSocket,
  Server,
  Socket,
  SocketAddress,
  Stream: Socket,
  connect,
  createConnection: connect,
  /** @param {unknown} [options] @param {Function} [listener] */
  createServer: (options, listener) => new Server(options, listener),
  isIP,
  isIPv4: (/** @type {unknown} */ input) => isIP(input) === 4,
  isIPv6: (/** @type {unknown} */ input) => isIP(input) === 6,
  getDefaultAutoSelectFamily: () => defaults.autoSelectFamily,
  /** @param {boolean} value */
  setDefaultAutoSelectFamily(value) {
    checkType(value, 'boolean', 'value');
    defaults.autoSelectFamily = value;
  },
  getDefaultAutoSelectFamilyAttemptTimeout: () => defaults.attemptTimeout,
  /** @param {number} value */
  setDefaultAutoSelectFamilyAttemptTimeout(value) {
    defaults.attemptTimeout = toAttemptTimeout(value, 'value');
  },
  _normalizeArgs: normalizeArgs,
};
