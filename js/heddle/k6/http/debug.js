// The option `httpDebug`, which logs each hop.

const { console } = require('heddle/k6/console');
const { canonical, fromWire } = require('heddle/k6/http/headers');
const { protoOf } = require('heddle/load/requests');
const { decodeUtf8 } = require('web/encoding');

/** @typedef {import('heddle/k6/http/exchange').Exchange} Exchange */

/** @param {Exchange} exchange @param {string} start @param {string} block @param {string | Uint8Array | null} body */
function show({ request }, start, block, body) {
  const lines = fromWire(block).replace(/^([^:\n]+):/gm, (_, name) => `${canonical(name)}: `);
  const isShown = body !== null && request.user.settings.httpDebug === 'full';
  console.info(`${start}${lines}\n${isShown ? (typeof body === 'string' ? body : decodeUtf8(body)) : ''}`);
}

/** @param {Exchange} exchange @param {string} method @param {string} block @param {string | Uint8Array} body */
function showRequest(exchange, method, block, body) {
  const { host, path } = exchange.target;
  const length = typeof body === 'string' ? binding('text').utf8Length(body) : body.length;
  const lines =
    (block.startsWith('host:') ? '' : `host:${host}\n`) + block.replace(/(?<=^content-length:)0$/m, `${length}`);
  show(exchange, `Request:\n${method} ${fromWire(path)} HTTP/1.1\n`, lines, body);
}

/** @param {Exchange} exchange */
function showResponse(exchange) {
  const { timings, status, reason, block, body } = exchange;
  show(exchange, `Response:\n${protoOf(timings?.[8])} ${status} ${reason}`, block, body);
}

module.exports = { showRequest, showResponse };
