// An unreferenced thread holds the process through a Node-style listener only if it could be the sender.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { MessageChannel, Worker } from 'node:worker_threads';

const source = `require('node:worker_threads').parentPort.on('message', (port) => setTimeout(() => port.postMessage('late'), 20))`;
const thread = new Worker(source, { eval: true });
thread.unref();

// The listener comes first, and the other end leaves afterwards.
const { port1, port2 } = new MessageChannel();
const answer = once(port1, 'message');
thread.postMessage(port2, [port2]);
assert.deepEqual(await answer, ['late']);

// Both ends are here, so this program ends.
globalThis.local = new MessageChannel();
globalThis.local.port1.on('message', assert.fail);
