import assert from 'node:assert/strict';
import { hash } from 'node:crypto';

const { subtle } = crypto;
const hex = (bytes) => Buffer.from(bytes).toString('hex');
const message = new TextEncoder().encode('message');

// A long job goes to the pool, and works on the data as it was at the call.
const large = new Uint8Array(1 << 20).fill(7);
const [expected, pending] = [hash('sha512', large), subtle.digest('sha-512', large)];
large.fill(0);
assert.equal(hex(await pending), expected);

// Test cases 2 and 8 of the GCM specification: an all-zero key, IV and block.
for (const [bytes, sealed] of [
  [16, '0388dace60b6a392f328c2b971b2fe78ab6e47d4'],
  [24, '98e7247c07f0fe411c267e4384b0f6002ff58d80'],
]) {
  const key = await subtle.importKey('raw', new Uint8Array(bytes), 'AES-GCM', false, ['encrypt']);
  for (const tagLength of [32, 128]) {
    const output = await subtle.encrypt(
      { name: 'AES-GCM', iv: new Uint8Array(12), tagLength },
      key,
      new Uint8Array(16),
    );
    assert.equal(hex(output.slice(0, 20)), sealed);
  }
}

const password = await subtle.importKey('raw', message, 'PBKDF2', false, ['deriveKey']);
const stretch = { name: 'PBKDF2', hash: 'SHA-256', salt: message, iterations: 1000 };
const usages = ['encrypt', 'decrypt', 'wrapKey', 'unwrapKey'];
const aes = await subtle.deriveKey(stretch, password, { name: 'AES-GCM', length: 256 }, false, usages);
for (const [ivLength, data] of [
  [12, message],
  [16, message],
  [12, large],
]) {
  const gcm = { name: 'AES-GCM', iv: crypto.getRandomValues(new Uint8Array(ivLength)), additionalData: message };
  const sealed = new Uint8Array(await subtle.encrypt(gcm, aes, data));
  assert.ok(Buffer.from(await subtle.decrypt(gcm, aes, sealed)).equals(data));
  sealed[0] ^= 1;
  await assert.rejects(subtle.decrypt(gcm, aes, sealed), { name: 'OperationError' });
  await assert.rejects(subtle.decrypt(gcm, aes, sealed.subarray(0, 3)), { name: 'OperationError' });
}

// Keys still work after every format, wrapping and cloning.
const curves = [
  ['P-256', 'SHA-256'],
  ['P-256', 'SHA-512'],
  ['P-384', 'SHA-384'],
  ['P-521', 'SHA-512'],
];
for (const algorithm of [
  { name: 'Ed25519' },
  ...curves.map(([namedCurve, digest]) => ({ name: 'ECDSA', namedCurve, hash: digest })),
]) {
  const { publicKey, privateKey } = await subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const gcm = { name: 'AES-GCM', iv: crypto.getRandomValues(new Uint8Array(12)) };
  for (const [secretFormat, publicFormat] of [
    ['pkcs8', 'spki'],
    ['jwk', 'jwk'],
    ['pkcs8', 'raw'],
  ]) {
    const wrapped = await subtle.wrapKey(secretFormat, privateKey, aes, gcm);
    const signer = await subtle.unwrapKey(secretFormat, wrapped, aes, gcm, algorithm, false, ['sign']);
    const verifier = await subtle.importKey(
      publicFormat,
      await subtle.exportKey(publicFormat, publicKey),
      algorithm,
      true,
      ['verify'],
    );
    const signature = await subtle.sign(algorithm, structuredClone(signer), message);
    assert.equal(await subtle.verify(algorithm, verifier, signature, message), true);
    assert.equal(await subtle.verify(algorithm, verifier, signature, message.subarray(1)), false);
    assert.equal(await subtle.verify(algorithm, verifier, new Uint8Array(3), message), false);
  }
  await assert.rejects(subtle.importKey('spki', message, algorithm, true, ['verify']), { name: 'DataError' });
}

// Anyone could sign for the neutral point, so such a signature never verifies.
const neutral = Uint8Array.of(1, ...new Uint8Array(31));
const weak = await subtle.importKey('raw', neutral, 'Ed25519', true, ['verify']);
assert.equal(await subtle.verify('Ed25519', weak, Uint8Array.of(...neutral, ...new Uint8Array(32)), message), false);

aes.usages.push('sign');
await assert.rejects(subtle.sign('HMAC', aes, message), { name: 'InvalidAccessError' });
await assert.rejects(subtle.exportKey('raw', structuredClone(aes)), { name: 'InvalidAccessError' });
await assert.rejects(subtle.generateKey({ name: 'ROT13' }, false, ['sign']), { name: 'NotSupportedError' });
assert.throws(() => crypto.getRandomValues(new Uint8Array(65_537)), { name: 'QuotaExceededError' });

const sharedMemory = new SharedArrayBuffer(32);
const gcmKey = await subtle.generateKey({ name: 'AES-GCM', length: 128 }, false, ['encrypt']);
for (const bytes of [sharedMemory, new Uint8Array(sharedMemory), new DataView(sharedMemory)]) {
  const refusal = { name: 'TypeError', message: /SharedArrayBuffer/ };
  await assert.rejects(subtle.digest('SHA-256', bytes), refusal);
  await assert.rejects(subtle.importKey('raw', bytes, 'AES-GCM', false, ['encrypt']), refusal);
  await assert.rejects(subtle.encrypt({ name: 'AES-GCM', iv: bytes }, gcmKey, message), refusal);
}
