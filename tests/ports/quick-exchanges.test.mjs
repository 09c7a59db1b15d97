// An agent that answers at once waits without sleeping, and small messages are then handed straight to it.
// They keep their place among large ones, and follow a port that moves.
import assert from 'node:assert/strict';
import { seeded } from '../support/random.mjs';
import { nextMessage, startWorker } from '../support/workers.mjs';

const { below, chance, pick } = seeded(3);
const workers = [0, 1].map(() =>
  startWorker(() => {
    onmessage = ({ data: { port, expected } }) => {
      port.onmessage = ({ data: { number, isLast, isLeaving } }) => {
        if (number !== expected++) throw new Error(`got ${number} for ${expected - 1}`);
        if (isLeaving) postMessage({ port, expected }, [port]);
        else if (isLast) port.postMessage(number);
      };
    };
  }),
);
workers.forEach((worker, index) => {
  worker.onmessage = ({ data }) => workers[chance(0.5) ? index : 1 - index].postMessage(data, [data.port]);
});

const { port1, port2 } = new MessageChannel();
workers[0].postMessage({ port: port2, expected: 0 }, [port2]);
for (let round = 0, number = 0; round < 10_000; round++) {
  for (let left = pick([1, 1, 1, 2, 5]); left > 0; left--) {
    const buffers = Array.from({ length: pick([0, 0, 0, 1, 2]) }, () => new ArrayBuffer(8));
    const padding = chance(0.2) ? 'x'.repeat(below(400)) : '';
    port1.postMessage(
      { number: number++, isLast: left === 1, isLeaving: left > 1 && chance(0.01), padding, buffers },
      buffers,
    );
  }
  assert.equal(await nextMessage(port1), number - 1);
}
port1.close();
