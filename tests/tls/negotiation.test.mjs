// Names, protocols and shared keys that a script chooses during the handshake, and workers that end in the middle.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import tls from 'node:tls';
import { MessageChannel, Worker } from 'node:worker_threads';
import { issue, listen, outcome } from './fixtures/support.mjs';

const { cert: ca } = issue('ca');
const [own, shop] = [issue('localhost', 'ca'), issue('shop', 'ca')];

const server = tls.createServer(
  {
    ...own,
    SNICallback: (name, done) => setTimeout(done, 5, null, name === 'shop' ? tls.createSecureContext(shop) : null),
    ALPNCallback: ({ protocols }) => protocols.find((protocol) => protocol !== 'old'),
  },
  (socket) => socket.end(`${socket.servername} ${socket.alpnProtocol} ${socket.getCertificate().subject.CN}`),
);
const address = { ...(await listen(server)), ca };
assert.equal(await outcome(tls.connect(address)), 'localhost false localhost');
assert.equal(
  await outcome(tls.connect({ ...address, servername: 'shop', ALPNProtocols: ['old', 'h2'] })),
  'shop h2 shop',
);
assert.match(await outcome(tls.connect({ ...address, ALPNProtocols: ['old'] })), /NO_APPLICATION_PROTOCOL/);

const { port1 } = new MessageChannel();
assert.throws(() => port1.postMessage(server, [server]), /uses TLS/);
port1.close();

const psk = Buffer.alloc(32, 7);
for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
  const settings = { ciphers: 'PSK+HIGH', maxVersion, checkServerIdentity() {} };
  const pskCallback = (_, identity) => (identity === 'ann' ? psk : undefined);
  const where = await listen(tls.createServer({ ...settings, pskCallback }, (socket) => socket.end('known')));
  const visit = (answer) => outcome(tls.connect({ ...where, ...settings, pskCallback: () => answer }));
  assert.equal(await visit({ identity: 'ann', psk }), 'known');
  assert.match(await visit({ identity: 'eve', psk }), /^ERR_SSL/);
  assert.match(await visit({ identity: 'ann', psk: Buffer.alloc(32) }), /^ERR_SSL/);
}

async function terminateInside(callback) {
  const worker = new Worker(
    `const { parentPort, workerData } = require('node:worker_threads');
     const stall = () => { parentPort.postMessage(0); for (;;); };
     const server = require('node:tls').createServer({ ...workerData, ciphers: 'PSK+HIGH:HIGH', ${callback}: stall });
     server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));`,
    { eval: true, workerData: own },
  );
  const [port] = await once(worker, 'message');
  const pskCallback = () => ({ identity: 'ann', psk });
  const ending = outcome(tls.connect({ ...address, port, ALPNProtocols: ['h2'], pskCallback }));
  await once(worker, 'message');
  await worker.terminate();
  assert.equal(await ending, 'ECONNRESET');
}
const descriptors = () => readdirSync('/proc/self/fd').length;
await terminateInside('SNICallback');
const before = descriptors();
for (let round = 0; round < 4; round++)
  for (const name of ['SNICallback', 'ALPNCallback', 'pskCallback']) await terminateInside(name);
assert.ok(descriptors() < before + 6);
