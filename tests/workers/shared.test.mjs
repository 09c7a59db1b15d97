import assert from 'node:assert/strict';
import { nextEvent, nextMessage, scriptOf, startWorker } from '../support/workers.mjs';

const url = scriptOf(() => {
  let count = 0;
  self.onconnect = ({ ports: [port] }) => port.postMessage(`${self.name} ${++count} ${self.constructor.name}`);
});
const connect = (name) => new SharedWorker(url, { name, type: 'module' });
assert.equal(await nextMessage(connect('a').port), 'a 1 SharedWorkerGlobalScope');
assert.equal(await nextMessage(connect('b').port), 'b 1 SharedWorkerGlobalScope');

// Another agent reaches the same instance. One that only it owns ends with it.
const owner = startWorker(() => {
  onmessage = ({ data: url }) => {
    const ports = ['a', 'own'].map((name) => new SharedWorker(url, { name, type: 'module' }).port);
    postMessage(ports, ports);
  };
});
owner.postMessage(url);
const [a, own] = await nextMessage(owner);
assert.deepEqual(await Promise.all([a, own].map(nextMessage)), [
  'a 2 SharedWorkerGlobalScope',
  'own 1 SharedWorkerGlobalScope',
]);
owner.terminate();
await nextEvent(own, 'close');
assert.match(await nextMessage(connect('own').port), /^own 1/);
assert.match(await nextMessage(connect('a').port), /^a 3/);

for (const failing of [new SharedWorker('./absent.js'), new SharedWorker('./absent.js'), new SharedWorker(url, 'a')]) {
  failing.onerror = (event) => event.preventDefault();
  (globalThis.failures ??= []).push(nextEvent(failing, 'error'));
}
await Promise.all(globalThis.failures);
