// Sends a `fetch` through node:http, for the packages that mock the network at its sockets and would not see it.

/** @typedef {import('web/fetch/body').BodyFeed & { onEnd?: () => void }} Feed */

/** @param {import('web/fetch/body').BodyFeed} feed */
async function* chunksOf(feed) {
  for (let chunk; (chunk = await feed.read()) !== null;) yield chunk;
}

/** @param {any} response @returns {Feed} */
function feedOf(response) {
  const chunks = response[Symbol.asyncIterator]();
  /** @type {Feed} */
  const feed = {
    async read() {
      const { done, value } = await chunks.next();
      if (done) feed.onEnd?.();
      return done ? null : new Uint8Array(value);
    },
    cancel: (reason) => response.destroy(reason),
  };
  return feed;
}

/**
 * Returns the request, which can be destroyed.
 * @param {string | Uint8Array | import('web/fetch/body').BodyFeed | null} body
 * @param {string} method @param {string} url @param {string} block the headers
 * @param {(error: Error | undefined, status: number, reason: string, block: string, body: Feed | '') => void} done
 */
function fetchThroughHttp(body, method, url, block, done) {
  const client = /** @type {any} */ (url.startsWith('https:') ? require('node/https') : require('node/http'));
  const request = client.request(url, { method, agent: false });
  for (const [, name, value] of block.matchAll(/^([^:\n]+):([^\n]*)/gm)) request.appendHeader(name, value);
  request.on('error', (/** @type {Error} */ error) => done(error, -1, '', '', ''));
  request.on('response', (/** @type {any} */ response) => {
    let lines = '\n';
    for (const [name, values] of Object.entries(response.headersDistinct)) {
      for (const value of /** @type {string[]} */ (values)) lines += `${name}:${value}\n`;
    }
    done(undefined, response.statusCode, response.statusMessage, lines, feedOf(response));
  });
  if (body === null || typeof body === 'string' || ArrayBuffer.isView(body)) request.end(body);
  else /** @type {any} */ (require('node/stream')).pipeline(chunksOf(body), request, () => {});
  return request;
}

module.exports = { fetchThroughHttp };
