// `heddle/serve`: what a handler can ask about the connection behind a request.

const { requestState } = require('web/fetch/internal');
const { toDictionary } = require('base/idl');

/** @typedef {import('web/fetch/request').Request} Request */

/** @param {Request} request */
function exchangeOf(request) {
  const id = requestState(request)?.source;
  if (typeof id !== 'number') throw new TypeError('Expected a Request that `heddle serve` received');
  return id;
}

/**
 * Accepts a WebSocket. The socket opens once the handler has returned the response.
 * @param {Request} request @param {{ protocol?: string }} [options] one of the protocols that the client offered
 */
function upgradeWebSocket(request, options) {
  const { protocol = '' } = toDictionary(options, 'options');
  return require('heddle/serve/exchange').loadUpgrades().offerUpgrade(request, exchangeOf(request), `${protocol}`);
}

/** The client's end of the connection, until the request is answered or the client goes. @param {Request} request */
function remoteAddress(request) {
  const found = binding('serve').remoteAddress(exchangeOf(request));
  return found && { address: found[0], port: found[1] };
}

module.exports = { upgradeWebSocket, remoteAddress };
