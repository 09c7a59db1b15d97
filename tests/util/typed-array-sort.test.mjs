// heddle replaces V8's sort of typed arrays. A sort with a comparator is still V8's, and so is the reference here.
import assert from 'node:assert/strict';
import { Worker } from 'node:worker_threads';
import { seeded } from '../support/random.mjs';

const random = seeded(1);
const FLOATS = [Float16Array, Float32Array, Float64Array];
const SMALL = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array];
const KINDS = [...FLOATS, ...SMALL, Int32Array, Uint32Array, BigInt64Array, BigUint64Array];

function compare(a, b) {
  if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b);
  return a < b ? -1 : a > b ? 1 : Object.is(b, -0) - Object.is(a, -0);
}

// Random bytes, mostly those that make zeros, infinities, NaNs of both signs and the extreme integers.
const randomByte = () => (random.chance(0.8) ? random.pick([0, 0, 0x7f, 0x80, 0xf0, 0xfc, 0xff]) : random.below(256));
const bitsOf = ({ buffer, byteOffset, byteLength, BYTES_PER_ELEMENT: size }) =>
  Buffer.from(buffer, byteOffset, byteLength)
    .toString('hex')
    .match(new RegExp(`.{${2 * size}}`, 'g'));

for (const Kind of KINDS) {
  for (const Memory of [ArrayBuffer, SharedArrayBuffer]) {
    for (const length of [2, 3, 19, 40, 3000]) {
      const size = Kind.BYTES_PER_ELEMENT;
      const buffer = new Memory((length + 2) * size);
      new Uint8Array(buffer).set(Array.from({ length: buffer.byteLength }, randomByte));
      const part = new Kind(buffer, size, length);
      if (FLOATS.includes(Kind) && length > 9) part.set([0, -0, Infinity, NaN, -Infinity, -0, 0]);
      const [before, expected] = [bitsOf(new Kind(buffer)), [...part].sort(compare)];

      assert.deepEqual([...part.toSorted()], expected);
      assert.equal(part.sort(), part);
      assert.deepEqual([...part], expected, `${Kind.name} of ${length} in a ${Memory.name}`);
      const after = bitsOf(new Kind(buffer));
      assert.deepEqual([after[0], after.at(-1)], [before[0], before.at(-1)], 'the neighbours stay');
      assert.deepEqual(after.sort(), before.sort(), 'each item keeps its bits');
    }
  }
}

// A view that follows its buffer's length.
const resizable = new ArrayBuffer(32, { maxByteLength: 64 });
const following = new Float64Array(resizable, 8);
following.set([3, -1, 2]);
resizable.resize(44);
assert.deepEqual([...following.sort()], [-1, 0, 2, 3]);
resizable.resize(0);
assert.throws(() => following.sort(), TypeError);

// While another thread writes, the order is anyone's guess, but only values that were written come out.
const raced = new Int32Array(new SharedArrayBuffer(40_000));
const scribble = `
  const { workerData: items, parentPort } = require('node:worker_threads');
  parentPort.postMessage('ready');
  for (let n = 0; ; n++) items[(n * 7919) % items.length] = (n % 100) * 3;`;
const worker = new Worker(scribble, { eval: true, workerData: raced });
await new Promise((resolve) => worker.once('message', resolve));
for (let round = 0; round < 100; round++) {
  assert.ok(raced.sort().every((item) => item >= 0 && item < 300 && item % 3 === 0));
}
await worker.terminate();
