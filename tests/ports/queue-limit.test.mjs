// A receiver that does not keep up makes postMessage throw. Nothing is lost or detached, and the port recovers.
import assert from 'node:assert/strict';
import { receiveMessageOnPort } from 'node:worker_threads';

const { port1, port2 } = new MessageChannel();
let sent = 0;
let buffer;
assert.throws(
  () => {
    // Untouched pages cost no memory.
    for (; ; sent++) port1.postMessage({ sent, buffer: (buffer = new ArrayBuffer(128 << 20)) }, [buffer]);
  },
  { name: 'RangeError', code: 'ERR_MESSAGE_QUEUE_FULL' },
);
assert.deepEqual([sent, buffer.byteLength], [8, 128 << 20]);
assert.throws(() => port1.postMessage('small'), { code: 'ERR_MESSAGE_QUEUE_FULL' });

for (let i = 0; i < sent; i++) assert.equal(receiveMessageOnPort(port2).message.sent, i);
port1.postMessage('again');
assert.equal(receiveMessageOnPort(port2).message, 'again');

assert.throws(() => port1.postMessage(new ArrayBuffer(2 ** 31 + 1)), { name: 'DataCloneError', message: /2 GiB/ });
assert.throws(() => port1.postMessage([/slow path/, new ArrayBuffer(2 ** 32)]), { name: 'DataCloneError' });
