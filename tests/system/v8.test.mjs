import assert from 'node:assert/strict';
import { createSecretKey } from 'node:crypto';
import v8 from 'node:v8';

const value = {
  buffer: Buffer.from('bytes'),
  views: [Float64Array.of(1.5, 2).subarray(1), new DataView(new ArrayBuffer(3)), BigInt64Array.of(-1n)],
  map: new Map([[1n, new Set([new Date(0), /a/g])]]),
};
value.self = value;
const bytes = v8.serialize(value);
assert.ok(Buffer.isBuffer(bytes));
assert.deepEqual(v8.deserialize(bytes), value);

for (let length = 0; length < bytes.length; length++) assert.throws(() => v8.deserialize(bytes.subarray(0, length)));
assert.throws(() => v8.serialize(() => {}), /could not be cloned/);
assert.throws(() => v8.serialize(new SharedArrayBuffer(1)), /could not be cloned/);
const cryptoKey = await crypto.subtle.generateKey({ name: 'HMAC', hash: 'SHA-256' }, true, ['sign']);
assert.throws(() => v8.serialize({ nested: [cryptoKey] }), /A CryptoKey could not be cloned/);
assert.throws(() => v8.serialize(createSecretKey('secret')), /A KeyObject could not be cloned/);
assert.throws(() => v8.serialize(new MessageChannel().port1), /A MessagePort could not be cloned/);
assert.throws(() => v8.serialize(process.env), /could not be cloned/);
const namesake = new (class CryptoKey {
  id = 1;
})();
assert.deepEqual(v8.deserialize(v8.serialize(namesake)), { id: 1 });

// As Node writes it.
assert.deepEqual(v8.deserialize(Buffer.from('ff0f5c0a026869', 'hex')), Buffer.from('hi'));

const heap = v8.getHeapStatistics();
assert.ok(heap.used_heap_size > 0 && heap.used_heap_size < heap.heap_size_limit);
assert.ok(v8.getHeapSpaceStatistics().some((space) => space.space_name === 'old_space' && space.space_size > 0));
