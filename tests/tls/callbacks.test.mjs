// A callback that throws fails only its own connection. Chains can end early, and certificates can be revoked.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import tls from 'node:tls';
import { folder, issue, listen, openssl, outcome } from './fixtures/support.mjs';

const { cert: ca } = issue('ca');
const own = issue('localhost', 'ca');
const mistake = new Error('mistake');
const fail = () => {
  throw mistake;
};
const ciphers = 'PSK+HIGH:HIGH';
const pskCallback = () => ({ identity: 'ann', psk: Buffer.alloc(32) });

for (const name of ['SNICallback', 'ALPNCallback', 'pskCallback', 'OCSPRequest', 'resumeSession']) {
  const server = tls.createServer({ ...own, ciphers, [name]: fail }, () => assert.fail(name)).on(name, fail);
  const options = { ...(await listen(server)), ca, ciphers, pskCallback, requestOCSP: true, ALPNProtocols: ['h2'] };
  const [[error], ending] = await Promise.all([once(server, 'tlsClientError'), outcome(tls.connect(options))]);
  assert.deepEqual([error, ending], [mistake, 'ECONNRESET']);
}

const address = await listen(tls.createServer(own, (socket) => socket.on('error', () => {}).end('hello')));
const visit = (options) => outcome(tls.connect({ ...address, ...options }));
assert.equal(await visit({ ca, ciphers, pskCallback: fail }), 'mistake');
assert.equal(await visit({ ca, ciphers, pskCallback: () => 'key' }), 'ERR_INVALID_ARG_TYPE');
assert.equal(await visit({ ca: own.cert }), 'UNABLE_TO_VERIFY_LEAF_SIGNATURE');
assert.equal(await visit({ ca: own.cert, allowPartialTrustChain: true }), 'hello');

writeFileSync(`${folder}/index`, '');
writeFileSync(`${folder}/ca.cnf`, '[ca]\ndefault_ca=c\n[c]\ndatabase=index\ndefault_md=sha256\ndefault_crl_days=1\n');
const authority = 'ca -config ca.cnf -cert ca.pem -keyfile ca.key';
function revocations() {
  openssl(`${authority} -gencrl -out list.pem`);
  return readFileSync(`${folder}/list.pem`);
}
assert.equal(await visit({ ca, crl: revocations() }), 'hello');
openssl(`${authority} -revoke localhost.pem`);
assert.equal(await visit({ ca, crl: revocations() }), 'CERT_REVOKED');

// As editors save them.
assert.equal(await visit({ ca: `\ufeff${ca.replaceAll('\n', '\r\n')}` }), 'hello');
for (const name of ['ciphers', 'sigalgs', 'ecdhCurve'])
  assert.throws(() => tls.createSecureContext({ [name]: 'a\0b' }), /NUL/);
assert.equal(await visit({ ca, servername: 'local\0host' }), 'ERR_INVALID_ARG_VALUE');
assert.match(await visit({ ca, servername: 'a'.repeat(300) }), /^ERR_SSL/);
