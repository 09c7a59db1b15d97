// heddle against Node, in both directions, and against nginx.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { copyFileSync, mkdirSync } from 'node:fs';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import tls from 'node:tls';
import { inHeddle, startNginx } from '../net/fixtures/support.mjs';
import { freePort, start, tempFolder } from '../support/driver.mjs';
import { folder, issue, listen } from './fixtures/support.mjs';

const { cert: ca } = issue('ca');
const [own, ann] = [issue('localhost', 'ca'), issue('ann', 'ca')];
const serverOptions = { ...own, ca, requestCert: true, ALPNProtocols: ['echo'], allowHalfOpen: true };

/** Runs on either side. */
async function visit(options) {
  const { connect } = await import('node:tls');
  const sample = Buffer.alloc(3_000_000, 'sample!');
  for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
    let session;
    for (const isReused of [false, true]) {
      const socket = connect({ ...options, maxVersion, session, ALPNProtocols: ['other', 'echo'] });
      socket.on('session', (offered) => (session = offered)).end(sample);
      await new Promise((resolve) => socket.on('secureConnect', resolve));
      assert.deepEqual(
        [socket.getProtocol(), socket.alpnProtocol, socket.isSessionReused()],
        [maxVersion, 'echo', isReused],
      );
      const expected = Buffer.concat([Buffer.from('ann'), socket.exportKeyingMaterial(16, 'test'), sample]);
      assert.ok(Buffer.concat(await socket.toArray()).equals(expected));
    }
  }
}
function answer(socket) {
  socket.write(socket.getPeerCertificate().subject.CN);
  socket.write(socket.exportKeyingMaterial(16, 'test'));
  socket.pipe(socket);
}

await inHeddle(visit, { ...(await listen(tls.createServer(serverOptions, answer))), ...ann, ca });

const [port, httpsPort, nginxPort] = [await freePort(), await freePort(), await freePort()];
const cwd = tempFolder({
  'main.cjs': `const options = ${JSON.stringify(serverOptions)};
    require('node:tls').createServer(options, ${answer}).listen(${port}, '127.0.0.1');
    require('node:https')
      .createServer({ ...options, ALPNProtocols: undefined }, (request, response) => request.pipe(response))
      .listen(${httpsPort}, '127.0.0.1', () => console.log('listening'));`,
});
const heddle = start(['main.cjs'], { cwd });
await heddle.waitFor(/listening/);
const mine = { host: '127.0.0.1', servername: 'localhost', ...ann, ca };
await visit({ ...mine, port });
const [response] = await once(
  https.request({ ...mine, port: httpsPort, method: 'POST', agent: false }).end('body'),
  'response',
);
assert.equal(`${await buffer(response)}`, 'body');
heddle.child.kill();

await startNginx(
  nginxPort,
  `server { listen 127.0.0.1:${nginxPort} ssl; ssl_protocols TLSv1.2 TLSv1.3; keepalive_timeout 0;
     ssl_certificate ${folder}/localhost.pem; ssl_certificate_key ${folder}/localhost.key;
     ssl_client_certificate ${folder}/ca.pem; ssl_verify_client optional;
     location / { return 200 "$ssl_client_s_dn $ssl_session_reused"; } }`,
);
await inHeddle(
  async ({ url, ...options }) => {
    const { get } = await import('node:https');
    const text = async () => (await (await new Promise((resolve) => get(url, options, resolve))).toArray()).join('');
    assert.deepEqual([await text(), await text()], ['CN=ann .', 'CN=ann r']);
  },
  { url: `https://localhost:${nginxPort}`, ...ann, ca },
);

// `fetch` resumes too. Roots may be a bundle alone, or files of any name in a folder.
mkdirSync(`${folder}/roots`);
copyFileSync(`${folder}/ca.pem`, `${folder}/roots/company.crt`);
for (const env of [
  { SSL_CERT_FILE: `${folder}/ca.pem` },
  { SSL_CERT_DIR: `${folder}/roots` },
  { NODE_EXTRA_CA_CERTS: `${folder}/ca.pem` },
]) {
  await inHeddle(
    async (port) => {
      const text = async () => (await fetch(`https://localhost:${port}`)).text();
      assert.deepEqual([await text(), await text()], [' .', ' r']);
      const socket = (await import('node:tls')).connect(port, 'localhost', () => socket.destroy());
    },
    nginxPort,
    env,
  );
}
