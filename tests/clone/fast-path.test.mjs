// Which messages take the fast path. Without this, the other tests could be comparing V8's serializer with itself.
import assert from 'node:assert/strict';
import { receiveMessageOnPort } from 'node:worker_threads';
import { share, stats } from 'heddle';
import { isForced } from './fixtures/path.mjs';

const { port1, port2 } = new MessageChannel();
const throughPort = (value) => (port1.postMessage(value), receiveMessageOnPort(port2).message);

function countSerialized(value) {
  const before = stats().messages.serialized;
  for (const copy of [structuredClone, throughPort]) assert.deepEqual(copy({ value }), { value });
  return stats().messages.serialized - before;
}

const cycle = [];
cycle.push(cycle);
const plain = [1, 0.5, null, 'text', 'long'.repeat(5000), 2n ** 70n, [1, 2], [0.5], { a: { b: [] } }, cycle];
const builtIn = [new Map([[1, 2]]), new Set('ab'), new Date(), new Uint8Array(9), new SharedArrayBuffer(4), /a/g];
for (const value of [...plain, ...builtIn]) assert.equal(countSerialized(value), isForced ? 2 : 0);

const getter = Object.defineProperty({}, 'a', { get: () => 1, enumerable: true });
for (const value of [getter, Object(1), Object.assign([], { 3: 1 })]) assert.equal(countSerialized(value), 2);

// V8's serializer refuses proxies, so shared data must cross either way.
assert.equal(throughPort({ shared: share({ rows: [7] }) }).shared.rows[0], 7);
port1.close();
