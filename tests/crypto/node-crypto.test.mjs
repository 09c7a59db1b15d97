import assert from 'node:assert/strict';
import crypto from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';

const hex = (bytes) => Buffer.from(bytes).toString('hex');

// Published vectors: RFC 1321, FIPS 180, RFC 4231, RFC 6070, RFC 7914 and RFC 5869.
assert.equal(crypto.hash('md5', 'abc'), '900150983cd24fb0d6963f7d28e17f72');
assert.equal(crypto.hash('SHA-1', 'abc'), 'a9993e364706816aba3e25717850c26c9cd0d89d');
assert.match(
  crypto.createHmac('sha256', 'Jefe').update('what do ya want for nothing?').digest('hex'),
  /^5bdcc146bf60754e/,
);
assert.equal(hex(await promisify(crypto.pbkdf2)('password', 'salt', 2, 8, 'sha1')), 'ea6c014dc72d6f8c');
assert.equal(hex(await promisify(crypto.scrypt)('', '', 8, { N: 16, r: 1, p: 1 })), '77d6576238657b20');
assert.equal(hex(crypto.hkdfSync('sha256', Buffer.alloc(22, 0x0b), '', '', 8)), '8da4e775a563c18f');

// However the input is cut, copied or streamed, the digest is the same.
const data = Buffer.from('한글 text '.repeat(500));
for (const name of crypto.getHashes()) {
  const expected = crypto.hash(name, data.toString());
  for (const cut of [0, 5, 2000]) {
    const head = Buffer.from(data.subarray(0, cut));
    const started = crypto.createHash(name).update(head);
    head.fill(0);
    assert.equal(started.copy().update(data.subarray(cut)).digest('hex'), expected);
    assert.equal(started.update(data.toString('base64', cut), 'base64').digest('hex'), expected);
    assert.throws(() => started.digest(), { code: 'ERR_CRYPTO_HASH_FINALIZED' });
  }
  assert.equal(hex(await buffer(Readable.from(data).pipe(crypto.createHash(name)))), expected);
}

assert.throws(() => crypto.createHash('unknown'), /digest/i);
assert.throws(() => crypto.createHash('md5').update(5), { code: 'ERR_INVALID_ARG_TYPE' });
assert.throws(() => crypto.scryptSync('a', 'b', 8, { N: 2 ** 20 }), { code: 'ERR_CRYPTO_INVALID_SCRYPT_PARAMS' });
assert.throws(() => crypto.timingSafeEqual(data, data.subarray(1)), { code: 'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH' });

const large = await promisify(crypto.randomBytes)(200_000);
assert.equal(new Set(large.subarray(100_000)).size, 256);
const words = crypto.randomFillSync(new Uint32Array(6), 1, 4);
assert.ok(words[0] === 0 && words[5] === 0 && words.some(Boolean));
assert.deepEqual(new Set(Array.from({ length: 500 }, () => crypto.randomInt(-1, 2))), new Set([-1, 0, 1]));
const uuids = new Set(Array.from({ length: 100 }, () => crypto.randomUUID()));
assert.equal(uuids.size, 100);
for (const uuid of uuids) assert.match(uuid, /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);

// MD5 across the ends of its blocks (RFC 1321), and under HMAC with a short and a long key (RFC 2202).
assert.equal(crypto.hash('md5', ''), 'd41d8cd98f00b204e9800998ecf8427e');
assert.equal(crypto.hash('md5', '1234567890'.repeat(8)), '57edf4a22be3c955ac49da2e2107b67a');
const hmacMd5 = (key, text) => crypto.createHmac('md5', key).update(text).digest('hex');
assert.equal(hmacMd5('Jefe', 'what do ya want for nothing?'), '750c783e6ab0b503eaa86e310a5db738');
assert.equal(
  hmacMd5(Buffer.alloc(80, 0xaa), 'Test Using Larger Than Block-Size Key - Hash Key First'),
  '6b1ab7fe4bd7bf8f0b62e6ce61b9d0cd',
);

// Short inputs are gathered in one place, which hashes that are under way together must not mix up.
for (const run of [1, 3, 500]) {
  const hashes = Array.from({ length: 3 }, () => ({ running: crypto.createHash('sha256'), parts: [] }));
  for (let i = 0; i < 2000; i++) {
    const { running, parts } = hashes[Math.floor(i / run) % 3];
    const part = [`한글 ${i}`, data.subarray(0, i % 1700), '', Uint16Array.of(i)][(i % 7) % 4];
    running.update(part);
    parts.push(part instanceof Uint16Array ? Buffer.from(part.buffer) : Buffer.from(part));
    if (i % 97 === 0) assert.equal(crypto.createHash('md5').digest('hex'), crypto.hash('md5', ''));
  }
  for (const { running, parts } of hashes) {
    assert.equal(running.digest('hex'), crypto.hash('sha256', Buffer.concat(parts)));
  }
}

// Long runs of random bytes come from another generator. No block of one may be left out, or come twice.
const seenBlocks = new Set();
for (const length of [4095, 4096, 4096, 70_001]) {
  const filled = crypto.randomFillSync(Buffer.alloc(length + 2), 1, length);
  assert.deepEqual([filled[0], filled.at(-1)], [0, 0]);
  for (let end = length + 1; end > 12; end -= 16) {
    const block = filled.toString('hex', end - 12, end);
    assert.ok(/[^0]/.test(block) && !seenBlocks.has(block));
    seenBlocks.add(block);
  }
}
