// The client keeps to a server's stream limit, and loses no request to GOAWAY or a refused stream.
import assert from 'node:assert/strict';
import { constants, createSecureServer } from 'node:http2';
import { inHeddle, listen, makeCertificate } from './fixtures/support.mjs';

const { cert, key, caPath } = makeCertificate();
const env = { NODE_EXTRA_CA_CERTS: caPath };

async function serveStreams(settings, onStream) {
  const server = createSecureServer({ cert, key, settings });
  server.on('session', (session) => session.on('error', () => {}));
  server.on('stream', (stream, headers) =>
    onStream(
      stream.on('error', () => {}),
      headers,
      server,
    ),
  );
  server.on('connection', (socket) => (server.latestSocket = socket));
  return `https://localhost:${await listen(server)}`;
}

/** Every other body is a stream. */
async function postAll([origin, count]) {
  const texts = Array.from({ length: count }, (_, index) => `request ${index}`);
  const post = async (text, index) => {
    const body = index % 2 ? text : new Blob([text]).stream().pipeThrough(new TransformStream());
    return (await fetch(origin, { method: 'POST', duplex: 'half', body })).text();
  };
  assert.deepEqual(await Promise.all(texts.map(post)), texts);
}

/** Each request must be handled exactly once. Returns the number of connections. */
async function expectAllServed(settings, count, admit = () => true) {
  const [handled, sessions] = [[], new Set()];
  const origin = await serveStreams(settings, (stream) => {
    sessions.add(stream.session);
    if (!admit(stream)) return;
    let text = '';
    stream.on('data', (chunk) => (text += chunk));
    stream.on('end', () => {
      handled.push(text);
      stream.respond();
      stream.end(text);
    });
  });
  await inHeddle(postAll, [origin, count], env);
  assert.deepEqual([handled.length, new Set(handled).size], [count, count]);
  return sessions.size;
}

assert.equal(await expectAllServed({ maxConcurrentStreams: 2 }, 60), 1);

const connections = await expectAllServed({ maxConcurrentStreams: 1 }, 80, (stream) => {
  if (stream.id === 3) stream.session.goaway(constants.NGHTTP2_NO_ERROR, 3);
  return true;
});
assert.ok(connections >= 40);

let refusals = 0;
await expectAllServed({}, 6, (stream) => refusals++ >= 4 || stream.close(constants.NGHTTP2_REFUSED_STREAM));

const origin = await serveStreams({}, (stream, headers, server) => {
  const path = headers[':path'];
  if (path === '/refused') return stream.close(constants.NGHTTP2_REFUSED_STREAM);
  stream.respond();
  return stream.write('part', () =>
    setTimeout(() => (path === '/cut' ? server.latestSocket.destroy() : stream.destroy(new Error())), 50),
  );
});
await inHeddle(
  async (origin) => {
    const codeOf = (path) =>
      fetch(origin + path)
        .then((response) => response.text())
        .catch(({ cause }) => cause.code);
    assert.equal(await codeOf('/reset'), 'ERR_HTTP2_STREAM_ERROR');
    assert.equal(await codeOf('/cut'), 'ECONNRESET');
    assert.equal(await codeOf('/refused'), 'ERR_HTTP2_STREAM_ERROR');
  },
  origin,
  env,
);
