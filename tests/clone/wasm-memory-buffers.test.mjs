// The buffers of one shared WebAssembly memory differ in length and in whether they grow. So do their clones.
import assert from 'node:assert/strict';

const PAGE = 65536;
// A getter sends the message through V8's own serializer.
const throughV8 = (value) =>
  structuredClone({
    get value() {
      return value;
    },
  }).value;
for (const copy of [throughV8, structuredClone]) {
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 10, shared: true });
  const fixed = memory.buffer;
  memory.grow(1);
  assert.equal(copy(fixed).byteLength, PAGE);
  assert.equal(copy(new Uint8Array(fixed, 8, 8)).buffer.byteLength, PAGE);
  const growable = copy(memory.toResizableBuffer());
  memory.grow(1);
  assert.deepEqual([growable.growable, growable.byteLength, growable.maxByteLength], [true, 3 * PAGE, 10 * PAGE]);
  memory.grow(7);
  assert.equal(copy(memory.buffer).growable, true);
}
