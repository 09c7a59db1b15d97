// Certificates are checked, roots can be added, and HTTP/2 is used where it is offered.
import assert from 'node:assert/strict';
import { createSecureServer } from 'node:http2';
import { createServer } from 'node:https';
import { describe, inHeddle, listen, makeCertificate } from './fixtures/support.mjs';

const { cert, key, caPath } = makeCertificate();
const handle = (request, response) => (request.url === '/echo' ? request.pipe(response) : describe(request, response));
const ports = {
  1.1: await listen(createServer({ cert, key }, handle)),
  '2.0': await listen(createSecureServer({ cert, key }, handle)),
};

await inHeddle(
  async (ports) => {
    for (const [version, port] of Object.entries(ports)) {
      const origin = `https://localhost:${port}`;
      const seen = await Promise.all(
        Array.from({ length: 10 }, async () => (await fetch(origin, { method: 'POST', body: 'x' })).json()),
      );
      assert.ok(seen.every(({ httpVersion, body }) => httpVersion === version && body === 'x'));
      if (version === '2.0') assert.equal(new Set(seen.map((request) => request.port)).size, 1);
      const body = Uint8Array.from({ length: 3_000_000 }, (_, index) => index % 251);
      assert.deepEqual(await (await fetch(`${origin}/echo`, { method: 'POST', body })).bytes(), body);
      await assert.rejects(
        fetch(`https://127.0.0.1:${port}`),
        (error) => error.cause.code === 'ERR_TLS_CERT_ALTNAME_INVALID',
      );
    }
  },
  ports,
  { NODE_EXTRA_CA_CERTS: caPath },
);

// More connections than are kept warm are all reused.
await inHeddle(
  async (origin) => {
    const ports = async () =>
      new Set(await Promise.all(Array.from({ length: 200 }, async () => (await (await fetch(origin)).json()).port)));
    assert.deepEqual(await ports(), await ports());
  },
  `https://localhost:${await listen(createServer({ cert, key, keepAliveTimeout: 30_000 }, answerTogether(200)))}`,
  { NODE_EXTRA_CA_CERTS: caPath },
);

function answerTogether(count) {
  const waiting = [];
  return (...exchange) => {
    if (waiting.push(exchange) === count)
      for (const [request, response] of waiting.splice(0)) describe(request, response);
  };
}

async function outcome(url) {
  console.log(
    await fetch(url).then(
      ({ status }) => status,
      ({ cause }) => cause.code,
    ),
  );
}
const url = `https://localhost:${ports[1.1]}`;
assert.equal(await inHeddle(outcome, url), 'UNABLE_TO_VERIFY_LEAF_SIGNATURE\n');
assert.equal(await inHeddle(outcome, url, { SSL_CERT_FILE: caPath }), '200\n');
assert.equal(await inHeddle(outcome, url, { NODE_EXTRA_CA_CERTS: `${caPath}.missing` }), 'ERR_TLS_CONFIG\n');
