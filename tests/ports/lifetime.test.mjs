import assert from 'node:assert/strict';
import { collect, collectUntil, nextEvent, nextMessage } from '../support/workers.mjs';

// A port whose other end is unreachable closes.
let isClosed = false;
new MessageChannel().port1.addEventListener('close', () => {
  isClosed = true;
});
await collectUntil(() => isClosed);

// A port that can still receive is kept, though nothing refers to it.
const [sender, heard] = (() => {
  const { port1, port2 } = new MessageChannel();
  return [port1, nextMessage(port2)];
})();
await collect();
sender.postMessage('still here');
assert.equal(await heard, 'still here');

// Closing the first of a long chain of ports, each unread inside the last, closes them all.
const first = new MessageChannel();
let last = first.port1;
for (let i = 0; i < 30_000; i++) {
  const { port1, port2 } = new MessageChannel();
  last.postMessage(null, [port2]);
  last = port1;
}
first.port2.close();
await nextEvent(last, 'close');
