// Bytes arrive whole over every kind of transport, and a slow reader holds the writer back.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { duplexPair } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { issue, listen, outcome } from './fixtures/support.mjs';

const { cert: ca } = issue('ca');
const own = issue('localhost', 'ca');
const client = (options) => tls.connect({ ca, servername: 'localhost', allowHalfOpen: true, ...options });
const echo = (socket) => socket.pipe(socket);
const accept = (below) => new tls.TLSSocket(below, { isServer: true, ...own });

let seed = 1;
const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const sample = Buffer.from(Uint8Array.from({ length: 1 << 20 }, () => random(256)));

/** Pieces of every size around a record's, some corked together, written before the handshake and after it. */
async function checkEcho(socket) {
  const echoed = buffer(socket);
  for (let start = 0; start < sample.length;) {
    socket.cork();
    for (let pieces = random(6); pieces >= 0; pieces--) {
      const length = [0, 1, 700, 16383, 16384, 16385, 100_000][random(7)];
      socket.write(sample.subarray(start, (start += length)));
    }
    socket.uncork();
    if (random(3) === 0) await sleep(1);
  }
  socket.end();
  assert.ok((await echoed).equals(sample));
}

const direct = await listen(tls.createServer({ ...own, allowHalfOpen: true }, echo));
await checkEcho(client(direct));
await checkEcho(client({ ...direct, maxVersion: 'TLSv1.2' }));
await checkEcho(client({ socket: net.connect({ ...direct, allowHalfOpen: true }) }));

const [near, far] = duplexPair();
echo(accept(far));
await checkEcho(client({ socket: near }));

const nested = await listen(tls.createServer({ ...own, allowHalfOpen: true }, (outer) => echo(accept(outer))));
await checkEcho(client({ socket: client(nested) }));

// STARTTLS, with the reply still corked when the server upgrades.
const upgrading = net.createServer({ allowHalfOpen: true }, (plain) =>
  plain.once('data', () => {
    plain.cork();
    plain.write('S');
    echo(accept(plain));
    plain.uncork();
  }),
);
const plain = net.connect({ ...(await listen(upgrading)), allowHalfOpen: true });
plain.write('please');
assert.equal(`${await once(plain, 'data')}`, 'S');
const closed = once(plain, 'close');
await checkEcho(client({ socket: plain }));
await closed;

{
  const server = tls.createServer(own);
  const [writer, [reader]] = [client(await listen(server)), await once(server, 'secureConnection')];
  for (let count = 0; count < 32; count++) writer.write(sample);
  writer.end().resume();
  await sleep(200);
  assert.ok(reader.readableLength < 1 << 20 && writer.writableLength > 0);
  assert.equal((await buffer(reader)).length, 32 << 20);
}

// Text in place of a handshake, silence, and a record that has been changed.
{
  const server = tls.createServer({ ...own, handshakeTimeout: 50 });
  const address = await listen(server);
  const failure = async () => (await once(server, 'tlsClientError'))[0].code;
  const silent = outcome(net.connect(address));
  assert.equal(await failure(), 'ERR_TLS_HANDSHAKE_TIMEOUT');
  await silent;
  const patient = tls.createServer(own, (socket) =>
    socket.on('error', (error) => patient.emit('tlsClientError', error)).resume(),
  );
  const next = async () => (await once(patient, 'tlsClientError'))[0].code;
  const where = await listen(patient);
  outcome(net.connect(where).end('GET / HTTP/1.1\r\n\r\n'));
  assert.equal(await next(), 'ERR_SSL_HTTP_REQUEST');
  const below = net.connect(where);
  outcome(client({ socket: below }));
  await once(patient, 'secureConnection');
  below.write(Buffer.concat([Buffer.of(23, 3, 3, 0, 32), Buffer.alloc(32)]));
  assert.match(await next(), /BAD_RECORD_MAC/);
}
