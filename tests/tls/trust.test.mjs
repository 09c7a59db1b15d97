// Whom each side accepts, and that nothing is sent to a peer that is refused.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import tls from 'node:tls';
import { folder, issue, listen, openssl, outcome } from './fixtures/support.mjs';

const [{ cert: ca }, { cert: otherCa }] = [issue('ca'), issue('other-ca')];
const [own, ann, eve] = [issue('localhost', 'ca'), issue('ann', 'ca'), issue('eve', 'other-ca')];

for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
  let received = '';
  const server = tls.createServer({ ...own, maxVersion }, (socket) => {
    socket.on('error', () => {}).once('data', (chunk) => socket.end((received += chunk)));
  });
  const address = await listen(server);
  const ask = (options) => outcome(tls.connect({ ...address, ...options }).end('secret'));
  assert.equal(await ask({}), 'UNABLE_TO_VERIFY_LEAF_SIGNATURE');
  assert.equal(await ask({ ca: otherCa }), 'UNABLE_TO_VERIFY_LEAF_SIGNATURE');
  assert.equal(await ask({ ca, servername: 'elsewhere' }), 'ERR_TLS_CERT_ALTNAME_INVALID');
  assert.equal(await ask({ ca, servername: '' }), 'ERR_TLS_CERT_ALTNAME_INVALID');
  assert.equal(await ask({ ca, checkServerIdentity: () => new Error('pinned') }), 'pinned');
  assert.equal(received, '');
  assert.equal(await ask({ ca }), 'secret');
  assert.equal(await ask({ rejectUnauthorized: false }), 'secretsecret');

  // Contexts are shared between equal options, so a buffer that has changed must not find the old one.
  const changing = Buffer.from(ca.padEnd(2000, '\n'));
  assert.match(await ask({ ca: changing }), /secret/);
  changing.write(otherCa.padEnd(2000, '\n'));
  assert.equal(await ask({ ca: changing }), 'UNABLE_TO_VERIFY_LEAF_SIGNATURE');

  const greet = (socket) => socket.end(`hello ${socket.getPeerCertificate().subject.CN}`);
  const guarded = await listen(tls.createServer({ ...own, ca, maxVersion, requestCert: true }, greet));
  const visit = (options) => outcome(tls.connect({ ...guarded, ca, ...options }));
  assert.equal(await visit(ann), 'hello ann');
  assert.doesNotMatch(await visit(eve), /hello/);
  assert.match(await visit({}), /^ERR_SSL_.*ALERT/);
  openssl('pkcs12 -export -in ann.pem -inkey ann.key -passout pass:word -out ann.pfx');
  assert.equal(await visit({ pfx: readFileSync(`${folder}/ann.pfx`), passphrase: 'word' }), 'hello ann');
}

// A session is resumed only for the host that it was checked for.
for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
  const reused = (socket) => socket.on('error', () => {}).end(`${socket.isSessionReused()}`);
  const address = { ...(await listen(tls.createServer({ ...own, maxVersion }, reused))), ca };
  const [session] = await once(tls.connect(address).resume(), 'session');
  assert.equal(await outcome(tls.connect({ ...address, session })), 'true');
  assert.equal(await outcome(tls.connect({ ...address, session, servername: 'b' })), 'ERR_TLS_CERT_ALTNAME_INVALID');
}

// A client that one name accepts cannot carry its session over to another.
{
  const server = tls.createServer({ ...own, requestCert: true }, (socket) => socket.end('welcome'));
  server.addContext('ours', { ...own, ca });
  server.addContext('theirs', { ...own, ca: otherCa });
  const address = { ...(await listen(server)), ...eve, rejectUnauthorized: false };
  const [session] = await once(tls.connect({ ...address, servername: 'theirs' }).resume(), 'session');
  assert.equal(await outcome(tls.connect({ ...address, session, servername: 'theirs' })), 'welcome');
  assert.notEqual(await outcome(tls.connect({ ...address, session, servername: 'ours' })), 'welcome');
}

const address = await listen(tls.createServer(own, (socket) => socket.end('HTTP/1.0 200 OK\r\n\r\nhi')));
const fetched = () =>
  fetch(`https://localhost:${address.port}`).then(
    (response) => response.text(),
    ({ cause }) => cause.code,
  );
tls.setDefaultCACertificates([ca]);
assert.match(await outcome(tls.connect(address)), /hi$/);
tls.setDefaultCACertificates([otherCa]);
assert.equal(await outcome(tls.connect(address)), 'UNABLE_TO_VERIFY_LEAF_SIGNATURE');
assert.equal(await fetched(), 'UNABLE_TO_VERIFY_LEAF_SIGNATURE');
