import assert from 'node:assert/strict';
import crypto from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';

const { subtle } = crypto;
const bytes = (text) => Buffer.from(text, 'hex');
const message = Uint8Array.of(1, 2, 3);

// RFC 8032 (test 1) and RFC 7748 (section 6.1).
const raw = (asymmetricKeyType, format, text) => ({ key: bytes(text), format, asymmetricKeyType });
const seed = raw('ed25519', 'raw-private', '9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60');
assert.match(crypto.sign(null, '', seed).toString('hex'), /^e5564300c360ac729086e2cc806e828a/);
const shared = crypto.diffieHellman({
  privateKey: raw('x25519', 'raw-private', '77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a'),
  publicKey: raw('x25519', 'raw-public', 'de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f'),
});
assert.match(shared.toString('hex'), /^4a5d9d5ba4ce2de1728e3bf480350f25/);

// Keys that version 0.1.0 exported.
for (const stored of JSON.parse(readFileSync('fixtures/keys-0.1.0.json', 'utf8'))) {
  const { algorithm, jwk } = stored;
  const open = (format, usage) =>
    subtle.importKey(format, format === 'jwk' ? jwk : Uint8Array.fromBase64(stored[format]), algorithm, true, [usage]);
  for (const [privateFormat, publicFormat] of [
    ['pkcs8', 'spki'],
    ['jwk', 'raw'],
  ]) {
    const [privateKey, publicKey] = [await open(privateFormat, 'sign'), await open(publicFormat, 'verify')];
    assert.deepEqual(await subtle.exportKey('jwk', privateKey), jwk);
    assert.ok(await subtle.verify(algorithm, publicKey, Uint8Array.fromBase64(stored.signature), message));
    assert.ok(await subtle.verify(algorithm, publicKey, await subtle.sign(algorithm, privateKey, message), message));
  }
}

// A key works in a worker, and as a CryptoKey. A public key never carries the private half along.
const { privateKey, publicKey } = await promisify(crypto.generateKeyPair)('rsa', { modulusLength: 1024 });
const worker = new Worker(
  `const { parentPort, workerData: key } = require('node:worker_threads');
  const { sign, createPublicKey } = require('node:crypto');
  parentPort.postMessage([sign('sha256', Uint8Array.of(1, 2, 3), key), createPublicKey(key)]);`,
  { eval: true, workerData: privateKey },
);
const [[signature, returned]] = await once(worker, 'message');
assert.deepEqual(returned, publicKey);
assert.deepEqual(Object.keys(returned.export({ format: 'jwk' })), ['kty', 'n', 'e']);
const cryptoKey = structuredClone(
  returned.toCryptoKey({ name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' }, true, ['verify']),
);
assert.ok(await subtle.verify('RSASSA-PKCS1-v1_5', cryptoKey, signature, message));
assert.ok(crypto.KeyObject.from(cryptoKey).equals(publicKey));
assert.throws(() => crypto.sign('sha256', message, publicKey), { code: 'ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE' });

// PEM as editors save it. Parsed text is remembered, which must not mix keys up or let a public one sign.
const pem = privateKey.export({ type: 'pkcs1', format: 'pem' });
for (const text of [pem, `\ufeff${pem}`, pem.replaceAll('\n', '\r\n'), Buffer.from(`A comment\n${pem}`)])
  assert.ok(crypto.createPrivateKey(text).equals(privateKey));
const pairs = Array.from({ length: 12 }, () => crypto.generateKeyPairSync('ed25519'));
for (const pair of [...pairs, ...pairs.toReversed()]) {
  const text = pair.publicKey.export({ type: 'spki', format: 'pem' });
  assert.ok(crypto.createPublicKey(text).equals(pair.publicKey));
  assert.throws(() => crypto.sign(null, message, text), { code: 'ERR_OSSL_UNSUPPORTED' });
}

const locked = privateKey.export({ type: 'pkcs8', format: 'der', cipher: 'aes-256-cbc', passphrase: 'secret' });
const unlock = (passphrase) => crypto.createPrivateKey({ key: locked, format: 'der', type: 'pkcs8', passphrase });
assert.ok(unlock('secret').equals(privateKey));
assert.throws(() => unlock(), { code: 'ERR_MISSING_PASSPHRASE' });
assert.throws(() => unlock('wrong'), { code: /^ERR_OSSL_/ });

// A key that is cut short anywhere is refused.
const der = privateKey.export({ type: 'pkcs8', format: 'der' });
for (let length = 0; length < der.length; length += 13)
  assert.throws(() => crypto.createPrivateKey({ key: der.subarray(0, length), format: 'der', type: 'pkcs8' }), {
    code: /^ERR_/,
  });

const kem = crypto.generateKeyPairSync('ml-kem-768');
const { sharedKey, ciphertext } = await promisify(crypto.encapsulate)(kem.publicKey);
assert.deepEqual(crypto.decapsulate(kem.privateKey, ciphertext), sharedKey);
