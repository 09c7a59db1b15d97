// The cloneable types beyond plain data, and the values that are refused.
import assert from 'node:assert/strict';

const cause = new RangeError('inner');
const error = structuredClone(new TypeError('outer', { cause }));
assert.ok(error instanceof TypeError && error.cause instanceof RangeError);
assert.equal(error.cause.stack, cause.stack);

const exception = structuredClone(new DOMException('gone', 'NotFoundError'));
assert.deepEqual(
  [exception instanceof DOMException, exception.name, exception.message, exception.code],
  [true, 'NotFoundError', 'gone', 8],
);

const resizable = structuredClone(new ArrayBuffer(2, { maxByteLength: 9 }));
assert.equal(resizable.maxByteLength, 9);

const shared = new Int32Array(new SharedArrayBuffer(4));
structuredClone(shared)[0] = 5;
assert.equal(shared[0], 5);

class Subclass extends EventTarget {}
for (const refused of [
  Symbol('s'),
  () => {},
  new WeakMap(),
  Promise.resolve(),
  new Proxy({}, {}),
  new Subclass(),
  new AbortController(),
  globalThis,
]) {
  assert.throws(
    () => structuredClone({ rows: [1, refused] }),
    (thrown) => thrown instanceof DOMException && thrown.name === 'DataCloneError',
  );
}
const memory = new WebAssembly.Memory({ initial: 1 });
assert.throws(() => structuredClone(0, { transfer: [memory.buffer] }), TypeError);
assert.equal(memory.buffer.byteLength, 65536);
