// Whatever a worker makes outside its heap counts towards maxArrayBufferSizeMb, and garbage does not.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

const resourceLimits = { maxArrayBufferSizeMb: 16 };
const start = (source, limits = resourceLimits) =>
  new Worker(`const { parentPort } = require('node:worker_threads'); ${source}`, {
    eval: true,
    resourceLimits: limits,
  });
const answerOf = async (source, limits) => (await once(start(source, limits), 'message'))[0];

/** Each makes about 4 MiB. */
const MAKERS = [
  () => new SharedArrayBuffer(4 << 20),
  () => new SharedArrayBuffer(4 << 20, { maxByteLength: 8 << 20 }),
  () => new ArrayBuffer(4 << 20, { maxByteLength: 8 << 20 }),
  () => {
    const buffer = new SharedArrayBuffer(0, { maxByteLength: 8 << 20 });
    buffer.grow(4 << 20);
    return buffer;
  },
  () => {
    const buffer = new ArrayBuffer(8 << 10, { maxByteLength: 8 << 20 });
    for (const length of [4 << 20, 0, 4 << 20]) buffer.resize(length);
    return buffer;
  },
  () => new WebAssembly.Memory({ initial: 64 }),
  () => {
    const memory = new WebAssembly.Memory({ initial: 1, maximum: 100, shared: true });
    memory.grow(63);
    return memory;
  },
];
for (const make of MAKERS) {
  const [kept, name] = await answerOf(`
    const make = ${make}, kept = [];
    for (let i = 0; i < 8; i++) make();
    try {
      while (kept.length < 20) kept.push(make());
      parentPort.postMessage([]);
    } catch (error) {
      parentPort.postMessage([kept.length, error.name]);
    }`);
  assert.equal(name, 'RangeError', `${make}`);
  assert.ok(kept === 3 || kept === 4, `${kept} of ${make}`);
}

for (const create of ['createGzip()', 'createBrotliCompress({ params: { 1: 4 } })', 'createZstdCompress()']) {
  const name = await answerOf(`
    const open = () => new Promise((resolve, reject) => {
      const stream = require('node:zlib').${create}.on('error', reject).resume();
      stream.write('hello');
      stream.flush((error) => (error ? reject(error) : setImmediate(resolve, stream)));
    });
    (async () => {
      for (let i = 0; i < 60; i++) await open();
      try {
        for (globalThis.kept = []; kept.length < 2000; ) kept.push(await open());
      } catch (error) {
        return error.name;
      }
    })().then((name) => parentPort.postMessage(name));`);
  assert.equal(name, 'RangeError', create);
}

// Shared buffers that only another agent's garbage holds are no reason to refuse one.
const producer = start(`
  parentPort.on('message', () => parentPort.postMessage(new SharedArrayBuffer(4 << 20)));`);
for (let i = 0; i < 12; i++) {
  producer.postMessage(0);
  assert.equal((await once(producer, 'message'))[0].byteLength, 4 << 20);
}
await producer.terminate();

// A buffer that is transferred away stops counting, also where shared ones are made between.
const received = [];
const sender = start(`
  for (let i = 0; i < 12; i++) {
    const buffer = new ArrayBuffer(4 << 20);
    parentPort.postMessage(buffer, [buffer]);
    new SharedArrayBuffer(i % 2 ? 0 : 8 << 10);
  }`).on('message', (buffer) => received.push(buffer));
await once(sender, 'exit');
assert.equal(received.length, 12);

// A refused buffer is a RangeError, however full the heap is.
assert.equal(
  await answerOf(
    `const kept = Array.from({ length: 44 }, (_, i) => new Array(131072).fill(i + 0.5));
    try {
      new ArrayBuffer(64 << 20);
    } catch (error) {
      setTimeout(() => parentPort.postMessage(error.name + kept.length), 10);
    }`,
    { ...resourceLimits, maxOldGenerationSizeMb: 64 },
  ),
  'RangeError44',
);
