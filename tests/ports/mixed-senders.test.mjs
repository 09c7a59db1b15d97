// Every message arrives when its sender moves in and out of the receiver's agent, and deliveries are cut short by time.
import assert from 'node:assert/strict';
import { seeded } from '../support/random.mjs';
import { nextMessage, sleep, startWorker } from '../support/workers.mjs';

const { below, chance } = seeded(11);
const worker = startWorker(() => {
  onmessage = ({ data: { port, from, to } }) => {
    for (let number = from; number < to; number++) port.postMessage(number);
    postMessage(port, [port]);
  };
});

for (let round = 0; round < 60; round++) {
  let { port1: sender, port2: receiver } = new MessageChannel();
  let [sent, received] = [0, 0];
  receiver.onmessage = ({ data }) => {
    assert.equal(data, received++);
    if (chance(0.03)) for (const until = performance.now() + 1.2; performance.now() < until;);
  };
  for (let bursts = 2 + below(4); bursts > 0; bursts--) {
    const to = sent + 1 + below(100);
    if (chance(0.3)) {
      worker.postMessage({ port: sender, from: sent, to }, [sender]);
      [sender, sent] = [await nextMessage(worker), to];
    }
    while (sent < to) sender.postMessage(sent++);
    await new Promise(setImmediate);
  }
  for (const deadline = performance.now() + 10_000; received < sent; await sleep(1)) {
    assert.ok(performance.now() < deadline, `round ${round}: ${received} of ${sent} arrived`);
  }
  receiver.close();
}
