// The server's side of the WebSocket handshake.

const { createResponse, headerValue, requestState, responseState } = require('web/fetch/internal');
const { allowUpgradeResponses } = require('web/fetch/response');
const { INTERNAL } = require('base/idl');
const { WebSocket, channelOf, closeSocket } = require('web/websocket');

const CONNECTING = 0;
const GOING_AWAY = 1001;

/** Sockets whose response has not been returned yet, by exchange. @type {Map<number, WebSocket>} */
const offered = new Map();
/** @type {Set<WebSocket>} */
const openSockets = new Set();
let isDraining = false;

/** @param {WebSocket} socket */
const sendAway = (socket) => closeSocket(socket, GOING_AWAY, 'The server is going away');

/** @param {import('web/fetch/request').Request} request @param {number} id @param {string} protocol */
function offerUpgrade(request, id, protocol) {
  const state = /** @type {import('web/fetch/request').RequestState} */ (requestState(request));
  if (headerValue(state, 'upgrade')?.toLowerCase() !== 'websocket') {
    throw new TypeError('The request does not ask for a WebSocket: check its Upgrade header first');
  }
  if (offered.has(id)) throw new TypeError('The request has already been upgraded');
  if (
    protocol !== '' &&
    !headerValue(state, 'sec-websocket-protocol')
      ?.split(/\s*,\s*/)
      .includes(protocol)
  ) {
    throw new TypeError(`The client did not offer the protocol ${JSON.stringify(protocol)}`);
  }
  const socket = new WebSocket(INTERNAL, { url: state.url, protocol });
  offered.set(id, socket);
  socket.addEventListener('open', () => {
    openSockets.add(socket);
    if (isDraining) sendAway(socket);
  });
  socket.addEventListener('close', () => openSockets.delete(socket));
  allowUpgradeResponses();
  const response = createResponse(101, '', protocol === '' ? [] : ['sec-websocket-protocol', protocol], null, '');
  Object.assign(responseState(response) ?? {}, { type: 'default', immutable: false });
  return { socket, response };
}

/** Returns whether the client's handshake was valid. @param {number} id @param {string} headers */
function completeUpgrade(id, headers) {
  const socket = offered.get(id);
  if (socket === undefined) throw new TypeError('A 101 response must come from upgradeWebSocket(request)');
  if (socket.readyState !== CONNECTING || !binding('serve').upgrade(id, channelOf(socket), headers)) return false;
  return offered.delete(id);
}

/** Closes the socket of a request that has been answered in some other way. @param {number} id */
function withdrawOffer(id) {
  offered.get(id)?.close();
  offered.delete(id);
}

function closeAll() {
  isDraining = true;
  openSockets.forEach(sendAway);
}

module.exports = { offerUpgrade, completeUpgrade, withdrawOffer, closeAll };
