// A small typed array that arrives in a message has a buffer like any other.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { collect, nextMessage, startWorker } from '../support/workers.mjs';
import { isForced } from './fixtures/path.mjs';

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const kinds = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array];
kinds.push(Float16Array, Float32Array, Float64Array, BigInt64Array, BigUint64Array);
const filled = (Kind, length) =>
  new Kind(Uint8Array.from({ length: length * Kind.BYTES_PER_ELEMENT }, (_, i) => i % 50).buffer);

const originals = kinds.flatMap((Kind) => [0, 1, 3, 256, 2048, 2049].map((length) => filled(Kind, length)));
const copies = structuredClone(originals);
await collect();
assert.deepEqual(copies, originals);
for (const [i, copy] of copies.entries()) {
  const { length, byteLength } = originals[i];
  assert.deepEqual(
    [copy.length, copy.byteOffset, copy.buffer.byteLength, copy.buffer.maxByteLength],
    [length, 0, byteLength, byteLength],
  );
}

// Detaching one leaves its neighbours alone, also for optimized code.
const sum = (array) => array.length + (array[0] ?? 0);
const [first, second, third, fourth] = structuredClone(times(4, (i) => Int32Array.of(i + 1, 7)));
for (let i = 0; i < 1e5; i++) assert.equal(sum(first), 3);
assert.deepEqual(new Int32Array(first.buffer.transfer()), Int32Array.of(1, 7));
assert.deepEqual([sum(first), first.buffer.detached], [0, true]);
assert.throws(() => structuredClone(first), { name: 'DataCloneError' });
const tail = second.subarray(1);
tail[0] = 9;
assert.deepEqual(new Int32Array(second.buffer.transfer(12)), Int32Array.of(2, 9, 0));
assert.deepEqual([second.length, tail.length], [0, 0]);

const worker = startWorker(() => {
  onmessage = ({ data }) => postMessage(data, [data.buffer]);
});
worker.postMessage(third, [third.buffer]);
assert.equal(third.length, 0);
const returned = await nextMessage(worker);
await collect();
assert.deepEqual([returned, fourth], [Int32Array.of(3, 7), Int32Array.of(4, 7)]);

// A buffer outlives its view, and the copies share no hash or property.
const buffers = structuredClone(times(1000, (i) => Uint16Array.of(i))).map((array) => array.buffer);
buffers[0].note = 1;
await collect();
assert.equal(new Set(buffers).size, 1000);
assert.equal(structuredClone(Uint16Array.of(1)).buffer.note, undefined);
for (const [i, buffer] of buffers.entries()) assert.equal(new Uint16Array(buffer.transfer())[0], i);

const empties = structuredClone([new Map(), new Map(), new Set(), new Set()]);
empties[0].set(1, 1);
empties[2].add(1);
assert.deepEqual(
  [...empties, structuredClone(new Map())].map(({ size }) => size),
  [1, 0, 1, 0, 0],
);

// They count towards the limit for as long as they live.
const hoard = `
  const batch = Array.from({ length: 64 }, () => new Uint8Array(1024));
  for (let i = 0; i < 400; i++) structuredClone(batch);
  const kept = [];
  try {
    while (kept.length < 400) kept.push(structuredClone(batch));
  } catch (error) {
    require('node:worker_threads').parentPort.postMessage([error.name, kept.length]);
  }
  require('node:worker_threads').parentPort.postMessage([]);`;
const [[name, batches]] = await once(
  new Worker(hoard, { eval: true, resourceLimits: { maxArrayBufferSizeMb: 8 } }),
  'message',
);
// V8's deserializer has one error for every failure.
assert.equal(name, isForced ? 'Error' : 'RangeError');
assert.ok(batches > 110 && batches < 128, `${batches} batches of 64 KiB`);
