// Malformed, split, slow and pipelined input to an http.Server.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** What a server makes of input that arrives in these pieces. */
async function parse(pieces) {
  const seen = [];
  let failure;
  const server = http.createServer((request, response) => {
    const entry = { url: request.url, headers: request.rawHeaders, body: '' };
    seen.push(entry);
    request.on('data', (chunk) => (entry.body += chunk));
    request.on('end', () => response.end(void (entry.trailers = request.rawTrailers)));
  });
  server.on('clientError', (error) => (failure = error.code));
  const socket = new Duplex({ read() {}, write: (chunk, encoding, done) => done() });
  server.emit('connection', socket);
  for (const piece of pieces) socket.push(piece, 'latin1');
  await sleep(1);
  return { seen, failure };
}

const POST = 'POST /a HTTP/1.1\r\nHost: h\r\n';
const CHUNKED = `${POST}Transfer-Encoding: chunked\r\n\r\n`;
const SOUND = `${CHUNKED}3;x=y\r\nabc\r\n0\r\nT: 1\r\n\r\n${POST}X: ${'é'.repeat(900)}\r\nContent-Length: 2\r\n\r\nde`;
const FAULTS = new Map([
  [SOUND, undefined],
  [`${POST}Content-Length: 1\r\nContent-Length: 1\r\n\r\n`, 'HPE_UNEXPECTED_CONTENT_LENGTH'],
  [`${POST}Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n`, 'HPE_INVALID_TRANSFER_ENCODING'],
  [`${POST}Content-Length: +1\r\n\r\n`, 'HPE_INVALID_CONTENT_LENGTH'],
  [`${POST}A: b\nC: d\r\n\r\n`, 'HPE_CR_EXPECTED'],
  [`${POST}A : b\r\n\r\n`, 'HPE_INVALID_HEADER_TOKEN'],
  [`${POST}A: ${'b'.repeat(17_000)}\r\n\r\n`, 'HPE_HEADER_OVERFLOW'],
  [`${CHUNKED}\r\n`, 'HPE_INVALID_CHUNK_SIZE'],
  [`${CHUNKED}1\r\nab\r\n`, 'HPE_STRICT'],
  ['GET @other.test/ HTTP/1.1\r\nHost: h\r\n\r\n', 'HPE_INVALID_URL'],
  ['GET other.test/ HTTP/1.1\r\nHost: h\r\n\r\n', 'HPE_INVALID_URL'],
  ['GET http://h/ HTTP/1.1\r\nHost: h\r\n\r\nOPTIONS * HTTP/1.1\r\nHost: h\r\n\r\n', undefined],
  ['FETCH / HTTP/1.1\r\n\r\n', 'HPE_INVALID_METHOD'],
]);
const bodies = (await parse([SOUND])).seen.map(({ body, trailers }) => `${body} ${trailers}`);
assert.deepEqual(bodies, ['abc T,1', 'de ']);

let seed = 1;
const random = (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;
for (const [input, code] of FAULTS) {
  const whole = await parse([input]);
  assert.equal(whole.failure, code);
  for (const longest of [1, 3, 10, 100, 1000]) {
    const pieces = [];
    for (let at = 0; at < input.length;) pieces.push(input.slice(at, (at += 1 + random(longest))));
    assert.deepEqual(await parse(pieces), whole);
  }
}

let served = 0;
const server = http.createServer({ headersTimeout: 500, connectionsCheckingInterval: 20 }, (request, response) => {
  served++;
  assert.throws(() => response.setHeader('a', 'b\r\nc: d'), { code: 'ERR_INVALID_CHAR' });
  response.end(request.url === '/large' ? Buffer.alloc(1 << 20) : request.url);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const connect = () => net.connect(server.address().port, '127.0.0.1');

const slow = connect();
slow.write('GET / HTTP/1.1\r\n');
assert.match(await text(slow), /^HTTP\/1.1 408 /);

const pipelined = connect().end(['/1', '/2', '/3'].map((path) => `GET ${path} HTTP/1.1\r\nHost: h\r\n\r\n`).join(''));
assert.deepEqual((await text(pipelined)).match(/(?<=\r\n\r\n)\/\d/g), ['/1', '/2', '/3']);

// A client that takes no response is soon not read.
const deaf = connect().on('error', () => {});
for (let count = 0; count < 200; count++) {
  deaf.write('GET /large HTTP/1.1\r\nHost: h\r\n\r\n');
  await sleep(2);
}
assert.ok(served < 100, `${served} requests were served`);
deaf.destroy();
server.close();
