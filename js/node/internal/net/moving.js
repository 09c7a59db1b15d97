// Moving a socket or a server to another agent, with the bytes that it has buffered in either direction.

const { nextTick } = require('core/loop');
const { MessageChannel, endpointOf } = require('web/message-port');
const { Buffer } = require('node/buffer');
const { DECODER_STATE } = require('node/internal/encodings');
const { errnoError, netError } = require('node/internal/net/errors');
const { ListenHandle } = require('node/internal/net/listen-handle');
const { Socket } = require('node/internal/net/socket');
const { SETTINGS, changeSettings } = require('node/internal/net/socket-state');
const { StreamHandle } = require('node/internal/net/stream-handle');
const { startListening } = require('node/internal/net/server');

/** @typedef {InstanceType<typeof import('web/message-port').MessagePort>} Port */

const native = binding('sockets');

const SERVING_EVENTS = ['connection', 'request', 'upgrade', 'connect', 'session', 'stream'];
const SERVER_OPTIONS = [
  'allowHalfOpen',
  'pauseOnConnect',
  'noDelay',
  'keepAlive',
  'keepAliveInitialDelay',
  'highWaterMark',
  'maxConnections',
  '_pipeName',
  // Those of an http.Server.
  'timeout',
  'requestTimeout',
  'headersTimeout',
  'keepAliveTimeout',
  'keepAliveTimeoutBuffer',
  'connectionsCheckingInterval',
  'maxHeaderSize',
  'maxHeadersCount',
  'maxRequestsPerSocket',
  'requireHostHeader',
  'insecureHTTPParser',
  'httpValidation',
  'joinDuplicateHeaders',
  'rejectNonStandardBodyWrites',
];

/** @param {any} socket */
function obstacleToSocket(socket) {
  const handle = socket._handle;
  if (socket.encrypted || handle?.isSecure) return 'The socket uses TLS';
  if (!(handle instanceof StreamHandle) || handle.id < 0 || socket.connecting) return 'The socket is not connected';
  const isParsed = handle.consumer !== null && socket[SETTINGS].onread === undefined;
  const isFlowing = socket.readableFlowing && socket.readableDidRead && socket.listenerCount('data') > 0;
  return isParsed || isFlowing ? 'The socket is being read' : undefined;
}

/** @param {any} server */
function obstacleToServer(server) {
  // Without its certificates it would answer in the clear.
  if (typeof server.setSecureContext === 'function') return 'The server uses TLS';
  if (!server._handle) return 'The server is not listening';
  return server._handle instanceof ListenHandle ? undefined : 'The server has no socket of its own';
}

/** @param {any} object */
function check(object) {
  const obstacle = object instanceof Socket ? obstacleToSocket(object) : obstacleToServer(object);
  if (obstacle) throw netError('ERR_WORKER_HANDLE_NOT_TRANSFERABLE', obstacle);
  return true;
}

/** @param {any} chunk @param {any} encoding @returns {Uint8Array} */
const toBytes = (chunk, encoding) => (typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk);

/** @param {any} socket */
function unreadBytes({ _readableState: { buffer, decoder, encoding } }) {
  const partOfCharacter = decoder ? [decoder[DECODER_STATE].unfinished] : [];
  return Buffer.concat([...buffer.map((/** @type {any} */ chunk) => toBytes(chunk, encoding)), ...partOfCharacter]);
}

/** @param {any} object @param {object} state @param {Uint8Array[]} buffers */
function load(object, state, buffers) {
  const { port1, port2 } = new MessageChannel();
  const errno = native.sendWithPort(object._handle.id, endpointOf(port2).id, JSON.stringify(state), buffers);
  port1.close();
  if (errno < 0) throw errnoError(errno, 'dup');
  return port2;
}

/** @param {any} socket */
function sendSocket(socket) {
  const { noDelay, keepAlive, delay, interval, count } = socket[SETTINGS];
  const state = {
    options: {
      allowHalfOpen: socket.allowHalfOpen,
      readableHighWaterMark: socket.readableHighWaterMark,
      writableHighWaterMark: socket.writableHighWaterMark,
      encoding: socket.readableEncoding,
    },
    settings: { noDelay, keepAlive, delay, interval, count },
    isEnding: socket.writableEnded,
  };
  /** @type {any[]} */
  const waiting = socket._writableState.getBuffer();
  const unsent = [...socket._handle.unsent, ...waiting.map(({ chunk, encoding }) => toBytes(chunk, encoding))];
  const port = load(socket, state, [unreadBytes(socket), ...unsent]);
  // The writes are the receiver's now, so they have not failed.
  socket._handle.settleWrites(0);
  for (const write of waiting) write.callback = write.callback.bind(undefined, null);
  socket.destroy();
  return port;
}

/** @param {any} server */
function sendServer(server) {
  const options = Object.fromEntries(SERVER_OPTIONS.map((key) => [key, server[key]]));
  const port = load(server, { options, rules: server.blockList?.rules }, []);
  const handle = server._handle;
  server._handle = null;
  handle.close();
  nextTick(() => server._emitCloseIfDrained());
  return port;
}

/** @param {any} object */
const send = (object) => (object instanceof Socket ? sendSocket(object) : sendServer(object));

/**
 * A server in `workerData` arrives before the script that serves it has loaded. Until then, clients wait in the backlog.
 * @param {any} server @param {{ start(): number, stop(): number }} handle
 */
function listenWhenServed(server, handle) {
  startListening(server, handle);
  handle.stop();
  server.on('newListener', function begin(/** @type {string} */ event) {
    if (!SERVING_EVENTS.includes(event)) return;
    server.off('newListener', begin);
    handle.start();
  });
}

/** @param {any} Class @param {Port} port */
function receive(Class, port) {
  const [id, text, [unread, ...unsent]] = native.receiveFromPort(endpointOf(port).id);
  // A port cannot be closed while the message that brings it is being decoded.
  nextTick(() => port.close());
  const { options, settings, isEnding, rules } = JSON.parse(text);
  if (Class !== Socket) {
    const server = Object.assign(new Class(), options);
    if (rules) (server.blockList = new (require('node/internal/net/block-list').BlockList)()).fromJSON(rules);
    listenWhenServed(server, new ListenHandle(id));
    return server;
  }
  const socket = new Socket({ ...options, handle: new StreamHandle(id), manualStart: true });
  changeSettings(socket, settings);
  if (unread.length > 0) socket.push(unread);
  for (const bytes of unsent) socket.write(bytes);
  if (isEnding) socket.end();
  socket.read(0);
  return socket;
}

module.exports = { check, send, receive };
