// The dispatcher that takes `fetch` through node:net, for a package that has replaced its `connect` and expects to see all.

const { Buffer } = require('node/buffer');
const http = /** @type {any} */ (require('node/http'));
const { env } = require('node/process');

/** Not the global agents, whose settings are not meant for `fetch`. @type {Record<string, unknown>} */
const agents = {};

/** @param {string} origin */
function agentFor(origin) {
  const isSecure = origin.startsWith('https:');
  const { Agent } = /** @type {any} */ (isSecure ? require('node/https') : http);
  return (agents[`${isSecure}`] ??= new Agent({ keepAlive: true, timeout: 5000, proxyEnv: env }));
}

/** @param {{ origin: string, path: string, method: string, headers: object, body: any }} options @param {any} handler */
function dispatch({ origin, path, method, headers, body }, handler) {
  const agent = agentFor(origin);
  // Not `http.request`, where a tracing package would count the fetch a second time.
  const request = new http.ClientRequest(origin + path, { method, headers, agent, _defaultAgent: agent });
  request.on('error', handler.onError).on('response', (/** @type {any} */ response) => {
    response.on('error', handler.onError).on('end', handler.onComplete);
    response.on('data', (/** @type {Uint8Array} */ chunk) => handler.onData(chunk) || response.pause());
    handler.onHeaders(response.statusCode, response.rawHeaders, () => response.resume(), response.statusMessage);
  });
  handler.onConnect(() => request.destroy());
  // A DELETE gets no framing by itself.
  if (body?.[Symbol.asyncIterator] === undefined) {
    if (body !== null) request.setHeader('content-length', Buffer.byteLength(body));
    return void request.end(body);
  }
  if (!request.hasHeader('content-length')) request.setHeader('transfer-encoding', 'chunked');
  request.strictContentLength = true;
  /** @type {any} */ (require('node/stream')).pipeline(
    body,
    request,
    (/** @type {unknown} */ error) => error && handler.onError(error),
  );
}

// In a load test, node:http measures its requests itself.
module.exports = { dispatch, isMeasured: true };
