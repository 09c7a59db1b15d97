// A worker can be stopped, and can run out of memory, in the middle of reading one message.
import assert from 'node:assert/strict';
import { nextEvent, nextMessage, startWorker } from '../support/workers.mjs';

const echoLength = () => {
  onmessage = ({ data }) => postMessage(data.length);
};
const rows = Array.from({ length: 1_000_000 }, (_, id) => ({ id, name: `row ${id}`, tags: [id] }));

const small = startWorker(echoLength, { resourceLimits: { maxOldGenerationSizeMb: 16, maxYoungGenerationSizeMb: 4 } });
small.addEventListener('error', (event) => event.preventDefault());
small.postMessage(rows);
assert.equal((await nextEvent(small, 'error')).error.code, 'ERR_WORKER_OUT_OF_MEMORY');

const stopped = startWorker(echoLength);
stopped.postMessage([]);
await nextMessage(stopped);
stopped.postMessage(rows);
stopped.terminate();

const next = startWorker(echoLength);
next.postMessage(rows);
assert.equal(await nextMessage(next), rows.length);
