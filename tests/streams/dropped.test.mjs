// A transferred stream that its receiver drops is freed at both ends. One that somebody waits for is not.
import assert from 'node:assert/strict';
import { collect, collectUntil } from '../support/workers.mjs';

const transfer = (stream) => structuredClone(stream, { transfer: [stream] });

let ended = 0;
const end = () => void ended++;
const source = () => transfer(new ReadableStream({ pull: (out) => out.enqueue('chunk'), cancel: end }));
const sink = () => transfer(new WritableStream({ abort: end }));
await (async () => {
  source();
  sink();
  await source().getReader().read();
  await sink().getWriter().write('chunk');
})();
await collectUntil(() => ended === 4);

const controllers = [];
const start = (controller) => void controllers.push(controller);
const waits = (() => [
  transfer(new ReadableStream({ start })).getReader().read(),
  transfer(new ReadableStream({ start })).getReader().closed,
  transfer(new WritableStream({ start })).getWriter().closed,
])();
await collect();
await collect();
controllers.forEach((controller) => controller.error('late'));
await Promise.all(waits.map((wait) => assert.rejects(wait, (reason) => reason === 'late')));

// A read that nothing can answer any more does not keep the process alive.
transfer(new ReadableStream()).getReader().read();
