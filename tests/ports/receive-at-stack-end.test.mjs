// A message that there is no stack left to read stays on its port.
import assert from 'node:assert/strict';
import { receiveMessageOnPort } from 'node:worker_threads';

const { port1, port2 } = new MessageChannel();

/** Tries at the very end of the stack, and then at each level on the way back. */
function receiveFromTheDepths() {
  try {
    return receiveFromTheDepths();
  } catch {
    return receiveMessageOnPort(port2);
  }
}

for (const value of [{ plain: [1] }, { error: new RangeError('kept') }, { blob: new Blob(['kept']) }]) {
  port1.postMessage(value);
  assert.deepEqual(Object.keys(receiveFromTheDepths().message), Object.keys(value));
}
port1.close();
