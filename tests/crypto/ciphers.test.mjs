import assert from 'node:assert/strict';
import { createCipheriv, createDecipheriv, randomBytes, subtle } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';

const bytes = (text) => Buffer.from(text, 'hex');

// FIPS 197 (appendix C.1) and RFC 3394 (section 4.1).
const [key, block] = [bytes('000102030405060708090a0b0c0d0e0f'), bytes('00112233445566778899aabbccddeeff')];
assert.equal(createCipheriv('aes-128-ecb', key, null).update(block, null, 'hex'), '69c4e0d86a7b0430d8cdb78070b4c55a');
const wrapper = await subtle.importKey('raw', key, 'AES-KW', false, ['wrapKey']);
const inner = await subtle.importKey('raw', block, 'AES-GCM', true, ['encrypt']);
const wrapped = await subtle.wrapKey('raw', inner, wrapper, 'AES-KW');
assert.deepEqual(Buffer.from(wrapped), bytes('1fa68b0a8112b447aef34bd8fb5a7b829d3e862371d2cfe5'));

// A character that is split between two calls comes out whole.
const iv = randomBytes(16);
const sealedText = createCipheriv('aes-128-ctr', key, iv).update('한글');
const reader = createDecipheriv('aes-128-ctr', key, iv);
assert.equal([...sealedText].map((byte) => reader.update(Buffer.of(byte), null, 'utf8')).join(''), '한글');

// As a stream, and on the pool, a cipher gives the same.
const data = randomBytes(300_000);
const streamed = await buffer(
  Readable.from([data.subarray(0, 7), data.subarray(7)]).pipe(createCipheriv('aes-128-cbc', key, iv)),
);
const cbc = await subtle.importKey('raw', key, 'AES-CBC', false, ['decrypt']);
assert.deepEqual(Buffer.from(await subtle.decrypt({ name: 'AES-CBC', iv }, cbc, streamed)), data);
await assert.rejects(buffer(Readable.from(streamed.subarray(1)).pipe(createDecipheriv('aes-128-cbc', key, iv))), {
  code: 'ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH',
});

// Nothing passes without its right tag, not even an empty message.
for (const name of ['aes-256-gcm', 'aes-256-ccm', 'aes-256-ocb', 'chacha20-poly1305']) {
  for (const plain of [Buffer.alloc(0), block]) {
    const start = [name, randomBytes(32), randomBytes(12), { authTagLength: 16 }];
    const cipher = createCipheriv(...start);
    const sealed = Buffer.concat([cipher.update(plain), cipher.final()]);
    const open = (tag) => {
      const decipher = createDecipheriv(...start);
      if (tag) decipher.setAuthTag(tag);
      return Buffer.concat([sealed.length ? decipher.update(sealed) : sealed, decipher.final()]);
    };
    assert.deepEqual(open(cipher.getAuthTag()), plain);
    assert.throws(() => open(randomBytes(16)), /authenticate/);
    assert.throws(() => open(), /authenticate/);
    assert.throws(() => open(cipher.getAuthTag().subarray(0, 4)), { code: 'ERR_CRYPTO_INVALID_AUTH_TAG' });
  }
}
