// A getter runs once, and may change the value, post a message or close the port while it does.
import assert from 'node:assert/strict';
import { receiveMessageOnPort } from 'node:worker_threads';

const { port1, port2 } = new MessageChannel();
const receive = () => receiveMessageOnPort(port2)?.message;

let runs = 0;
const value = {
  before: { n: 1 },
  get middle() {
    runs++;
    delete this.after;
    port1.postMessage({ inner: structuredClone([1]) });
    return 'got';
  },
  after: 2,
};
port1.postMessage(value);
assert.deepEqual([runs, receive(), receive()], [1, { inner: [1] }, { before: { n: 1 }, middle: 'got' }]);

const [kept, taken] = [new ArrayBuffer(4), new ArrayBuffer(4)];
assert.throws(
  () =>
    port1.postMessage(
      {
        get x() {
          return taken.transfer();
        },
      },
      [kept, taken],
    ),
  { name: 'DataCloneError' },
);
assert.equal(kept.byteLength, 4);

// The closed port's place goes to a new channel, which must not get the message.
let other;
port1.postMessage({
  get x() {
    port1.close();
    other = new MessageChannel();
    return 1;
  },
});
assert.deepEqual(
  [receive(), receiveMessageOnPort(other.port1), receiveMessageOnPort(other.port2)],
  [undefined, undefined, undefined],
);
