// Digests, HMAC, ciphers, signatures and random numbers, through Web Crypto and node:crypto.
import {
  createCipheriv,
  createHash,
  createHmac,
  createSign,
  generateKeyPairSync,
  pbkdf2Sync,
  randomBytes,
  scryptSync,
  sign,
  verify,
} from 'node:crypto';
import { measure, check } from '../workloads/harness.mjs';

const { subtle } = crypto;
const small = new Uint8Array(64).fill(1);
const large = new Uint8Array(1 << 20).fill(2);
const text = 'The quick brown fox jumps over the lazy dog';
const hmacKey = await subtle.importKey('raw', small, { name: 'HMAC', hash: 'SHA-256' }, false, ['sign']);
const aesKey = await subtle.generateKey({ name: 'AES-GCM', length: 256 }, false, ['encrypt']);
const gcm = { name: 'AES-GCM', iv: new Uint8Array(12) };

const timeAsync = (name, operations, length, work) =>
  measure(name, operations, async (count) => {
    for (let i = 0; i < count; i++) check((await work()).byteLength, length);
  });
const time = (name, operations, length, work) =>
  measure(name, operations, (count) => {
    for (let i = 0; i < count; i++) check(work().length, length);
  });

for (const [size, data, operations] of [
  ['small', small, 4000],
  ['large', large, 50],
]) {
  await timeAsync(`sha256-${size}`, operations, 32, () => subtle.digest('SHA-256', data));
  await timeAsync(`sha512-${size}`, operations, 64, () => subtle.digest('SHA-512', data));
  await timeAsync(`hmac-${size}`, operations, 32, () => subtle.sign('HMAC', hmacKey, data));
  await timeAsync(`gcm-${size}`, operations, data.length + 16, () => subtle.encrypt(gcm, aesKey, data));
}
for (const algorithm of [{ name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' }, { name: 'Ed25519' }]) {
  const { privateKey } = await subtle.generateKey(algorithm, false, ['sign']);
  await timeAsync(`sign-${algorithm.name}`, 500, 64, () => subtle.sign(algorithm, privateKey, small));
}

for (const [name, type, hash, options] of [
  ['rsa', 'rsa', 'sha256', { modulusLength: 2048 }],
  ['ecdsa', 'ec', 'sha256', { namedCurve: 'P-256' }],
  ['ed25519', 'ed25519', null],
]) {
  const pair = generateKeyPairSync(type, options);
  const [privateKey, publicKey] = [pair.privateKey, pair.publicKey].map((key) => ({ key, dsaEncoding: 'ieee-p1363' }));
  for (const [size, data, operations] of [
    ['small', small, 300],
    ['large', large, 20],
  ]) {
    const signature = sign(hash, data, privateKey);
    await time(`node-sign-${name}-${size}`, operations, signature.length, () => sign(hash, data, privateKey));
    await measure(`node-verify-${name}-${size}`, operations, (count) => {
      for (let i = 0; i < count; i++) check(verify(hash, data, publicKey, signature), true);
    });
  }
  if (type !== 'rsa') continue;
  const pem = pair.privateKey.export({ format: 'pem', type: 'pkcs8' });
  await time('node-sign-rsa-pem', 100, 256, () => createSign('sha256').update(text).sign(pem));
}

await time('node-hash-small', 40_000, 64, () => createHash('sha256').update(text).digest('hex'));
await time('node-hash-parts', 40_000, 32, () => createHash('sha256').update(text).update(small).digest());
await time('node-hmac-small', 20_000, 64, () => createHmac('sha256', 'key').update(text).digest('hex'));
await time('node-md5-large', 30, 16, () => createHash('md5').update(large).digest());
await time('node-sha1-large', 50, 20, () => createHash('sha1').update(large).digest());
await time('pbkdf2', 5, 32, () => pbkdf2Sync(text, small, 50_000, 32, 'sha256'));
await time('scrypt', 2, 32, () => scryptSync(text, small, 32));
await time('random-uuid', 200_000, 36, () => crypto.randomUUID());
await time('random-small', 40_000, 64, () => crypto.getRandomValues(small));
await time('random-large', 50, large.length, () => randomBytes(large.length));

// Last, because Bun lacks ChaCha20.
for (const [name, ivLength, padding] of [
  ['aes-256-gcm', 12, 0],
  ['aes-256-cbc', 16, 16],
  ['chacha20-poly1305', 12, 0],
]) {
  const [key, iv] = [randomBytes(32), randomBytes(ivLength)];
  for (const [size, data, operations] of [
    ['small', small, 10_000],
    ['large', large, 50],
  ]) {
    await time(`node-${name}-${size}`, operations, padding, () => {
      const cipher = createCipheriv(name, key, iv);
      check(cipher.update(data).length, data.length);
      return cipher.final();
    });
  }
}
