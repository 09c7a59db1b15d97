import assert from 'node:assert/strict';
import { once } from 'node:events';
import { MessageChannel, Worker } from 'node:worker_threads';

function startThread(source) {
  const { port1, port2 } = new MessageChannel();
  const prelude = 'const port = require("node:worker_threads").workerData;';
  const thread = new Worker(prelude + source, { eval: true, workerData: port2, transferList: [port2] });
  thread.unref();
  return { thread, port: port1 };
}

// The listener holds the process, though the thread does not.
const { thread, port } = startThread('setInterval(() => port.postMessage("arrived"), 20)');
assert.deepEqual(await once(port, 'message'), ['arrived']);

// It holds only while there is a thread.
const unrelated = new MessageChannel();
unrelated.port1.on('message', assert.fail);
assert.ok(unrelated.port1.hasRef());
await thread.terminate();
await new Promise((resolve) => process.once('beforeExit', resolve));
unrelated.port1.close();

// After unref() it holds nothing, so this program ends.
startThread('setInterval(() => {}, 1000)').port.on('message', assert.fail).unref();
