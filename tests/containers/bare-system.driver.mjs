// A container may have no root certificates, and no interface but loopback.
import assert from 'node:assert/strict';
import { HEDDLE, tempFolder, unshare } from './fixtures/unshare.mjs';

const cwd = tempFolder({
  'roots.mjs': `import tls from 'node:tls';
    console.log(['system', 'bundled', 'default'].map((kind) => tls.getCACertificates(kind).length > 50).join());`,
  'lookup.mjs': `import net from 'node:net';
    for (const family of [undefined, 4, 'IPv4']) {
      const socket = net.connect({ host: 'localhost', port: 9, family }).on('error', () => {});
      console.log(await new Promise((resolve) => socket.once('lookup', (error) => resolve(error?.code ?? 'found'))));
      socket.destroy();
    }`,
});

const HIDE_ROOTS =
  'for d in /etc/ssl /etc/pki /usr/lib/ssl /usr/local/ssl; do [ ! -d $d ] || mount -t tmpfs none $d; done; ' +
  'unset SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS; exec env "$@"';
async function rootsWith(...variables) {
  const args = ['--mount', 'sh', '-c', HIDE_ROOTS, 'sh', ...variables, HEDDLE, 'roots.mjs'];
  return (await unshare(args, { cwd }).ended).stdout;
}
assert.equal(await rootsWith(), 'false,true,true\n');
// A user who names the roots gets no others, even if the file is missing.
assert.equal(await rootsWith('SSL_CERT_FILE=missing.pem'), 'false,true,false\n');

assert.equal((await unshare(['--net', HEDDLE, 'lookup.mjs'], { cwd }).ended).stdout, 'found\n'.repeat(3));
