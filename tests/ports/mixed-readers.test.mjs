// Several ports are fed from two threads while their reader pauses, polls, dawdles and moves them. Nothing may stall.
import assert from 'node:assert/strict';
import { receiveMessageOnPort } from 'node:worker_threads';
import { seeded } from '../support/random.mjs';
import { sleep, startWorker } from '../support/workers.mjs';

const TOTAL = 1500;
const { below, chance, pick } = seeded(12);
const worker = startWorker(() => {
  onmessage = ({ data }) => {
    for (const to = data.sent + data.count; data.sent < to;) data.port.postMessage([data.sent++]);
    postMessage(data, [data.port]);
  };
});

function send({ port, sent }) {
  const count = Math.min(1 + below(120), TOTAL - sent);
  if (count === 0) return globalThis.kept.push(port);
  if (chance(0.5)) return worker.postMessage({ port, sent, count }, [port]);
  for (const to = sent + count; sent < to;) port.postMessage([sent++, chance(0.02) ? 'x'.repeat(900).split('') : 0]);
  setImmediate(send, { port, sent });
}
worker.onmessage = ({ data }) => send(data);

function read(port, progress) {
  const take = ([number]) => assert.equal(number, progress.received++);
  const disturbances = [
    () => {
      for (const until = performance.now() + 1.2; performance.now() < until;);
    },
    () => [receiveMessageOnPort(port)].forEach((next) => next && take(next.message)),
    () => setImmediate(read, port.removeAllListeners('message'), progress),
    () => read(structuredClone(port, { transfer: [port] }), progress),
    () => structuredClone({ other: 'work' }),
  ];
  port.on('message', (message) => {
    take(message);
    if (chance(0.02)) pick(disturbances)();
  });
}

for (let round = 0; round < 10; round++) {
  globalThis.kept = [];
  const all = Array.from({ length: 1 + below(4) }, () => {
    const [{ port1, port2 }, progress] = [new MessageChannel(), { received: 0 }];
    read(port2, progress);
    send({ port: port1, sent: 0 });
    return progress;
  });
  for (const deadline = performance.now() + 10_000; all.some(({ received }) => received < TOTAL); await sleep(2)) {
    assert.ok(performance.now() < deadline, `round ${round}: ${JSON.stringify(all)}`);
  }
}
