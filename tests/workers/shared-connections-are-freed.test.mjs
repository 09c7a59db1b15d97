// A SharedWorker object is not kept for its connection's sake, unless it is open and listens for errors.
import assert from 'node:assert/strict';
import { collect, nextEvent, nextMessage, scriptOf, sleep } from '../support/workers.mjs';

const hub = scriptOf(() => {
  globalThis.onconnect = ({ ports: [port] }) => {
    port.onmessage = () => {
      for (const all = []; ;) all.push([all.length]);
    };
    port.postMessage('hello');
  };
});
const connect = () => new SharedWorker(hub, { type: 'module', resourceLimits: { maxOldGenerationSizeMb: 16 } });

async function visit(onerror) {
  const worker = connect();
  worker.onerror = onerror;
  await nextMessage(worker.port);
  worker.port.close();
  return new WeakRef(worker);
}

const open = connect();
const failure = nextEvent(open, 'error');
open.addEventListener('error', (event) => event.preventDefault());
const visits = [];
for (let i = 0; i < 200; i++) visits.push(await visit(i % 2 ? null : (event) => event.preventDefault()));
await sleep(1);
await collect();
assert.ok(visits.filter((worker) => worker.deref()).length <= 20);

open.port.postMessage('grow');
assert.equal((await failure).error.code, 'ERR_WORKER_OUT_OF_MEMORY');
