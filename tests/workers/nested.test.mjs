import assert from 'node:assert/strict';
import { nextEvent, nextMessage, startWorker } from '../support/workers.mjs';

// A classic worker, named and from a path, with importScripts.
const classic = new Worker('./fixtures/classic.js', { name: 'weaver' });
assert.deepEqual(await nextMessage(classic), ['weaver', 'imported', 'NetworkError', true]);

// A worker starts while its parent never returns to its loop.
const flag = new Int32Array(new SharedArrayBuffer(4));
startWorker(() => {
  onmessage = ({ data }) => [Atomics.store(data, 0, 1), Atomics.notify(data, 0)];
}).postMessage(flag);
assert.notEqual(Atomics.wait(flag, 0, 0, 20_000), 'timed-out');

// An error goes up through each worker that does not cancel it, and terminate() takes the nested worker along.
const outer = startWorker(() => {
  const source =
    'onmessage = ({ ports }) => { self.port = ports[0]; setInterval(() => {}, 5); throw new Error("deep"); }';
  const inner = new Worker(`data:text/javascript,${source}`);
  inner.onerror = () => postMessage('saw it');
  onmessage = ({ ports }) => inner.postMessage(null, ports);
});
outer.onerror = (event) => event.preventDefault();
const { port1, port2 } = new MessageChannel();
outer.postMessage(null, [port2]);
const [seen, error] = await Promise.all([nextMessage(outer), nextEvent(outer, 'error')]);
assert.deepEqual([seen, error.message, error.lineno], ['saw it', 'Uncaught Error: deep', 1]);
outer.terminate();
await nextEvent(port1, 'close');
