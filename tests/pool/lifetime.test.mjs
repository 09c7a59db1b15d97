// An unreachable pool is freed, but not while anything could notice.
import assert from 'node:assert/strict';
import { Pool, stats } from 'heddle';
import { collect, collectUntil, nextMessage } from '../support/workers.mjs';

const TASKS = new URL('./fixtures/streaming-tasks.mjs', import.meta.url);
const runOnce = (...args) => new Pool(TASKS, { size: 1 }).run(...args);
const allFreed = () => collectUntil(() => stats().agents.length === 1);

assert.deepEqual(await Promise.all([runOnce('same', [1]), runOnce('same', [2], { timeout: 60_000 })]), [1, 2]);
await allFreed();

// Only the pool's workers have anything to do during these waits, and the process must not end.
assert.deepEqual(await Array.fromAsync(await runOnce('rows')), [0, 1, 2]);
const { readable, writable } = new TransformStream();
await runOnce('fill', [writable], { transfer: [writable] });
assert.deepEqual(await Array.fromAsync(readable), [0, 1, 2]);
const writer = (await runOnce('slowSink')).getWriter();
for (let i = 0; i < 5; i++) await writer.write(i);
await writer.close();

const results = new Pool(TASKS, { size: 1 }).map('same', [1, 2, 3]);
const [rows, port] = [await runOnce('rows'), await runOnce('echoPort')];
for (let i = 0; i < 3; i++) await collect();
assert.deepEqual(await Array.fromAsync(results), [1, 2, 3]);
assert.deepEqual(await Array.fromAsync(rows), [0, 1, 2]);
const keepAlive = setInterval(() => {}, 1000);
port.postMessage('still there');
assert.equal(await nextMessage(port), 'still there');
clearInterval(keepAlive);
port.close();
// The finished map may still hold its pool.
await collectUntil(() => stats().agents.length <= 2);
