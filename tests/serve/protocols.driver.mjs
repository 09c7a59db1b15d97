// HTTP/2 with and without TLS, and serving behind nginx.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { makeCertificate, startNginx } from '../net/fixtures/support.mjs';
import { freePort, tempFolder } from '../support/driver.mjs';
import { curl, fixture, serve } from './fixtures/support.mjs';

const { certPath, keyPath, caPath } = makeCertificate();
const plain = await serve(fixture('app.mjs'));
const secure = await serve(fixture('app.mjs'), `--workers 1 --cert ${certPath} --key ${keyPath}`);
const front = await freePort();
await startNginx(
  front,
  `upstream heddle { server 127.0.0.1:${plain.port}; keepalive 4; } server {
  listen 127.0.0.1:${front}; client_max_body_size 0;
  proxy_http_version 1.1; proxy_set_header Connection ""; proxy_set_header Host $http_host;
  location / { proxy_pass http://heddle; }
}`,
);
const text = 'line\n'.repeat(400_000);
const upload = join(tempFolder({ upload: text }), 'upload');

for (const [origin, flag, version] of [
  [plain.origin, '--http2-prior-knowledge', '2'],
  [`https://localhost:${secure.port}`, '--http2', '2'],
  [`https://localhost:${secure.port}`, '--http1.1', '1.1'],
  [`http://127.0.0.1:${front}`, '--http1.1', '1.1'],
]) {
  const send = (...args) => curl(flag, '--cacert', caPath, ...args);
  const [json, used] = (
    await send('-w', '\n%{http_version}', '-H', 'cookie: a=1', '-H', 'cookie: b=2', `${origin}/x`)
  ).split('\n');
  const { url, headers } = JSON.parse(json);
  assert.deepEqual(
    [used, url, headers.host, headers.cookie],
    [version, `${origin}/x`, new URL(origin).host, 'a=1; b=2'],
  );
  assert.ok(
    await send('--data-binary', `@${upload}`, `${origin}/describe`)
      .then(JSON.parse)
      .then(({ body }) => body === text),
  );
  assert.match(await send('--head', `${origin}/custom`), /content-length: 4/i);
}

await assert.rejects(curl(`http://127.0.0.1:${secure.port}/`));
for (const { status, stderr } of await Promise.all([plain.stop(), secure.stop()]))
  assert.deepEqual([status, stderr], [0, '']);
