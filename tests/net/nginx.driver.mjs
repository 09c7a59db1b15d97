// nginx ends each connection after a few requests, which must cost none of them, on either protocol.
import assert from 'node:assert/strict';
import { freePort } from '../support/driver.mjs';
import { inHeddle, makeCertificate, startNginx } from './fixtures/support.mjs';

const { certPath, keyPath, caPath } = makeCertificate();
const [plain, secure] = [await freePort(), await freePort()];
const page = 'a line of text\n'.repeat(20_000);
await startNginx(
  secure,
  `server {
  listen 127.0.0.1:${plain}; listen 127.0.0.1:${secure} ssl http2;
  ssl_certificate ${certPath}; ssl_certificate_key ${keyPath};
  keepalive_requests 25; gzip on; root files;
  location /protocol { return 200 $server_protocol; }
}`,
  { 'files/page.html': page },
);

await inHeddle(
  async ([origins, page]) => {
    for (const [protocol, origin] of Object.entries(origins)) {
      const response = await fetch(`${origin}/page.html`);
      // nginx weakens the ETag of what it compresses.
      assert.match(response.headers.get('etag'), /^W\//);
      assert.ok((await response.text()) === page);
      await Promise.all(
        Array.from({ length: 20 }, async (_, user) => {
          const init = user % 2 ? { method: 'POST', body: 'x' } : {};
          for (let count = 0; count < 10; count++)
            assert.equal(await (await fetch(`${origin}/protocol`, init)).text(), protocol);
        }),
      );
    }
  },
  [{ 'HTTP/1.1': `http://127.0.0.1:${plain}`, 'HTTP/2.0': `https://localhost:${secure}` }, page],
  { NODE_EXTRA_CA_CERTS: caPath },
);
