import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { inHeddle, listen, makeCertificate } from './fixtures/support.mjs';

const { cert, key, caPath } = makeCertificate();
const direct = (request, response) => response.end(`origin ${request.headers['proxy-authorization']}`);
const plain = `http://localhost:${await listen(createServer(direct))}/path`;
const securePort = await listen(createSecureServer({ cert, key }, direct));
const secure = `https://localhost:${securePort}/`;

const tunnels = [];
function asProxy(server) {
  server.on('request', (request, response) =>
    response.end(`proxy ${request.url} ${request.headers['proxy-authorization']}`),
  );
  return listen(
    server.on('connect', (request, socket) => {
      if (!request.headers['proxy-authorization']) return socket.end('HTTP/1.1 407 Who\r\ncontent-length: 0\r\n\r\n');
      tunnels.push(request.url);
      socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
      return socket
        .pipe(
          connect(securePort, '127.0.0.1')
            .unref()
            .on('error', () => {}),
        )
        .pipe(socket);
    }),
  );
}
const proxyPort = await asProxy(createServer());
const proxy = `http://me:p%40ss@127.0.0.1:${proxyPort}`;
const secureProxy = `https://me:pass@localhost:${await asProxy(createSecureServer({ cert, key }))}`;

async function print(url) {
  console.log(
    await fetch(url).then(
      (response) => response.text(),
      ({ cause }) => cause.code,
    ),
  );
}
const outcome = async (url, env) => (await inHeddle(print, url, { NODE_EXTRA_CA_CERTS: caPath, ...env })).trim();

assert.equal(await outcome(plain, { http_proxy: proxy }), `proxy ${plain} Basic ${btoa('me:p@ss')}`);
assert.match(await outcome(plain, { ALL_PROXY: proxy }), /^proxy/);
assert.equal(await outcome(plain, { HTTPS_PROXY: proxy }), 'origin undefined');
assert.equal(await outcome(plain, { HTTP_PROXY: proxy, NO_PROXY: 'example.test, localhost' }), 'origin undefined');
assert.equal(await outcome(secure, { HTTPS_PROXY: proxy }), 'origin undefined');
assert.equal(await outcome(secure, { https_proxy: secureProxy }), 'origin undefined');
assert.deepEqual(tunnels, Array(2).fill(`localhost:${securePort}`));
assert.equal(await outcome(secure, { https_proxy: `127.0.0.1:${proxyPort}` }), 'ERR_PROXY_TUNNEL');
assert.equal(await outcome(plain, { all_proxy: `socks5://127.0.0.1:${proxyPort}` }), 'ERR_PROXY_INVALID');

const { port } = new URL(plain);
for (const list of [`localhost:${port}`, 'other.test localhost', '*', `[::1]:1, localhost`]) {
  assert.equal(await outcome(plain, { http_proxy: proxy, no_proxy: list }), 'origin undefined', list);
}
assert.match(await outcome(plain, { http_proxy: proxy, no_proxy: 'localhost:1 host ::1' }), /^proxy/);
for (const list of [`127.0.0.1:${port}`, '127.0.0.0/8', '*']) {
  const env = { http_proxy: `socks://127.0.0.1:${proxyPort}`, no_proxy: list };
  assert.equal(await outcome(plain.replace('localhost', '127.0.0.1'), env), 'origin undefined', list);
}
